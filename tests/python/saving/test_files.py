"""Paths, the errors of the file system, and saves that appear whole or not at all."""

import errno
import os
import resource
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from cinn.frontend import NetBuilder, Program
from support.processes import run_python


def files_in(folder):
    return sorted(path.name for path in folder.iterdir())


def permissions(path):
    return stat.S_IMODE(path.stat().st_mode)


def holding(value, count):
    b = NetBuilder()
    return b.build(outputs={str(value): b.constant(np.full(count, value, "uint8"))})


@pytest.mark.parametrize(
    "kind", [str, os.fsencode, lambda path: path], ids=["str", "bytes", "Path"]
)
@pytest.mark.parametrize("name", ["名前 %s", "\udcff", "n" * 255], ids=["text", "bytes", "longest"])
def test_any_path_serves(affine, tmp_path, kind, name):
    affine.save(kind(tmp_path / name))
    assert str(Program.load(kind(tmp_path / name))) == str(affine)
    assert files_in(tmp_path) == [name]


def test_bare_name_is_in_the_current_folder(affine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    affine.save(path="here")
    assert Program.load(path="here").size() == affine.size()
    assert files_in(tmp_path) == ["here"]


@pytest.mark.parametrize("method", ["save", "load"])
@pytest.mark.parametrize(
    ("path", "kind"),
    [(None, TypeError), (1, TypeError), ("a\0b", ValueError), ("\ud800", ValueError)],
    ids=ascii,
)
def test_what_is_no_path_is_refused(affine, tmp_path, monkeypatch, method, path, kind):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(kind, match=f"{method}: argument 'path'"):
        getattr(affine, method)(path)
    assert files_in(tmp_path) == []


@pytest.mark.parametrize("method", ["save", "load"])
@pytest.mark.parametrize(
    ("name", "kind", "code"),
    [
        ("", FileNotFoundError, errno.ENOENT),
        ("absent/\udcff", FileNotFoundError, errno.ENOENT),
        ("absent/", FileNotFoundError, errno.ENOENT),
        ("folder", IsADirectoryError, errno.EISDIR),
        ("file/below", NotADirectoryError, errno.ENOTDIR),
        ("loop", OSError, errno.ELOOP),
        ("n" * 256, OSError, errno.ENAMETOOLONG),
        ("pipe", OSError, errno.EINVAL),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_system_error_names_the_path(affine, tmp_path, monkeypatch, method, name, kind, code):
    monkeypatch.chdir(tmp_path)
    os.mkdir("folder")
    os.symlink("loop", "loop")
    os.mkfifo("pipe")
    (tmp_path / "file").touch()
    with pytest.raises(kind) as caught:
        getattr(affine, method)(name)
    assert (type(caught.value), caught.value.errno, caught.value.filename) == (kind, code, name)
    assert files_in(tmp_path) == ["file", "folder", "loop", "pipe"]
    assert (tmp_path / "pipe").is_fifo()


def test_new_file_follows_the_umask_and_an_old_one_keeps_its_permissions(affine, path):
    before = os.umask(0o027)
    try:
        affine.save(path)
        assert permissions(path) == 0o640
        for mode in (0o600, 0o664):
            path.chmod(mode)
            affine.save(path)
            assert permissions(path) == mode
    finally:
        os.umask(before)


def test_link_is_followed_and_stays(affine, tmp_path):
    (tmp_path / "store").mkdir()
    link = tmp_path / "latest"
    link.symlink_to("store/model")
    for program in (affine, holding(1, 1)):
        program.save(link)
        assert link.is_symlink()
        assert Program.load(tmp_path / "store/model").size() == program.size()
    assert files_in(tmp_path / "store") == ["model"]


def test_limit_on_file_size_leaves_the_old_file(affine, path):
    affine.save(path)
    old, larger = path.read_bytes(), holding(1, 10_000)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limits[1]))
    try:
        with pytest.raises(OSError, match="File too large"):
            larger.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (path.read_bytes(), files_in(path.parent)) == (old, [path.name])


# Fails one call of the C library, on the temporary files of saves alone.
FAILING_DISK = r"""
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int Fails(const char* call, const char* name) {
  const char* chosen = getenv("FAILING_CALL");
  if (!chosen || strcmp(chosen, call) != 0 || !strstr(name, "/.cinn-")) return 0;
  errno = ENOSPC;
  return 1;
}

static int FailsOn(const char* call, int file) {
  char link[64], name[4096] = "";
  snprintf(link, sizeof(link), "/proc/self/fd/%d", file);
  return readlink(link, name, sizeof(name) - 1) > 0 && Fails(call, name);
}

ssize_t write(int file, const void* data, size_t size) {
  if (FailsOn("write", file) && lseek(file, 0, SEEK_CUR) > 100) return -1;
  return syscall(SYS_write, file, data, FailsOn("whole writes", file) && size > 7 ? 7 : size);
}

int fsync(int file) { return FailsOn("fsync", file) ? -1 : syscall(SYS_fsync, file); }

int rename(const char* from, const char* to) {
  return Fails("rename", from) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}
"""

SAVES_ON_A_FAILING_DISK = """
import errno, os, sys
from pathlib import Path
import numpy as np
from cinn.frontend import NetBuilder, Program

path = Path(sys.argv[1])
old = path.read_bytes()
b = NetBuilder()
b.constant(np.arange(100))
for call in ("write", "fsync", "rename"):
    os.environ["FAILING_CALL"] = call
    try:
        b.build().save(path)
    except OSError as error:
        assert (error.errno, error.filename) == (errno.ENOSPC, str(path))
        print(call)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (old, [path])
os.environ["FAILING_CALL"] = "whole writes"
b.build().save(path)
assert str(Program.load(path)) == str(b.build())
"""


def test_failure_at_each_step_leaves_the_old_file_and_no_other(affine, path, tmp_path_factory):
    library = tmp_path_factory.mktemp("disk") / "failing_disk.so"
    command = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", library]
    subprocess.run(command, input=FAILING_DISK, text=True, check=True)
    affine.save(path)
    preloaded = f"{os.environ.get('LD_PRELOAD', '')} {library}"
    process = run_python("-c", SAVES_ON_A_FAILING_DISK, path, LD_PRELOAD=preloaded)
    assert (process.returncode, process.stdout) == (0, "write\nfsync\nrename\n")


SAVES_WITHOUT_PERMISSION = """
import os
from cinn.frontend import Program

program = Program.load("read_only")
if os.geteuid() == 0:
    os.seteuid(65534)
for name in ("read_only", "closed/new"):
    try:
        program.save(name)
    except PermissionError as error:
        print(error.filename)
program.save("allowed")
"""


def test_read_only_file_and_folder_are_respected(affine, tmp_path):
    affine.save(tmp_path / "read_only")
    (tmp_path / "read_only").chmod(0o444)
    (tmp_path / "closed").mkdir(0o555)
    tmp_path.chmod(0o777)
    process = run_python("-c", SAVES_WITHOUT_PERMISSION, cwd=tmp_path)
    assert (process.returncode, process.stdout) == (0, "read_only\nclosed/new\n")
    assert files_in(tmp_path) == ["allowed", "closed", "read_only"]


def test_reader_sees_whole_files_while_two_threads_save(path):
    programs = [holding(value, 300_000 * value) for value in (1, 2)]
    programs[0].save(path)
    with ThreadPoolExecutor(2) as pool:
        saves = [pool.submit(program.save, path) for program in programs * 10]
        while not all(save.done() for save in saves):
            assert Program.load(path).get_output_names() in (["1"], ["2"])
    assert [save.result() for save in saves] == [None] * 20
    assert files_in(path.parent) == [path.name]
