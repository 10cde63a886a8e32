"""`argmax` and `argmin`."""

import numpy as np
import pytest

from cinn.frontend import NetBuilder
from support.dtypes import FLOATS, NUMBERS
from support.programs import check, compile_program
from support.reference.casts import cast
from support.samples import special_values, whole_numbers

# The input's shape and the searched axis.
LAYOUTS = {
    "zero_d": ([], 0),
    "one_element": ([1], -1),
    "vector": ([131], 0),
    "unit_axis": ([5, 1, 19], 1),
    "no_rows": ([0, 5], 1),
    "short_rows": ([67, 3], 1),
    "rows_with_tail": ([5, 257], -1),
    "columns": ([257, 21], 0),
    "rank_six": ([2, 3, 17, 1, 2, 3], -4),
    "threaded_vector": ([300_007], 0),
    "threaded_rows": ([521, 257], 1),
    "threaded_long_columns": ([50_021, 3], 0),
}


def check_both(x, axis, keep_dim=False):
    check(lambda b, x: [b.argmax(x, axis, keep_dim), b.argmin(x, axis, keep_dim)], x)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    turn = list(LAYOUTS).index(layout)
    shape, axis = LAYOUTS[layout]
    # Each extreme comes a few times, anywhere along the axis.
    highest = max(shape[axis] // 4, 1) if shape else 1
    dtype = ("float32", "int32", "float64", "int64")[turn % 4]
    check_both(whole_numbers(dtype, shape, 1, highest), axis, keep_dim=turn % 3 == 0)


@pytest.mark.parametrize("dtype", NUMBERS)
def test_dtypes_along_both_axes(dtype):
    values = special_values(dtype)
    x = np.random.default_rng(0).choice(values, [37, 19])
    x[3], x[:, 5] = values[0], values[-1]
    check(lambda b, x: [op(x, axis) for op in (b.argmax, b.argmin) for axis in (0, 1)], x)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("dtype", FLOATS)
def test_first_of_equals_wins_at_every_position(dtype, axis):
    from_diagonal_on = np.triu(np.ones([67, 67], bool))
    pairs = [(np.nan, np.inf), (np.nan, -np.inf), (np.inf, 1), (-np.inf, 1), (0.0, -0.0)]
    x = cast(np.concatenate([np.where(from_diagonal_on, *pair) for pair in pairs]), dtype)
    check_both(x if axis else x.T.copy(), axis)


def test_position_may_exceed_the_range_of_the_dtype():
    x = np.ones(70_001, np.int8)
    x[[69_999, 70_000]] = 2, 0
    check_both(x, 0)


def test_search_of_rows_is_one_kernel_with_its_producer():
    x = np.zeros([1024, 512], np.float32)
    assert compile_program(lambda b, x: b.argmax(b.abs(x), 1), x).num_kernels == 1


@pytest.mark.parametrize("op", ["argmax", "argmin"])
@pytest.mark.parametrize(
    ("dtype", "shape", "axis", "message"),
    [
        ("float32", [2, 3], 2, "'axis' is 2, which is out of range"),
        ("float32", [2, 3], -3, "'axis' is -3, which is out of range"),
        ("float32", [2, 0], 1, "'x' .* no element to choose along axis 1"),
        ("int8", [2**31 + 1], 0, "'x' .* too long along axis 0 for an int32 index"),
        ("bool", [2], 0, "'x' must be integer or floating point"),
    ],
)
def test_refusals(op, dtype, shape, axis, message):
    builder = NetBuilder()
    with pytest.raises(ValueError, match=f"{op}: argument {message}"):
        getattr(builder, op)(builder.create_input(dtype, shape, "x"), axis)
