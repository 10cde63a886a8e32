import operator

import numpy as np
import pytest

from support.programs import run

FLOATS = np.array([1.5, -2.0, 4.0, 0.25], np.float32), np.array([2, 3, 4, -1], np.float32)
INTS = np.array([7, 3, 2, 1], np.int32), np.array([2, 3, 5, 4], np.int32)
COMPARISONS = ["lt", "le", "gt", "ge"]
BITWISE = ["and_", "or_", "xor", "lshift", "rshift"]
CASES = [
    *((name, FLOATS) for name in ["add", "sub", "mul", "truediv", "floordiv", "mod", *COMPARISONS]),
    *((name, INTS) for name in ["add", "sub", "mul", "floordiv", "mod", "pow", *BITWISE]),
]


@pytest.mark.parametrize(
    ("name", "arrays"), CASES, ids=[f"{name}-{arrays[0].dtype}" for name, arrays in CASES]
)
def test_binary_operator_matches_numpy_with_variables_and_numbers(name, arrays):
    apply = getattr(operator, name)

    def program(_, x, y):
        return [apply(x, y), apply(x, 4), apply(4, y)]

    for actual, expected in zip(run(program, *arrays), program(None, *arrays), strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("apply", [operator.neg, operator.abs, operator.invert])
def test_unary_operator_matches_numpy(apply):
    array = np.array([-3, 0, 5], np.int16)
    (actual,) = run(lambda _, x: apply(x), array)
    np.testing.assert_array_equal(actual, apply(array), strict=True)


def test_dividing_integers_truncates_as_divide_does():
    (actual,) = run(lambda _, x: x / 2, np.array([7, -7], np.int32))
    np.testing.assert_array_equal(actual, np.array([3, -3], np.int32), strict=True)


@pytest.mark.parametrize("number", [2, 2.0, np.float64(2), np.float16(2), np.int8(2)], ids=repr)
def test_number_on_either_side_takes_the_variable_s_dtype(number):
    left, right = run(lambda _, x: [number - x, x - number], np.array([0.5], np.float16))
    np.testing.assert_array_equal(left, np.array([1.5], np.float16), strict=True)
    np.testing.assert_array_equal(right, np.array([-1.5], np.float16), strict=True)


@pytest.mark.parametrize(
    ("dtype", "number"), [("int64", 2**62 + 1), ("uint64", 2**64 - 1), ("float64", 10**30)]
)
def test_large_int_keeps_its_value(dtype, number):
    (actual,) = run(lambda _, x: x + number, np.zeros(1, dtype))
    np.testing.assert_array_equal(actual, np.array([number], dtype), strict=True)


def test_number_keeps_a_0d_variable_0d(builder):
    assert (builder.create_input("float32", [], "x") * 2).shape() == []


@pytest.mark.parametrize("number", [0.5, 256, -1, 2**64])
def test_number_that_an_integer_dtype_cannot_hold_is_refused(builder, number):
    with pytest.raises(ValueError, match="uint8"):
        builder.create_input("uint8", [2], "x") + number


@pytest.mark.parametrize("other", ["1", None, [1.0], 1j, np.ones((2, 3), np.float32)], ids=repr)
def test_other_operands_are_refused(x, other):
    with pytest.raises(TypeError):
        x - other
    with pytest.raises(TypeError):
        other - x


def test_comparison_cannot_steer_python(x, y):
    with pytest.raises(TypeError, match="select"):
        max(x, y)
    assert x
