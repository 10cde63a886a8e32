"""resize."""

import numpy as np
import pytest

from support.compare import EXACT, rounding_tolerance
from support.dtypes import FLOATS
from support.programs import check, evaluate, record, run
from support.samples import iota, uniform, whole_numbers

MODES = ("nearest", "bilinear", "bicubic")


def check_resize(x, size, mode):
    tolerance = EXACT if mode == "nearest" else rounding_tolerance(x.dtype.name, cancels=True)
    check(lambda b, x: b.resize(x, size, mode), x, tolerance=tolerance)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ([2, 3, 8, 20], [16, 80]),
        ([2, 3, 7, 11], [21, 37]),
        ([1, 2, 36, 40], [12, 20]),
        ([1, 2, 50, 47], [7, 19]),
        ([1, 2, 6, 15], [8, 24]),
        ([1, 2, 7, 18], [9, 12]),
        ([2, 1, 9, 30], [20, 7]),
        ([1, 2, 5, 19], [5, 33]),
        ([1, 2, 5, 19], [8, 19]),
        ([1, 2, 5, 19], [5, 19]),
        ([2, 2, 1, 1], [3, 18]),
        ([2, 2, 6, 5], [1, 1]),
        ([0, 2, 6, 5], [3, 3]),
        # In float32, 41 * (2 / 82) and 23 * (14 / 46) fall just short of a whole number.
        ([1, 1, 2, 14], [82, 46]),
    ],
    ids=str,
)
def test_shapes(shape, size, mode):
    check_resize(uniform("float32", shape, -1, 1), size, mode)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("dtype", FLOATS)
def test_dtypes(dtype, mode):
    check_resize(uniform(dtype, [1, 2, 7, 11], -1, 1), [10, 19], mode)


@pytest.mark.parametrize("mode", MODES)
def test_int32_truncates_toward_zero(mode):
    # Doubling has weights of a few bits, so every sum is exact in float32.
    check_resize(whole_numbers("int32", [1, 2, 7, 11], -99, 99), [14, 22], mode)


@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
def test_int32_at_any_scale(mode):
    x = whole_numbers("int32", [1, 2, 7, 11], -255, 255)
    x[0, 1] = 7  # A flat image, which must not become 6.

    def program(b, x):
        return b.resize(x, [17, 29], mode)

    (actual,), (exact,) = run(program, x), evaluate(program, x.astype(np.float64))
    assert actual.dtype == np.int32
    assert np.all((np.trunc(exact - 1e-3) <= actual) & (actual <= np.trunc(exact + 1e-3)))
    assert np.all(actual[0, 1] == 7)


def test_nearest_copies_large_integers():
    check_resize(iota(1, 1, 3, 5, dtype="int32") + 2**30, [4, 7], "nearest")


def test_an_empty_size_gives_an_empty_image():
    (result,) = run(lambda b, x: b.resize(x, [0, 3]), iota(1, 2, 4, 4))
    assert result.shape == (1, 2, 0, 3)


@pytest.mark.parametrize(
    ("x", "size", "mode", "message"),
    [
        (iota(1, 1, 2, 2, dtype="int8"), [3, 3], "nearest", "'x' must be floating point or int32"),
        (iota(1, 2, 2), [3, 3], "nearest", "'x' must have rank 4"),
        (iota(1, 1, 0, 2), [3, 3], "nearest", "'x' has no pixels"),
        (iota(1, 1, 2, 2), [3], "nearest", r"'out_shape' must be \[H, W\]"),
        (iota(1, 1, 2, 2), [3, -3], "nearest", "'out_shape' has a negative"),
        (iota(1, 1, 2, 2), [3, 3], "area", "'mode' must be"),
    ],
)
def test_bad_arguments_are_refused_when_recorded(x, size, mode, message):
    with pytest.raises(ValueError, match=f"resize: argument {message}"):
        record(lambda b, x: b.resize(x, size, mode), x)
