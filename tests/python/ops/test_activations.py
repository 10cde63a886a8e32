"""`softplus` and `clip`, and the accuracy of the functions that must not cancel near 0."""

import numpy as np
import pytest

from support.compare import EQUAL, assert_everywhere, assert_matches, rounding_tolerance
from support.dtypes import FLOATS, INTS, NUMBERS
from support.programs import check, record, run
from support.samples import SHAPES, hard_values, random_bits, uniform

inf, nan = np.inf, np.nan


@pytest.mark.parametrize("dtype", FLOATS)
def test_softplus_attributes(dtype):
    attributes = [(), (2.0,), (0.5, 1.0), (-1.0,), (1, inf), (0.25, -3), (0.3, 2.9)]
    check(
        lambda b, x: [b.softplus(x, *given) for given in attributes],
        hard_values(dtype),
        tolerance=rounding_tolerance(dtype),
    )


@pytest.mark.parametrize("dtype", NUMBERS)
def test_clip_attributes(dtype):
    bounds = [(), (1,), (None, 3), (-2, 7), (-2.5, 6.5), (5, 2), (-inf, inf), (-1e30, 300), (4e4,)]
    x = hard_values(dtype)
    check(lambda b, x: [b.clip(x, *given) for given in bounds], x, tolerance=EQUAL)


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes(shape):
    dtype = FLOATS[list(SHAPES).index(shape) % len(FLOATS)]
    check(
        lambda b, x: [b.softplus(x), b.clip(x, min=-1, max=2.5)],
        uniform(dtype, SHAPES[shape]),
        tolerance=rounding_tolerance(dtype),
    )


@pytest.mark.parametrize("dtype", INTS)
def test_integer_bounds_are_exact_next_to_the_limits(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    x = np.array([low, low + 1, low + 2, high - 2, high - 1, high], dtype)
    clipped, limited = run(lambda b, x: [b.clip(x, low + 1, high - 1), b.clip(x, -300, 2**70)], x)
    assert clipped.tolist() == [low + 1, low + 1, low + 2, high - 2, high - 1, high - 1]
    assert limited.tolist() == [max(value, -300) for value in x.tolist()]


@pytest.mark.parametrize(
    ("program", "dtype", "message"),
    [
        (lambda b, x: b.softplus(x, 0), "float32", "softplus: argument 'beta' must be finite"),
        (lambda b, x: b.softplus(x, nan), "float32", "softplus: argument 'beta' must be finite"),
        (lambda b, x: b.softplus(x), "int32", "softplus: argument 'x' must be floating point"),
        (lambda b, x: b.silu(x), "int32", "silu: argument 'x' must be floating point"),
        (lambda b, x: b.clip(x, max=nan), "int32", "clip: argument 'max' must not be NaN"),
        (lambda b, x: b.clip(x, 0, 1), "bool", "clip: argument 'x' must be integer or floating"),
    ],
)
def test_refusals(program, dtype, message):
    with pytest.raises(ValueError, match=message):
        record(program, np.zeros(3, dtype))


# Each function in long double, and its greatest error in units of the last place: for float32, and
# for float64, where the C library's vector exp may itself be off by 4, which expm1 can double.
ACCURATE = {
    "log1p": (np.log1p, 2.5, 2.5),
    "expm1": (np.expm1, 3, 8),
    "silu": (lambda x: x / (1 + np.exp(-x)), 4, 6),
    "softplus": (lambda x: np.where(x > 20, x, np.logaddexp(x, 0)), 4, 6),
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_relative_accuracy_over_the_whole_range(dtype):
    info = np.finfo(dtype)
    underflow = np.log(info.tiny)
    ranges = [(-1, 1), (-1e-3, 1e-3), (-4 * info.eps, 4 * info.eps), (-25, 25), (-100, 100)]
    ranges.append((underflow - 25, underflow + 5))
    x = np.concatenate([random_bits(dtype, [4001]), *(uniform(dtype, [2000], *r) for r in ranges)])
    x = x[np.isfinite(x)]
    results = run(lambda b, x: [getattr(b, op)(x) for op in ACCURATE], x)
    for (op, (function, *bounds)), actual in zip(ACCURATE.items(), results, strict=True):
        with np.errstate(all="ignore"):
            exact = function(x.astype(np.longdouble))
            nearest = exact.astype(dtype)
            error = np.abs(actual - exact) / np.spacing(np.abs(nearest))
        bound = bounds[dtype == "float64"]
        is_same = (actual == nearest) | (np.isnan(actual) & np.isnan(nearest))
        assert_everywhere(is_same | (error <= bound), op, {"x": x, "got": actual, "ulps": error})


EXTREMES = {
    "log1p": [(-inf, nan), (-2, nan), (-1, -inf), (-0.0, -0.0), (0, 0), (inf, inf), (nan, nan)],
    "expm1": [(-inf, -1), (-200, -1), (-0.0, -0.0), (0, 0), (800, inf), (inf, inf), (nan, nan)],
    "silu": [(-inf, -0.0), (-800, -0.0), (-0.0, -0.0), (0, 0), (200, 200), (inf, inf), (nan, nan)],
    "softplus": [(-inf, 0), (-800, 0), (200, 200), (inf, inf), (nan, nan)],
}


@pytest.mark.parametrize("op", EXTREMES)
def test_extremes_are_exact_in_every_lane(op):
    x, expected = np.repeat(np.array(EXTREMES[op]).T, 19, axis=1)
    results = run(lambda b, *xs: [getattr(b, op)(x) for x in xs], *map(x.astype, FLOATS))
    for dtype, result in zip(FLOATS, results, strict=True):
        assert_matches(result, expected.astype(dtype))
