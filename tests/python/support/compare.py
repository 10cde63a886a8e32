"""A stricter comparison than `OpTest`'s: 0-D is a shape, uint16 an integer, and -0 is not 0."""

from dataclasses import dataclass

import numpy as np

from support.dtypes import HALVES, float_info, is_float


@dataclass(frozen=True)
class Tolerance:
    """How far floats may differ. Integers and bools must always be equal."""

    rtol: float = 0
    atol: float = 0
    signed_zeros: bool = False


EXACT = Tolerance(signed_zeros=True)
# For ops such as max, which may return either of 0 and -0.
EQUAL = Tolerance()


def rounding_tolerance(dtype, cancels=False):
    """The tolerance for an op that is not correctly rounded.

    It is relative, unless the op `cancels`, that is, subtracts terms that are about 1.
    """
    if dtype not in ("float16", "bfloat16", "float32", "float64"):
        return EXACT
    info = float_info(dtype)
    # A float32 result may lie across a half's rounding boundary, which costs one unit.
    rtol = float(info.eps) if dtype in HALVES else {"float32": 1e-5, "float64": 1e-13}[dtype]
    underflow = float(info.smallest_subnormal if dtype == "float16" else info.tiny)
    cancellation = 1e-14 if dtype == "float64" else 1e-6
    return Tolerance(rtol, cancellation if cancels else underflow)


def assert_matches(actual, expected, tolerance=EXACT, label="result", inputs=()):
    assert_same_type(actual, expected, label)
    if is_float(expected):
        with np.errstate(all="ignore"):
            ours, theirs = actual.astype(np.float64), expected.astype(np.float64)
            matches = np.isclose(ours, theirs, tolerance.rtol, tolerance.atol, equal_nan=True)
        if tolerance.signed_zeros:
            matches &= (np.signbit(ours) == np.signbit(theirs)) | (theirs != 0)
    elif expected.dtype == bool:
        matches = actual.view(np.uint8) == expected  # A bool's byte must be 0 or 1.
    else:
        matches = actual == expected
    columns = {f"x{i}": array for i, array in enumerate(inputs) if array.shape == actual.shape}
    assert_everywhere(matches, label, {**columns, "expected": expected, "got": actual})


def assert_same_type(actual, expected, label):
    ours, theirs = (f"{array.dtype}{list(array.shape)}" for array in (actual, expected))
    assert ours == theirs, f"{label}: expected {theirs}, got {ours}"


def assert_everywhere(holds, label, columns):
    """Fail unless `holds` is all true, and show each array of `columns` where it is not."""
    if np.all(holds):
        return
    failures = np.argwhere(~np.asarray(holds))
    lines = [f"{label}: {len(failures)} of {np.size(holds)} elements differ"]
    for index in failures[:6]:
        cells = ", ".join(f"{name} {array[tuple(index)]!s}" for name, array in columns.items())
        lines.append(f"  at {index.tolist()}: {cells}")
    raise AssertionError("\n".join(lines))
