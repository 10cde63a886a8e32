"""The rule by which a result matches its reference, and the report when it does not."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cinn.testing._bfloat16 import as_numbers, convert_uint16_to_float

_BFLOAT16_RTOL = 1e-2
_EXACT_DTYPES = ("bool", "int32", "int64")


@dataclass(frozen=True)
class Tolerance:
    rtol: float
    atol: float
    exact: bool
    equal_nan: bool

    def __str__(self) -> str:
        return "must be equal" if self.exact else f"rtol={self.rtol:g}, atol={self.atol:g}"


def find_mismatch(expected: NDArray[Any], actual: NDArray[Any], tolerance: Tolerance) -> str | None:
    """Return a description of how `actual` fails to match, or None if it matches."""
    if actual.dtype == np.uint16:
        tolerance = replace(tolerance, rtol=_BFLOAT16_RTOL)
        if expected.dtype == np.uint16:
            expected = convert_uint16_to_float(expected)
        if expected.dtype.name in ("float32", "float64"):
            actual = convert_uint16_to_float(actual).astype(expected.dtype)

    if expected.dtype != actual.dtype:
        return f"expected dtype {expected.dtype}, got {actual.dtype}"
    if expected.shape != actual.shape and expected.ndim > 0 and actual.ndim > 0:
        return f"expected shape {list(expected.shape)}, got {list(actual.shape)}"
    if actual.dtype.name in _EXACT_DTYPES:
        tolerance = replace(tolerance, exact=True)

    expected, actual = np.broadcast_arrays(expected, actual)
    with np.errstate(all="ignore"):
        differs = ~_matches(expected, actual, tolerance)
        return _describe(expected, actual, differs, tolerance) if differs.any() else None


def find_strict_mismatch(
    expected: NDArray[Any], actual: NDArray[Any], rtol: float, atol: float, equal_nan: bool
) -> str | None:
    """Like `find_mismatch`, but 0-D matches only [] and [1], and bfloat16 keeps the tolerance.

    `rtol` does not apply to integers.
    """
    if expected.shape != actual.shape and {expected.shape, actual.shape} != {(), (1,)}:
        return f"expected shape {list(expected.shape)}, got {list(actual.shape)}"
    if actual.dtype == np.uint16 and expected.dtype.name in ("uint16", "float32", "float64"):
        expected = as_numbers(expected)
        actual = as_numbers(actual).astype(expected.dtype)
    is_float = actual.dtype.kind == "f"
    tolerance = Tolerance(rtol if is_float else 0, atol, not is_float and atol < 1, equal_nan)
    return find_mismatch(expected, actual, tolerance)


def _matches(
    expected: NDArray[Any], actual: NDArray[Any], tolerance: Tolerance
) -> NDArray[np.bool_]:
    if not tolerance.exact:
        close = np.isclose(expected, actual, tolerance.rtol, tolerance.atol, tolerance.equal_nan)
        return np.asarray(close)
    equal = expected == actual
    if tolerance.equal_nan:
        equal |= np.isnan(expected) & np.isnan(actual)
    return np.asarray(equal)


def _describe(
    expected: NDArray[Any], actual: NDArray[Any], differs: NDArray[np.bool_], tolerance: Tolerance
) -> str:
    # Long doubles keep the difference of two 64-bit integers exact.
    ours = actual[differs].astype(np.longdouble)
    errors = np.abs(expected[differs].astype(np.longdouble) - ours)
    allowed = tolerance.atol + tolerance.rtol * np.abs(ours)
    has_tolerance = not tolerance.exact and (tolerance.atol > 0 or tolerance.rtol > 0)
    # The worst element is the one furthest outside its tolerance; argmax ranks NaN first.
    worst = int(np.argmax(errors / allowed if has_tolerance else errors))
    index = tuple(int(i) for i in np.unravel_index(np.flatnonzero(differs)[worst], differs.shape))
    return (
        f"{errors.size} of {differs.size} elements differ ({actual.dtype}, {tolerance})\n"
        f"  worst at {list(index)}: expected {expected[index]!s}, got {actual[index]!s}"
        f" (off by {float(errors[worst]):.3g})"
    )
