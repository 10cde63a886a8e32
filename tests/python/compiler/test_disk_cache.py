"""Later processes reuse compiled kernels. A miss always writes, so unchanged files show a hit."""

import os
import shutil
from pathlib import Path

import pytest

from cinn import _core
from support.processes import run_python
from support.targets import chosen_target

# Its arguments are the target and the divisors. Each row count gives kernels of its own.
SCRIPT = """
import sys
import numpy as np
import cinn
from cinn.frontend import NetBuilder

rng = np.random.default_rng(0)
arrays = [rng.integers(1, 9, [rows, 301]).astype("float32") for rows in (5, 403, 67)]
for divisor in map(float, sys.argv[2:]):
    b = NetBuilder()
    inputs = [b.create_input("float32", x.shape, "") for x in arrays]
    outputs = [b.reduce_sum(b.ceil(b.cbrt(x) - 0.01), [1]) / divisor for x in inputs]
    results = cinn.compile(b.build(), inputs, outputs, sys.argv[1])(*arrays)
    for x, result in zip(arrays, results, strict=True):
        with np.errstate(divide="ignore"):
            np.testing.assert_array_equal(result, np.ceil(np.cbrt(x) - 0.01).sum(1) / divisor)
"""


def start(folder, *divisors, cwd=None, **variables):
    settings = {"CINN_CACHE_DIR": str(folder), "CINN_CACHE_MB": "", **variables}
    return run_python("-c", SCRIPT, chosen_target(), *(divisors or [2]), cwd=cwd, **settings)


def run(*arguments, **variables):
    process = start(*arguments, **variables)
    assert (process.returncode, process.stdout) == (0, "")


def entries(folder):
    return sorted(folder.rglob("cinn-code-*"))


def identities(folder):
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in entries(folder)}


def contents(folder):
    return {path.name: path.read_bytes() for path in entries(folder)}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    run(folder, CINN_NUM_THREADS="1")
    assert entries(folder)
    return folder


@pytest.fixture
def warm(original, tmp_path):
    return shutil.copytree(original, tmp_path / "warm")


def test_second_process_compiles_nothing(warm):
    before = identities(warm)
    run(warm)
    assert identities(warm) == before


@pytest.mark.host_only
def test_kernels_that_differ_in_the_sign_of_zero_keep_their_results(warm):
    count = len(entries(warm))
    run(warm, 0.0, -0.0, 0.0)
    # One kernel divides each of the three sums. Those that add up parts of a sum are shared.
    assert len(entries(warm)) == count + 2 * 3


@pytest.mark.host_only
def test_code_depends_on_neither_the_threads_nor_earlier_compilations(original, tmp_path):
    run(tmp_path, 4, 2, CINN_NUM_THREADS="3")
    assert contents(original).items() < contents(tmp_path).items()


# Three kernels that are too long for one module.
LONG_SCRIPT = """
import numpy as np
from support.programs import check
from support.targets import choose_target

def chain(b, x):
    for _ in range(40):
        x = b.bitwise_xor(b.multiply(x, x), b.negative(b.bitwise_not(x)))
    return x

choose_target("cuda")
arrays = [np.arange(size, dtype="int32") for size in (4097, 4098, 4099)]
check(lambda b, *inputs: [chain(b, x) for x in inputs], *arrays)
"""


@pytest.mark.cuda
def test_cubins_do_not_depend_on_the_threads(tmp_path):
    for threads in "13":
        folder = str(tmp_path / threads)
        settings = {"CINN_CACHE_DIR": folder, "CINN_CACHE_MB": "", "CINN_NUM_THREADS": threads}
        process = run_python("-c", LONG_SCRIPT, **settings)
        assert process.returncode == 0, process.stdout
    assert len(entries(tmp_path / "1")) > 1
    assert contents(tmp_path / "1") == contents(tmp_path / "3")


@pytest.mark.host_only
def test_damaged_entries_are_compiled_again(original, warm):
    for path in entries(warm):
        os.truncate(path, path.stat().st_size - 100)
    run(warm)
    assert contents(warm) == contents(original)


@pytest.mark.host_only
@pytest.mark.skipif(os.uname().machine != "x86_64", reason="CINN_CPU names levels of x86-64")
def test_another_processor_misses(original, warm, tmp_path):
    other = "x86-64-v2" if os.environ.get("CINN_CPU") == "x86-64" else "x86-64"
    cold = tmp_path / "cold"  # The number of kernels depends on the processor.
    for folder in (cold, warm):
        run(folder, CINN_CPU=other)
    assert entries(cold)
    assert len(entries(warm)) == len(entries(original)) + len(entries(cold))


@pytest.mark.host_only
def test_another_build_misses(warm, tmp_path):
    library = Path(_core.__file__)
    package = shutil.copytree(library.parent, tmp_path / "cinn")
    with (package / library.name).open("r+b") as copy:
        # The header of the ELF note that holds a build id of 20 bytes.
        header = b"\x04\0\0\0\x14\0\0\0\x03\0\0\0GNU\0"
        copy.seek(copy.read(4096).index(header) + len(header))
        copy.write(bytes(20))
    count = len(entries(warm))
    run(warm, PYTHONPATH=str(tmp_path))
    shutil.rmtree(package)
    assert len(entries(warm)) == 2 * count


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        pytest.param({"XDG_CACHE_HOME": "{}/xdg"}, ["xdg/cinn"], id="xdg"),
        pytest.param({"XDG_CACHE_HOME": "relative"}, ["home/.cache/cinn"], id="home"),
        pytest.param({"CINN_CACHE_DIR": "relative"}, ["relative"], id="chosen"),
        pytest.param({"CINN_CACHE_DIR": os.devnull}, [], id="unusable"),
        pytest.param({"XDG_CACHE_HOME": "{}/xdg", "CINN_CACHE_MB": "0"}, [], id="off"),
    ],
)
def test_folder_follows_the_environment(tmp_path, variables, expected):
    variables = {name: value.format(tmp_path) for name, value in variables.items()}
    run("", cwd=tmp_path, HOME=str(tmp_path / "home"), **variables)
    folders = {path.parent for path in tmp_path.rglob("*") if path.is_file()}
    assert folders == {tmp_path / name for name in expected}


@pytest.mark.host_only
@pytest.mark.parametrize("size", ["1G", "-1", "9" * 30])
def test_bad_size_is_refused(tmp_path, size):
    assert "ValueError: CINN_CACHE_MB must be" in start(tmp_path, CINN_CACHE_MB=size).stdout
