"""Ops of the form `op(x, y, axis=-1)`."""

import numpy as np

from support.dtypes import as_unsigned, bit_width, is_float
from support.reference.casts import cast, widen, widen_half


def align(x, y, axis):
    """Pad the operand of lower rank with trailing 1s, so that it starts at dimension `axis`."""
    if axis == -1 or x.ndim == y.ndim:
        return x, y
    padding = (1,) * (abs(x.ndim - y.ndim) - axis)
    if x.ndim < y.ndim:
        return x.reshape(x.shape + padding), y
    return x, y.reshape(y.shape + padding)


def _rounded(function):
    def op(x, y, axis=-1):
        return cast(function(*align(widen(x), widen(y), axis)), x.dtype)

    return staticmethod(op)


def _predicate(function):
    def op(x, y, axis=-1):
        return np.asarray(function(*align(widen(x), widen(y), axis)))

    return staticmethod(op)


def _divide(x, y):
    if is_float(x):
        return x / y
    was_rounded_down = (x % y != 0) & ((x < 0) != (y < 0))
    return x // y + was_rounded_down.astype(x.dtype)


def _integer_power(base, exponent):
    """Return the low 64 bits of the power."""
    base, exponent = int(base), int(exponent)
    if exponent >= 0 or abs(base) == 1:
        return pow(base, abs(exponent), 2**64)
    return 2**63 - 1 if base == 0 else 0


def _power(x, y):
    if is_float(x):
        # Broadcast first: NumPy turns a lone exponent of 0.5 into sqrt, which differs at -inf.
        return np.power(*(np.array(operand) for operand in np.broadcast_arrays(x, y)))
    return np.vectorize(_integer_power, otypes=[np.uint64])(x, y)


def _logical_right_shift(x, y):
    x, y = as_unsigned(x), as_unsigned(y)
    return np.where(y < bit_width(x), x >> y, np.zeros_like(x))


class BinaryOps:
    add = elementwise_add = _rounded(np.add)
    subtract = _rounded(np.subtract)
    multiply = elementwise_mul = _rounded(np.multiply)
    divide = _rounded(_divide)
    mod = remainder = _rounded(np.mod)
    max = _rounded(np.maximum)
    min = _rounded(np.minimum)
    pow = _rounded(_power)
    atan2 = _rounded(np.arctan2)

    equal = _predicate(np.equal)
    not_equal = _predicate(np.not_equal)
    greater_than = _predicate(np.greater)
    less_than = _predicate(np.less)
    greater_equal = _predicate(np.greater_equal)
    less_equal = _predicate(np.less_equal)
    logical_and = _predicate(np.logical_and)
    logical_or = _predicate(np.logical_or)
    logical_xor = _predicate(np.logical_xor)

    bitwise_and = _rounded(np.bitwise_and)
    bitwise_or = _rounded(np.bitwise_or)
    bitwise_xor = _rounded(np.bitwise_xor)
    left_shift = _rounded(np.left_shift)
    right_shift = _rounded(np.right_shift)
    logical_right_shift = _rounded(_logical_right_shift)

    @staticmethod
    def floor_divide(x, y, axis=-1):
        return cast(np.floor_divide(*align(widen_half(x), widen_half(y), axis)), x.dtype)
