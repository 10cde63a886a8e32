from typing import NamedTuple

import numpy as np
import pytest

import cinn
from cinn import _cli
from cinn.frontend import NetBuilder


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command(capsys):
    """Runs a command line in this process."""

    def run(*arguments):
        return Finished(_cli.execute(arguments), *capsys.readouterr())

    threads = cinn.get_num_threads()
    yield run
    cinn.set_num_threads(threads)


@pytest.fixture
def succeeds(command):
    """Returns the command's output."""

    def run(*arguments):
        status, out, err = command(*arguments)
        assert (status, err) == (0, "")
        return out

    return run


@pytest.fixture
def fails(command):
    """Returns the command's message, which must be all that it prints."""

    def run(*arguments, status=1):
        finished = command(*arguments)
        assert (finished.status, finished.out) == (status, "")
        (line,) = finished.err.splitlines()
        assert line.startswith("cinn: error: ")
        return line.removeprefix("cinn: error: ")

    return run


@pytest.fixture
def operands():
    """Writes sub.cinn, whose one output is x - y, and returns what it writes to x.npy and y.npy."""
    b = NetBuilder("sub")
    x, y = (b.create_input("float32", [3, 4], name) for name in "xy")
    b.build(outputs={"difference": x - y}).save("sub.cinn")
    arrays = np.random.default_rng(0).standard_normal((2, 3, 4), np.float32)
    np.save("x.npy", arrays[0])
    np.save("y.npy", arrays[1])
    return arrays
