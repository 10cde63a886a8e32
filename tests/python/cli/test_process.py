"""The command as a process: terminals, signals, pipes and full disks."""

import contextlib
import os
import pty
import resource
import signal
import subprocess
import sys
import termios
from pathlib import Path

import pytest

import cinn

ENVIRONMENT = {**os.environ, "PYTHONPATH": str(Path(cinn.__file__).resolve().parents[1])}
RUN = ["run", "sub.cinn", "x.npy", "y.npy", "-o", "out.npz"]

pytestmark = pytest.mark.usefixtures("operands")


def start(*arguments, entry=("-m", "cinn"), prepare=None, **streams):
    def prepare_child():
        # A shell's background jobs inherit it as ignored.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if prepare:
            prepare()

    return subprocess.Popen(
        [sys.executable, *entry, *arguments],
        env=ENVIRONMENT,
        preexec_fn=prepare_child,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams},
    )


def finish(process):
    """Return its status and stderr."""
    _, err = process.communicate(timeout=600)
    return process.returncode, err


def test_terminal_shows_progress_and_ctrl_c_ends_it_quietly():
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    with start("bench", "sub.cinn", "--seconds=600", stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"timing" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        with contextlib.suppress(OSError):  # Raised once the process is gone.
            while text := os.read(screen, 4096):
                shown += text
    os.close(screen)
    assert process.returncode == -signal.SIGINT
    assert b"%" in shown
    assert b"\n" not in shown


def test_pipe_gets_no_progress():
    assert finish(start("bench", "sub.cinn", "--seconds=0.8")) == (0, b"")


def test_closed_pipe_ends_it_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        assert finish(start(*RUN, stdout=pipe)) == (128 + signal.SIGPIPE, b"")
    assert Path("out.npz").exists()


def test_full_stdout_gets_one_line():
    with open("/dev/full", "wb") as full:
        assert finish(start(*RUN, stdout=full)) == (1, b"cinn: error: No space left on device\n")


def test_failed_write_keeps_the_old_file():
    Path("out.npz").write_text("old")
    before = set(os.listdir())
    process = start(*RUN, prepare=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert finish(process) == (1, b"cinn: error: out.npz: File too large\n")
    assert Path("out.npz").read_text() == "old"
    assert set(os.listdir()) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signal_during_a_write_keeps_the_old_file(number):
    Path("out.npz").write_text("old")
    before = set(os.listdir())
    script = f"""
import os, signal, cinn._cli
os.fsync = lambda _: signal.raise_signal({int(number)})
cinn._cli.main()"""
    assert finish(start(*RUN, entry=("-c", script))) == (-number, b"")
    assert Path("out.npz").read_text() == "old"
    assert set(os.listdir()) == before
