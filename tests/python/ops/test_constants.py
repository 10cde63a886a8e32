"""`constant`, `fill_constant` and `arange`."""

import math

import numpy as np
import pytest

from support.compare import assert_matches, rounding_tolerance
from support.dtypes import ALL, NUMBERS
from support.programs import check, run
from support.reference.casts import cast
from support.samples import SHAPES, special_values, uniform


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (True, np.array([True])),
        (-(2**62) - 1, np.int64([-(2**62) - 1])),
        (0.1, np.float64([0.1])),
        ([True, False, True], np.array([True, False, True])),
        ([[1, 2, 3], [4, 5, 2**53 + 1]], np.int64([[1, 2, 3], [4, 5, 2**53 + 1]])),
        (
            [[[0.1], [-0.0]], [[np.inf], [np.nan]]],
            np.array([[[0.1], [-0.0]], [[np.inf], [np.nan]]]),
        ),
    ],
)
def test_constant_takes_its_shape_and_dtype_from_the_value(value, expected):
    assert_matches(*run(lambda b: b.constant(value)), expected)


@pytest.mark.parametrize("dtype", ALL)
def test_constant_holds_special_values(dtype):
    expected = special_values(dtype)
    values = [value.item() for value in expected]
    assert_matches(*run(lambda b: b.constant(values, dtype=dtype)), expected)


@pytest.mark.parametrize("shape", [(3, 17), (521, 257)])
def test_constant_as_an_operand(shape):
    weights, x = uniform("float32", shape, seed=1), uniform("float32", shape[::-1], seed=2)

    def program(b, x):
        return b.add(x, b.transpose(b.constant(weights.tolist(), dtype="float32"), [1, 0]))

    check(program, x)


@pytest.mark.parametrize("dtype", ALL)
def test_fill_constant_converts_like_cast(dtype):
    values = [True, 0, -1, 300, 2**40 + 1, -(2**63), 0.1, -2.7, -0.0, 1e20, math.inf, math.nan]
    check(lambda b: [b.fill_constant([19], value, dtype=dtype) for value in values])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", ["bool", "float16", "float32", "int64"])
def test_fill_constant_shapes(dtype, shape):
    check(lambda b: b.fill_constant(SHAPES[shape], 3.25, dtype=dtype))


@pytest.mark.parametrize(("value", "dtype"), [(True, "bool"), (7, "int64"), (0.1, "float64")])
def test_fill_constant_takes_its_dtype_from_the_value(value, dtype):
    assert_matches(*run(lambda b: b.fill_constant([2, 3], value)), np.full((2, 3), value, dtype))


@pytest.mark.parametrize(
    ("text", "value", "dtype"),
    [
        ("0.1", 0.1, "float64"),
        ("-1e3", -1000, "float32"),
        ("-inf", -math.inf, "float16"),
        ("9007199254740993", 2**53 + 1, "int64"),
        ("18446744073709551615", 2**64 - 1, "uint64"),
    ],
)
def test_fill_constant_parses_text(text, value, dtype):
    assert_matches(*run(lambda b: b.fill_constant([5], text, "", dtype)), np.full(5, value, dtype))


@pytest.mark.parametrize("dtype", NUMBERS)
@pytest.mark.parametrize("bounds", [(0, 1, 1), (3, 120, 2), (100, 0, -3), (5, 5, 1), (5, 2, 1)])
def test_arange_of_whole_numbers(bounds, dtype):
    assert_matches(*run(lambda b: b.arange(*bounds, dtype)), cast(np.arange(*bounds), dtype))


@pytest.mark.parametrize(
    ("bounds", "dtype"),
    [
        ((2**24, 2**24 + 37, 1), "int32"),
        ((2**60, 2**60 + 37, 1), "int64"),
        ((-70_000, 70_001, 1), "int32"),
        ((0, 5000, 1), "float16"),
        ((2**24 - 9, 2**24 + 28, 1), "float32"),
    ],
)
def test_arange_does_not_count_in_a_narrow_float(bounds, dtype):
    expected = cast(np.array(range(*bounds)), dtype)
    assert_matches(*run(lambda b: b.arange(*bounds, dtype)), expected)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("bounds", [(0, 1, 0.1), (-1.5, 2.3, 0.25), (1000.5, 1, -0.3)])
def test_arange_of_fractions(bounds, dtype):
    check(lambda b: b.arange(*bounds, dtype), tolerance=rounding_tolerance(dtype))
