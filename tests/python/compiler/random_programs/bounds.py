"""Works out the least and the greatest right value of each element of an op's results.

Most ops are exactly specified, and must match NumPy to the last bit however they are fused. The
others give each element a range, which later ops carry on where they can.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from compiler.random_programs import rounding
from compiler.random_programs.arguments import find_all, replace_all
from support.compare import assert_everywhere, assert_same_type
from support.dtypes import FLOATS, float_info, is_float
from support.reference import NumpyBuilder
from support.reference.casts import cast, widen

RANDOM = {"uniform_random", "gaussian_random", "randint", "dropout"}
# Ops that never decrease when a float operand grows. Rounding keeps that property.
_INCREASING = {
    *("reshape", "transpose", "broadcast_to", "slice", "reverse", "flip", "squeeze", "expand_dims"),
    *("concat", "split", "slice_assign", "repeat", "pad", "select", "sort", "identity"),
    *("gather", "gather_nd", "lookup_table", "scatter_assign"),
    *("relu", "relu6", "clip", "floor", "ceil", "trunc", "round", "sqrt"),
    *("add", "elementwise_add", "sum", "max", "min", "reduce_max", "reduce_min"),
}
_INCREASING_ROUGHLY = {
    *("exp", "expm1", "log", "tanh", "sigmoid", "erf", "atan", "asinh", "cbrt"),
    *("reduce_sum", "reduce_mean", "cumsum", "scatter_add"),
}
# Exact ops that may give either of 0 and -0, and ops that tell the two apart.
_EITHER_ZERO = {
    *("max", "min", "relu", "relu6", "clip", "sign", "mod", "remainder", "sum"),
    *("reduce_max", "reduce_min", "pool2d"),
}
_SEES_SIGN_OF_ZERO = {
    *("divide", "floor_divide", "reciprocal", "rsqrt", "pow", "atan2", "bitcast_convert"),
}
_SPECIFIED_FOR_NAN = {"softmax", "log_softmax", "pool2d", "pool2d_grad", "layer_norm"}


class UnboundedError(Exception):
    """The op's operands are too uncertain to bound its result."""


@dataclass(frozen=True, eq=False)
class Bounds:
    """One array is both ends if the value is exact. Where it is NaN, both ends are."""

    low: np.ndarray
    high: np.ndarray
    is_free: np.ndarray | bool = False  # Where any value is right.
    either_zero: bool = False

    @staticmethod
    def exactly(array, either_zero=False):
        array = np.asarray(array)
        return Bounds(array, array, False, either_zero and is_float(array) and not array.all())

    @property
    def is_exact(self):
        return self.low is self.high

    @property
    def shape(self):
        return self.low.shape

    @property
    def dtype(self):
        return self.low.dtype.name

    def is_narrow(self):
        """Whether an op that starts from these bounds could still be caught in a small error."""
        if self.is_exact:
            return True
        if np.any(self.is_free) or not is_float(self.low):
            return False
        low, high = widen(self.low), widen(self.high)
        share = max(1e-3, 4 * float(float_info(self.dtype).eps))
        return np.max(high - low) <= share * np.mean(np.abs(high)) < np.inf

    def check(self, actual, label):
        assert_same_type(actual, self.low, label)
        low, high, value = widen(self.low), widen(self.high), widen(actual)
        if actual.dtype == bool:
            value = actual.view(np.uint8)  # Its byte must be 0 or 1.
        holds = (low <= value) & (value <= high) | self.is_free
        if is_float(actual):
            if self.is_exact and not self.either_zero:
                holds &= np.signbit(low) == np.signbit(value)
            holds |= np.isnan(low) & np.isnan(value)
        assert_everywhere(holds, label, {"least": self.low, "most": self.high, "got": actual})


@dataclass(frozen=True)
class Call:
    """An op with `Bounds` among its positional arguments."""

    op: str
    arguments: tuple
    options: dict
    stream: int = 0  # How many random ops came before it.

    @cached_property
    def operands(self):
        return find_all(Bounds, self.arguments)

    def with_operands(self, values):
        remaining = iter(values)
        return replace_all(Bounds, self.arguments, lambda _: next(remaining))

    def at(self, *arrays, **changes):
        builder = NumpyBuilder()
        builder._streams = self.stream
        return getattr(builder, self.op)(*self.with_operands(arrays), **self.options | changes)

    def is_rough(self):
        """Whether the last bits of the result are left to the compiler."""
        if self.op == "pool2d":
            return self.options["pooling_type"] == "avg"
        if self.op == "resize":
            return self.arguments[2] != "nearest"
        tables = (rounding.ELEMENTWISE, rounding.SUMS, rounding.OTHERS)
        is_on_floats = not self.operands or is_float(self.operands[0].low)
        return is_on_floats and any(self.op in table for table in tables)

    def runs_alone(self):
        """Whether the op gives bits that only running it can tell, but that fusion must keep."""
        is_known = all(x.is_exact for x in self.operands)
        return is_known and self.op in rounding.ELEMENTWISE and self.is_rough()

    def results(self):
        """Return `Bounds`, or a list of them if the op returns a list."""
        operands = self.operands
        either_zero = any(x.either_zero for x in operands)
        is_exact = all(x.is_exact for x in operands)
        if either_zero and self.op in _SEES_SIGN_OF_ZERO:
            raise UnboundedError
        if not all(x.is_narrow() for x in operands):
            raise UnboundedError
        with np.errstate(all="ignore"):
            if self.is_rough():
                if not is_exact and self.op not in _INCREASING_ROUGHLY:
                    raise UnboundedError
                return _rough_results(self)
            if not is_exact:
                return _each(_between, *_ends(self))
            exact = self.at(*(x.low for x in operands))
            if self.op == "bitcast_convert" and np.isnan(widen(operands[0].low)).any():
                return Bounds(exact, exact.copy(), is_free=True)  # A NaN's bits are not specified.
            return _each(lambda y: Bounds.exactly(y, either_zero or self.op in _EITHER_ZERO), exact)


