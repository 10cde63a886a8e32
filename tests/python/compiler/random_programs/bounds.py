"""Evaluates a program in interval arithmetic, so that its results need no guessed tolerance.

Most ops are exactly specified, and must match NumPy to the last bit however they are fused. The
others (math functions, float sums, softmax) give each element a range, which later ops carry on.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from compiler.random_programs.arguments import find_all, replace_all
from support.compare import assert_everywhere, assert_same_type
from support.dtypes import FLOATS, float_info, is_float
from support.programs import as_list, run
from support.reference import NumpyBuilder
from support.reference.casts import cast, widen
from support.reference.reductions import reduce

_NUMPY = NumpyBuilder()

_VIEWS = {"reshape", "transpose", "broadcast_to", "slice", "reverse", "squeeze", "expand_dims"}
# Ops that never decrease when a float operand grows. Rounding keeps that property.
_INCREASING = _VIEWS | {"identity", "relu", "relu6", "floor", "ceil", "round", "sqrt"}
_INCREASING |= {"add", "max", "min", "reduce_max", "reduce_min"}
_INCREASING |= {"concat", "slice_assign", "repeat", "pad"}
# These keep the order of their first operand, if their indices are exact.
_GATHERS = {"gather", "gather_nd", "lookup_table"}
# These are increasing too, but not correctly rounded.
APPROXIMATE = ("exp", "log", "tanh", "sigmoid", "erf", "atan")


class UnboundedError(Exception):
    """The op's operands are too uncertain to bound its result."""


@dataclass(frozen=True, eq=False)
class Bounds:
    """Each element's least and greatest right value. One array is both if the value is exact."""

    low: np.ndarray
    high: np.ndarray

    @staticmethod
    def exactly(array):
        return Bounds(array, array)

    @property
    def is_exact(self):
        return self.low is self.high

    @property
    def shape(self):
        return self.low.shape

    @property
    def dtype(self):
        return self.low.dtype.name


class BoundsBuilder:
    """Has `NetBuilder`'s methods, but takes and returns `Bounds`."""

    def __getattr__(self, op):
        return partial(_approximate if op in APPROXIMATE else _apply, op)

    def reduce_sum(self, x, axis, keepdim):
        if x.dtype not in FLOATS or _sums_exactly(x, axis):
            return _apply("reduce_sum", x, axis, keepdim)
        low, high = (reduce(np.sum, widen(end), axis, keepdim) for end in (x.low, x.high))
        return _loosened(low, high, reduce(np.sum, _magnitude(x), axis, keepdim), x.dtype)

    def softmax(self, x, axes):
        low, high = widen(x.low), widen(x.high)
        peak = high.max(tuple(axes), keepdims=True)
        least, most = np.exp(low - peak), np.exp(high - peak)
        low = least / most.sum(tuple(axes), keepdims=True)
        high = most / least.sum(tuple(axes), keepdims=True)
        return _loosened(low, high, high, x.dtype)


def check_within_bounds(program, *arrays):
    """Assert that each result of the compiled program is one that the program's ops allow."""
    with np.errstate(all="ignore"):
        expected = as_list(program(BoundsBuilder(), *map(Bounds.exactly, arrays)))
    for position, (actual, bounds) in enumerate(zip(run(program, *arrays), expected, strict=True)):
        label = f"output {position}"
        assert_same_type(actual, bounds.low, label)
        within = (widen(bounds.low) <= widen(actual)) & (widen(actual) <= widen(bounds.high))
        assert_everywhere(within, label, {"least": bounds.low, "most": bounds.high, "got": actual})


def _apply(op, *arguments, **options):
    def at(*ends):
        remaining = iter(ends)
        values = replace_all(Bounds, arguments, lambda _: next(remaining))
        return getattr(_NUMPY, op)(*values, **options)

    operands = find_all(Bounds, arguments)
    lows, highs = [x.low for x in operands], [x.high for x in operands]
    if all(x.is_exact for x in operands):
        return Bounds.exactly(at(*lows))
    keeps_order = op == "select" or (op == "cast" and arguments[1] in FLOATS)
    if op in _INCREASING or keeps_order or (op in _GATHERS and operands[1].is_exact):
        return Bounds(at(*lows), at(*highs))
    if op == "negative":
        return Bounds(at(*highs), at(*lows))
    if op == "subtract":
        return Bounds(at(lows[0], highs[1]), at(highs[0], lows[1]))
    if op == "multiply" or (op == "divide" and np.all(widen(lows[1]) * widen(highs[1]) > 0)):
        corners = [widen(at(x, y)) for x in (lows[0], highs[0]) for y in (lows[1], highs[1])]
        dtype = operands[0].dtype
        return Bounds(cast(np.min(corners, 0), dtype), cast(np.max(corners, 0), dtype))
    raise UnboundedError(op)


def _approximate(op, x):
    low = getattr(_NUMPY, op)(widen(x.low))
    high = low if x.is_exact else getattr(_NUMPY, op)(widen(x.high))
    return _loosened(low, high, np.maximum(np.abs(low), np.abs(high)), x.dtype)


def _loosened(low, high, magnitude, dtype):
    """Allow the op's own error, relative to `magnitude`, before the result rounds to `dtype`."""
    computed_in = "float64" if dtype == "float64" else "float32"
    rtol = {"float32": 1e-5, "float64": 1e-12}[computed_in]
    error = rtol * magnitude + float(float_info(computed_in).tiny)
    return Bounds(cast(low - error, dtype), cast(high + error, dtype))


def _magnitude(x):
    return np.maximum(np.abs(widen(x.low)), np.abs(widen(x.high)))


def _sums_exactly(x, axis):
    """Whether float32 holds every partial sum, so that no order of summation rounds."""
    if not (x.is_exact and is_float(x.low)):
        return False
    quarters = 4 * np.abs(widen(x.low))
    largest_sum = reduce(np.sum, quarters, axis, False).max(initial=0)
    return largest_sum <= 2**24 and np.all(quarters == np.rint(quarters))
