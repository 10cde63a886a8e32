"""Ops that read the high bits of a narrow integer, after ops that overflow it, in whole vectors."""

import pytest

from support.compare import EQUAL
from support.programs import check
from support.samples import random_bits

READERS = {
    "relu": lambda b, value, y, counts: b.relu(value),
    "abs": lambda b, value, y, counts: b.abs(value),
    "max": lambda b, value, y, counts: b.max(value, y),
    "min": lambda b, value, y, counts: b.min(value, y),
    "divide": lambda b, value, y, counts: b.divide(value, y),
    "right_shift": lambda b, value, y, counts: b.right_shift(value, counts),
    "select": lambda b, value, y, counts: b.select(b.less_than(value, y), value, y),
    "reduce_max": lambda b, value, y, counts: b.reduce_max(value, [0]),
}


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
def test_wrapped_values_are_read_as_wrapped(reader, dtype):
    def program(b, x, y, counts):
        values = [b.add(x, y), b.multiply(x, y), b.negative(x)]
        return [READERS[reader](b, value, y, counts) for value in values]

    x, y, counts = (random_bits(dtype, [3, 4096], seed) for seed in range(3))
    check(program, x, y, counts & 7, tolerance=EQUAL)
