"""Programs on whole numbers, so that their results are exact.

They import only NumPy and cinn. With fewer modules a process exits sooner, and races are closer.
"""

import numpy as np

import cinn
from cinn.frontend import NetBuilder


class Workload:
    """A compiled program, with inputs and the result that NumPy gives."""

    def __init__(self, program, arrays, expected):
        builder = NetBuilder("workload")
        inputs = [
            builder.create_input(array.dtype.name, array.shape, f"x{position}")
            for position, array in enumerate(arrays)
        ]
        output = program(builder, *inputs)
        self.executable = cinn.compile(builder.build(), inputs, [output])
        self.arrays, self.expected = arrays, expected

    def call(self):
        return self.executable(*self.arrays)[0]

    def check(self):
        result = self.call()
        assert np.array_equal(result, self.expected), f"expected {self.expected}, got {result}"


def _digits(*shape):
    return np.resize(np.float32([3, 1, 4, 1, 5, 9, 2, 6, 5, 8, 7]), shape)


def _plus(b, x, number):
    return b.scale(x, 1.0, float(number))


def distinct(number):
    """No two numbers give the same machine code. Every eighth has a constant and a routine."""
    x, offsets = _digits(4), [3.0, 1.0, 2.0, 0.0]
    if number % 8:
        return Workload(lambda b, x: _plus(b, x, number), [x], x + number)

    def program(b, x):
        return b.sort(b.add(_plus(b, x, number), b.constant(offsets, dtype="float32")), 0, True)

    return Workload(program, [x], np.sort(x + number + offsets))


def threaded():
    """Kernels that use the thread pool, and a result from the memory pool."""

    def program(b, x):
        return b.subtract(b.transpose(x, [1, 0]), b.reduce_sum(x, [0]), 0)

    x = _digits(521, 257)
    return Workload(program, [x], (x - x.sum(0)).T)


def routines():
    x = _digits(33, 257)
    return Workload(lambda b, x: b.cumsum(b.sort(x, 1, True), 1), [x], np.sort(x).cumsum(1))


def lookup():
    """Raises if it is given an index beyond 4."""
    table, index = _digits(5, 3), np.int32([4, 0])
    return Workload(lambda b, x, i: b.gather(x, i, 0), [table, index], table[index])


def many_kernels(number):
    steps = range(number, number + 12)

    def program(b, x):
        for step in steps:
            x = b.sort(_plus(b, x, step), 0, True)
        return x

    x = _digits(67)
    return Workload(program, [x], np.sort(x) + sum(steps))


def ptx(number):
    """Goes through NVRTC, which needs no GPU."""
    builder = NetBuilder("workload")
    x = builder.create_input("float32", [64], "x")
    y = _plus(builder, x, number)
    return cinn.explain(builder.build(), [x], [y], "cuda", stage="ptx")
