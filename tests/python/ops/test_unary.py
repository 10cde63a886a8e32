"""Ops of the form `op(x)`."""

import numpy as np
import pytest

from support.compare import EQUAL, EXACT, rounding_tolerance
from support.dtypes import ALL, FLOATS, HALVES, INTS, INTS_AND_BOOL, NUMBERS
from support.programs import check
from support.samples import SHAPES, hard_values, uniform

APPROXIMATE = [
    *("rsqrt", "cbrt", "exp", "erf", "log", "log2", "log10", "sigmoid", "gelu"),
    *("expm1", "log1p", "silu"),
    *("sin", "cos", "tan", "asin", "acos", "atan"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
]
DTYPES = {
    **dict.fromkeys([*APPROXIMATE, "sqrt", "reciprocal"], FLOATS),
    **dict.fromkeys(["floor", "ceil", "trunc", "round"], NUMBERS),
    **dict.fromkeys(["abs", "negative", "sign", "relu"], NUMBERS),
    **dict.fromkeys(["is_nan", "is_inf", "is_finite"], NUMBERS),
    **dict.fromkeys(["identity", "logical_not"], ALL),
    **dict.fromkeys(["clz", "popc"], INTS),
    "bitwise_not": INTS_AND_BOOL,
}


def check_op(op, x):
    if op in APPROXIMATE:
        tolerance = rounding_tolerance(x.dtype.name, cancels=op == "gelu")
    else:
        tolerance = EQUAL if op in ("sign", "relu") else EXACT
    check(lambda b, x: getattr(b, op)(x), x, tolerance=tolerance)


@pytest.mark.parametrize(("op", "dtype"), [(op, dtype) for op in DTYPES for dtype in DTYPES[op]])
def test_values(op, dtype):
    x = hard_values(dtype)
    if dtype in HALVES:
        every_value = np.arange(2**16, dtype=np.uint16).view(dtype)
        x = np.concatenate([every_value, x])
    check_op(op, x)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("op", DTYPES)
def test_shapes(op, shape):
    # The dtype turns with the op and the shape, which covers the product without running it.
    turn = list(DTYPES).index(op) + list(SHAPES).index(shape)
    check_op(op, uniform(DTYPES[op][turn % len(DTYPES[op])], SHAPES[shape], -2, 2))


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "float64"])
@pytest.mark.parametrize("length", [1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 129])
def test_lengths_around_the_vector_width(length, dtype):
    check_op("negative", uniform(dtype, [length], 1, 100))
