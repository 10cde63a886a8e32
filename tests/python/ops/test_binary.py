"""Ops of the form `op(x, y, axis=-1)`."""

import numpy as np
import pytest

from support.compare import EQUAL, EXACT, rounding_tolerance
from support.dtypes import ALL, FLOATS, INTS, INTS_AND_BOOL, NUMBERS
from support.programs import check
from support.samples import SHAPES, hard_pairs, hard_values, special_values, uniform

COMPARISONS = ["equal", "not_equal", "greater_than", "less_than", "greater_equal", "less_equal"]
DTYPES = {
    **dict.fromkeys(["add", "subtract", "divide", "floor_divide", "mod"], NUMBERS),
    **dict.fromkeys(["max", "min", "pow"], NUMBERS),
    **dict.fromkeys([*COMPARISONS, "multiply", "logical_and", "logical_or", "logical_xor"], ALL),
    **dict.fromkeys(["bitwise_and", "bitwise_or", "bitwise_xor"], INTS_AND_BOOL),
    **dict.fromkeys(["left_shift", "right_shift", "logical_right_shift"], INTS),
    "atan2": FLOATS,
}
ALIASES = ["elementwise_add", "elementwise_mul", "remainder"]

# The shapes of x and y, and the axis.
BROADCASTS = {
    "scalar_right": ([5, 19], [], -1),
    "scalar_left": ([], [5, 19], -1),
    "one_element": ([5, 19], [1], -1),
    "row": ([5, 19], [19], -1),
    "column": ([5, 19], [5, 1], -1),
    "both_stretch": ([5, 1, 19], [3, 1], -1),
    "alternating": ([2, 1, 4, 1, 3, 1], [1, 3, 1, 5, 1, 2], -1),
    "one_stretches_to_zero": ([0, 1], [1, 4], -1),
    "equal_ranks_axis_zero": ([5, 19], [1, 19], 0),
    "leading_axis": ([5, 5, 5], [5], 0),
    "middle_axis": ([5, 5, 5], [5], 1),
    "last_axis": ([5, 5, 5], [5], 2),
    "two_middle_axes": ([2, 3, 4, 17], [3, 4], 1),
    "axis_places_x": ([3, 4], [2, 3, 4, 17], 1),
    "axis_then_both_stretch": ([2, 1, 4, 17], [3, 1], 1),
    "threaded_row": ([521, 257], [257], -1),
    "threaded_channels": ([8, 33, 23, 23], [33], 1),
    "threaded_outer_product": ([1031, 1], [129], -1),
    "threaded_short_rows": ([50_021, 3], [3], -1),
}


def tolerance_of(op, dtype):
    if op in ("pow", "atan2"):
        return rounding_tolerance(dtype)
    return EQUAL if op in ("max", "min", "mod", "remainder") else EXACT


def check_op(op, x, y, axis=-1):
    tolerance = tolerance_of(op, x.dtype.name)
    check(lambda b, x, y: getattr(b, op)(x, y, axis), x, y, tolerance=tolerance)


def dtype_in_turn(op, turn):
    """Turning the dtype with the op and the case covers their product without running it."""
    return DTYPES[op][(list(DTYPES).index(op) + turn) % len(DTYPES[op])]


@pytest.mark.parametrize(("op", "dtype"), [(op, dtype) for op in DTYPES for dtype in DTYPES[op]])
def test_values(op, dtype):
    check_op(op, *hard_pairs(dtype))


@pytest.mark.parametrize("op", ALIASES)
def test_aliases(op):
    check_op(op, *hard_pairs("float32"))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("op", DTYPES)
def test_shapes(op, shape):
    dtype = dtype_in_turn(op, list(SHAPES).index(shape))
    check_op(op, uniform(dtype, SHAPES[shape], seed=1), uniform(dtype, SHAPES[shape], seed=2))


@pytest.mark.parametrize("op", DTYPES)
def test_every_op_honours_axis(op):
    dtype = dtype_in_turn(op, 2)
    check_op(op, uniform(dtype, [5, 5, 5], seed=1), uniform(dtype, [5], seed=2), axis=1)


@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize("case", BROADCASTS)
def test_broadcasting(case, dtype):
    x_shape, y_shape, axis = BROADCASTS[case]
    x, y = uniform(dtype, x_shape, -60, 60, seed=1), uniform(dtype, y_shape, -60, 60, seed=2)
    check_op("subtract", x, y, axis)


@pytest.mark.parametrize("dtype", ["float32", "int32"])
@pytest.mark.parametrize("op", ["add", "multiply", "divide", "floor_divide", "mod", "max", "pow"])
def test_constant_operand_acts_like_a_fed_one(op, dtype):
    # These constants invite the rewrites that hold for real numbers only.
    limits = special_values(dtype)[[0, -1]].tolist()
    constants = [0, 1, -1, 2, 3, *([-0.0, 0.5, np.inf, np.nan] if dtype in FLOATS else limits)]

    def program(b, x):
        filled = [b.fill_constant([1], value, dtype=dtype) for value in constants]
        return [getattr(b, op)(x, constant) for constant in filled]

    check(program, hard_values(dtype), tolerance=tolerance_of(op, dtype))
