"""Ops of the form `op(x)`."""

import math

import numpy as np

from support.dtypes import as_unsigned, bit_width, is_float
from support.reference.casts import cast, widen

_erf = np.vectorize(math.erf, otypes=[np.float64])
_erfc = np.vectorize(math.erfc, otypes=[np.float64])
_bit_length = np.vectorize(lambda bits: int(bits).bit_length(), otypes=[np.int64])
_bit_count = np.vectorize(lambda bits: int(bits).bit_count(), otypes=[np.int64])


def _rounded(function):
    return staticmethod(lambda x: cast(function(widen(x)), x.dtype))


def _to_whole_number(function):
    return _rounded(lambda x: function(x) if is_float(x) else x)


def _predicate(function):
    return staticmethod(lambda x: np.asarray(function(widen(x))))


def _round_ties_away(x):
    whole = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def _silu(x):
    # The range of a long double keeps exp from overflowing while the result is still above 0.
    return np.where(x == -np.inf, -0.0, x / (1 + np.exp(-x.astype(np.longdouble)))).astype(x.dtype)


class UnaryOps:
    sqrt = _rounded(np.sqrt)
    rsqrt = _rounded(lambda x: 1 / np.sqrt(x))
    cbrt = _rounded(np.cbrt)
    reciprocal = _rounded(lambda x: 1 / x)
    exp = _rounded(np.exp)
    expm1 = _rounded(np.expm1)
    erf = _rounded(_erf)
    log = _rounded(np.log)
    log2 = _rounded(np.log2)
    log10 = _rounded(np.log10)
    log1p = _rounded(np.log1p)
    sin = _rounded(np.sin)
    cos = _rounded(np.cos)
    tan = _rounded(np.tan)
    sinh = _rounded(np.sinh)
    cosh = _rounded(np.cosh)
    tanh = _rounded(np.tanh)
    asin = _rounded(np.arcsin)
    acos = _rounded(np.arccos)
    atan = _rounded(np.arctan)
    asinh = _rounded(np.arcsinh)
    acosh = _rounded(np.arccosh)
    atanh = _rounded(np.arctanh)
    sigmoid = _rounded(lambda x: 1 / (1 + np.exp(-x)))
    gelu = _rounded(lambda x: x / 2 * _erfc(-x / math.sqrt(2)))
    silu = _rounded(_silu)

    floor = _to_whole_number(np.floor)
    ceil = _to_whole_number(np.ceil)
    trunc = _to_whole_number(np.trunc)
    round = _to_whole_number(_round_ties_away)

    abs = _rounded(np.abs)
    negative = _rounded(np.negative)
    sign = _rounded(np.sign)
    relu = _rounded(lambda x: np.maximum(x, np.zeros_like(x)))
    identity = staticmethod(np.copy)

    is_nan = _predicate(np.isnan)
    is_inf = _predicate(np.isinf)
    is_finite = _predicate(np.isfinite)
    logical_not = _predicate(np.logical_not)

    bitwise_not = _rounded(np.invert)
    clz = _rounded(lambda x: bit_width(x) - _bit_length(as_unsigned(x)))
    popc = _rounded(lambda x: _bit_count(as_unsigned(x)))
