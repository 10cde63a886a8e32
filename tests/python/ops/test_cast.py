"""`cast` and `bitcast_convert`."""

import numpy as np
import pytest

from support.dtypes import ALL, FLOATS, HALVES, NUMBERS, float_info
from support.programs import check, evaluate, run
from support.reference.casts import cast
from support.samples import SHAPES, hard_values, random_bits, uniform


def around_integer_limits(dtype):
    limits = 2.0 ** np.array([7, 8, 15, 16, 24, 31, 32, 53, 63, 64])
    near = [limits - 1, limits - 0.5, limits, limits + 1, limits * (1 - 2.0**-24), limits * 1.5]
    return cast(np.concatenate([*near, *np.negative(near)]), dtype)


@pytest.mark.parametrize("to", ALL)
@pytest.mark.parametrize("source", ALL)
def test_cast_values(source, to):
    x = np.concatenate([hard_values(source), around_integer_limits(source)])
    check(lambda b, x: b.cast(x, to), x)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("source", "to"), [("float64", "uint8"), ("int8", "float32"), ("bool", "bfloat16")]
)
def test_cast_shapes(source, to, shape):
    check(lambda b, x: b.cast(x, to), uniform(source, SHAPES[shape], -100, 100))


@pytest.mark.parametrize("half", HALVES)
def test_every_half_widens_exactly(half):
    check(lambda b, x: b.cast(x, "float32"), np.arange(2**16, dtype=np.uint16).view(half))


@pytest.mark.parametrize("half", HALVES)
@pytest.mark.parametrize("source", ["float32", "float64"])
def test_floats_round_once_at_every_tie(source, half):
    finite = np.arange(np.array(np.inf, half).view(np.uint16), dtype=np.uint16).view(half)
    steps = np.append(finite.astype(np.float64), 2.0 ** float_info(half).maxexp)
    ties = ((steps[:-1] + steps[1:]) / 2).astype(source)
    near = [np.nextafter(ties, np.zeros_like(ties)), ties, np.nextafter(ties, np.inf + ties)]
    check(lambda b, x: b.cast(x, half), np.concatenate([*near, *np.negative(near)]))


@pytest.mark.parametrize(("to", "precision"), [("bfloat16", 8), ("float32", 24)])
@pytest.mark.parametrize("source", ["int32", "uint32", "int64", "uint64"])
def test_integers_round_once(source, to, precision):
    exponents = range(precision + 1, np.iinfo(source).max.bit_length())
    just_above_ties = np.array([2**e + 2 ** (e - precision) + 1 for e in exponents], source)
    (result,) = run(lambda b, x: b.cast(x, to), just_above_ties)
    # Some versions of ml_dtypes turn a bfloat16 into an int through a C long.
    values = [int(value) for value in result.astype(np.float64)]
    assert values == [2**e + 2 ** (e - precision + 1) for e in exponents]


@pytest.mark.parametrize(
    ("to", "expected"),
    [
        ("int8", [0, -1, 0, 44, -1]),
        ("uint8", [0, 255, 0, 44, 255]),
        ("int32", [0, 2**31 - 1, -(2**31), 300, -1]),
        ("uint32", [0, 2**32 - 1, 0, 300, 2**32 - 1]),
        ("int64", [0, 2**63 - 1, -(2**63), 300, -1]),
        ("uint64", [0, 2**64 - 1, 2**63, 300, 2**64 - 1]),
    ],
)
def test_float_to_integer_saturates_and_then_wraps(to, expected):
    (result,) = run(lambda b, x: b.cast(x, to), np.float32([np.nan, 1e20, -np.inf, 300.9, -1.9]))
    assert result.tolist() == expected


@pytest.mark.parametrize("through", [*HALVES, "float32", "int8", "uint16", "int32", "bool"])
def test_narrowing_survives_a_later_widening(through):
    check(lambda b, x: b.cast(b.cast(x, through), "float64"), hard_values("float64"))


def check_bitcast(source, to, shape):
    ratio = np.dtype(to).itemsize // np.dtype(source).itemsize
    x = random_bits(source, (*shape, ratio) if ratio > 1 else shape)

    def program(b, x):
        return b.bitcast_convert(x, to)

    # Bytes are compared, so NaN payloads count.
    (actual,), (expected,) = run(program, x), evaluate(program, x)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.tobytes() == x.tobytes()


@pytest.mark.parametrize("to", [*FLOATS, "int8", "uint16", "int32", "uint64"])
@pytest.mark.parametrize("source", NUMBERS)
def test_bitcast_keeps_the_bytes(source, to):
    check_bitcast(source, to, (3, 37))


@pytest.mark.parametrize("shape", ["empty", "rank_six_with_tail", "threaded"])
@pytest.mark.parametrize(
    ("source", "to"), [("float32", "int32"), ("float64", "uint8"), ("int16", "float32")]
)
def test_bitcast_shapes(source, to, shape):
    check_bitcast(source, to, SHAPES[shape])


@pytest.mark.parametrize("to", ["int32", "uint8"])
def test_bitcast_of_zero_d(to):
    check_bitcast("float32", to, ())
