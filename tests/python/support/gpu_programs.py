"""Small programs for the tests of the CUDA runtime, and a way to run a test in its own process."""

import inspect

import numpy as np

import cinn
from cinn.frontend import NetBuilder
from support.processes import run_python

X = np.arange(3 * 40, dtype=np.float32).reshape(3, 40)


def record_double(shape=X.shape):
    builder = NetBuilder()
    x = builder.create_input("float32", shape, "x")
    out = x + x
    return builder.build(), [x], [out]


def compile_double(target="cuda", shape=X.shape):
    return cinn.compile(*record_double(shape), target)


def compile_subtract(target="cuda"):
    builder = NetBuilder()
    x, y = (builder.create_input("float32", X.shape, name) for name in "xy")
    out = x - y
    return cinn.compile(builder.build(), [x, y], [out], target)


def run_alone(function, **variables):
    """Calls a test module's function in a new process, since a driver is opened only once."""
    script = f"import runpy; runpy.run_path({inspect.getfile(function)!r})[{function.__name__!r}]()"
    process = run_python("-c", script, **variables)
    assert process.returncode == 0, process.stdout