def _each(function, *results):
    if isinstance(results[0], list):
        return [function(*group) for group in zip(*results, strict=True)]
    return function(*results)


def _between(low, high, is_free=False):
    low, high = np.asarray(low), np.asarray(high)
    is_free = is_free | (np.isnan(widen(low)) != np.isnan(widen(high)))
    if not np.any(is_free) and np.array_equal(low, high):
        return Bounds.exactly(low, either_zero=True)
    return Bounds(low, high.view(), is_free, either_zero=True)


def _ends(call):
    """The ends of an exact op's result, in interval arithmetic."""
    op, at = call.op, call.at
    lows, highs = [x.low for x in call.operands], [x.high for x in call.operands]
    if op in _INCREASING or (
        op == "cast" and [*call.arguments, *call.options.values()][1] in FLOATS
    ):
        return at(*lows), at(*highs)
    if op == "negative":
        return at(*highs), at(*lows)
    if op == "subtract":
        return at(lows[0], highs[1]), at(highs[0], lows[1])
    divides = op == "divide" and np.all(widen(lows[1]) * widen(highs[1]) > 0)
    if (divides or op in ("multiply", "elementwise_mul")) and _all_finite(lows):
        corners = [widen(at(x, y)) for x in (lows[0], highs[0]) for y in (lows[1], highs[1])]
        return tuple(cast(end(corners, 0), lows[0].dtype) for end in (np.min, np.max))
    raise UnboundedError


def _all_finite(arrays):
    return all(np.isfinite(widen(array)).all() for array in arrays)


def _rough_results(call):
    operands = call.operands
    is_exact = all(x.is_exact for x in operands)
    dtype = operands[0].dtype if operands else call.options["dtype"]
    info = float_info("float64" if dtype == "float64" else "float32")
    unit, largest = float(info.eps) / 2, float(info.max)

    lows = [widen(x.low) for x in operands]
    highs = lows if is_exact else [widen(x.high) for x in operands]
    low = call.at(*lows)
    high = low if is_exact else call.at(*highs)

    is_free = False
    if call.op in rounding.SUMS:
        scales = _scales_of_sums(call, lows, highs, unit)
        # Its border multiplies padding by the weights, which the reference does not.
        is_free = call.options.get("conv_type") == "backward_data" and not _all_finite(lows)
    else:
        rule = rounding.ELEMENTWISE.get(call.op) or rounding.OTHERS[call.op]
        y = low if is_exact else np.maximum(np.abs(low), np.abs(high))
        scales = rule(y, *call.with_operands(lows), **call.options)
    if call.op not in rounding.ELEMENTWISE:
        # Products on the way may overflow, and where an infinity turns into NaN is not specified.
        is_free |= any((np.isfinite(x) & (np.abs(x) > largest**0.3)).any() for x in lows)
        if call.op in rounding.OTHERS and call.op not in _SPECIFIED_FOR_NAN:
            is_free |= not _all_finite(lows)

    def loosened(low, high, scale, result_dtype):
        is_finite = np.isfinite(low) & np.isfinite(high)
        error = np.where(is_finite & (scale != 0), unit * scale + 4 * float(info.tiny), 0)
        if call.op not in rounding.SUMS:
            error = np.maximum(error, 4 * float(info.tiny))
        ends = (cast(end, result_dtype) for end in (low - error, high + error))
        # Half of the way through `scale`, a result may overflow that later would not.
        overflows = call.op == "scale" and np.isfinite(lows[0]) & ~(scale < largest)
        return _between(*ends, is_free | overflows | ~np.isfinite(error))

    dtypes = dtype
    if isinstance(low, list):
        statistics = operands[2].dtype  # Or dy's own dtype, in elementwise_add_grad.
        dtypes = [dtype, *[statistics] * (len(low) - 1)]
    return _each(loosened, low, high, scales, dtypes)


def _scales_of_sums(call, lows, highs, unit):
    count = rounding.SUMS[call.op]
    pairs = zip(lows[:count], highs[:count], strict=True)
    sizes = [np.maximum(np.abs(low), np.abs(high)) for low, high in pairs]
    totals = call.at(*sizes, *lows[count:])
    # Terms that are all multiples of 1/16 add up exactly in any order, while the total is small.
    is_coarse = (
        lows is highs
        and call.op != "reduce_mean"
        and call.options.get("alpha", 1) in (1, -2)
        and all((np.isnan(x) | (4 * x == np.rint(4 * x))).all() for x in sizes)
    )

    def scale(total):
        terms = 4 + max(x.size for x in sizes)
        roundings = 2 * terms if unit < 1e-10 else min(terms, rounding.LONGEST_RUN)
        return np.where(is_coarse & (16 * unit * np.abs(total) < 1), 0, roundings * np.abs(total))

    return _each(scale, totals)
