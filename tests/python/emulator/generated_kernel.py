"""The source that cinn generates for a program, run by hand so that a test can edit it first."""

import re

import numpy as np

import cinn
from emulator.raw_driver import RawDriver
from support.programs import evaluate, record
from support.samples import whole_numbers

# Programs of one kernel that uses shared memory, and the shape of their input.
PROGRAMS = {
    "row_sum": (lambda b, x: b.reduce_sum(x, [1]), [300, 4096]),
    "transpose": (lambda b, x: b.transpose(x, [1, 0]), [1024, 1024]),
}


def _input(name):
    return whole_numbers("float32", PROGRAMS[name][1])


def source_of(name):
    built, signature = record(PROGRAMS[name][0], _input(name))
    listing = cinn.explain(built, **{**signature, "target": "cuda"}, stage="cuda")
    (source,) = re.split(r"(?m)^kernel \d+ .*\n", listing)[1:]
    return source


def gives_right_result(name, source):
    x = _input(name)
    (expected,) = evaluate(PROGRAMS[name][0], x)
    threads = int(re.search(r"__launch_bounds__\((\d+)\)", source)[1])
    with RawDriver().context() as driver:
        # So few blocks that each has several tasks, and uses its shared memory again.
        result, _ = driver.run(
            driver.load(source, "kernel0"), 2, threads, [np.zeros(expected.shape, x.dtype), x]
        )
    return np.array_equal(result, expected)
