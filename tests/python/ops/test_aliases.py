"""The ops that have a second name."""

import pytest

from support.compare import EQUAL
from support.programs import check
from support.samples import whole_numbers


@pytest.mark.parametrize(
    ("dtype", "shape", "axis"),
    [
        ("float32", [5, 19, 3], 1),
        ("int16", [19, 5], 0),
        ("float16", [19], -1),
        ("int64", [2, 19], 1),
    ],
)
def test_second_names(dtype, shape, axis):
    def program(b, x, y):
        binary = [op(x, y, axis) for op in (b.elementwise_add, b.elementwise_mul, b.remainder)]
        return [*binary, b.flip(x, [axis])]

    check(
        program,
        whole_numbers(dtype, shape, -9, 9),
        whole_numbers(dtype, [19], 2, 5),
        tolerance=EQUAL,
    )
