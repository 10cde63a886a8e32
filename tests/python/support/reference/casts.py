"""Conversions between dtypes, each of which rounds once."""

import numpy as np

from support.dtypes import FLOATS, HALVES, float_info, is_float


def widen(x):
    return x.astype(np.float64) if is_float(x) else x


def widen_half(x):
    """Return x in the dtype that ops compute in, for those that are defined step by step."""
    return x.astype(np.float32) if x.dtype.name in HALVES else x


def cast(x, dtype):
    dtype = np.dtype(dtype).name
    with np.errstate(all="ignore"):
        x = widen(np.asarray(x))
        if dtype == "bool":
            return np.asarray(x != 0)
        if dtype in HALVES:
            return _round_to_half(x, dtype)
        if is_float(x) and dtype not in FLOATS:
            return _truncate(x, dtype)
        return x.astype(dtype)


def _round_to_half(x, dtype):
    # NumPy's own conversions may round twice. A long double holds any 64-bit integer.
    exact = x.astype(np.longdouble if x.dtype.name in ("int64", "uint64") else np.float64)
    info = float_info(dtype)
    exponent = np.maximum(np.frexp(exact)[1] - 1, info.minexp) - info.nmant
    rounded = np.ldexp(np.rint(np.ldexp(exact, -exponent)), exponent)
    return np.asarray(rounded).astype(np.float32).astype(dtype)


def _truncate(x, dtype):
    """NaN gives 0. Other values saturate to 32 or 64 bits, and then wrap to `dtype`."""
    wide = np.iinfo("int64" if dtype in ("uint32", "int64", "uint64") else "int32")
    whole = np.trunc(np.where(np.isnan(x), 0, x)).astype(np.longdouble)
    wrapped = np.clip(whole, wide.min, wide.max).astype(np.int64).astype(dtype)
    if dtype != "uint64":
        return np.asarray(wrapped)
    positive = np.clip(whole, 0, np.longdouble(np.uint64(2**64 - 1))).astype(np.uint64)
    return np.where(whole > 0, positive, wrapped)
