"""The error of a math function in ULPs, against a reference in a wider type.

That is float64 for float32, and long double for float64. The references are NumPy's and the C
library's.
"""

import ctypes
import math

import numpy as np

_WIDER = {"float16": np.float64, "float32": np.float64, "float64": np.longdouble}


class _LongDouble(ctypes.c_longdouble):
    """ctypes would round a result of the base class to a Python float."""


def _from_libm(name, x):
    """A function of the C library that NumPy lacks."""
    if x.dtype == np.float64:
        return np.vectorize(getattr(math, name), otypes=[np.float64])(x)
    function = getattr(ctypes.CDLL("libm.so.6"), f"{name}l")
    function.restype = _LongDouble
    results = [function(argument) for argument in (_LongDouble * x.size).from_buffer_copy(x)]
    return np.frombuffer(b"".join(map(bytes, results)), np.longdouble)


# cinn computes these itself in float32.
INLINE = {
    "exp": np.exp,
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "tanh": np.tanh,
    "erf": lambda x: _from_libm("erf", x),
    "expm1": np.expm1,
    "log1p": np.log1p,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "silu": lambda x: np.where(np.isneginf(x), -0.0, x / (1 + np.exp(-x))),
    "softplus": lambda x: np.where(x > 20, x, np.log1p(np.exp(np.minimum(x, 20)))),
    "gelu": lambda x: x / 2 * _from_libm("erfc", x * -np.sqrt(x.dtype.type(0.5))),
}
LIBRARY = {
    **{op: getattr(np, op) for op in ("cbrt", "sin", "cos", "tan", "sinh", "cosh")},
    **{f"a{op}": getattr(np, f"arc{op}") for op in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
}
REFERENCES = INLINE | LIBRARY


def goal(op):
    """The most ULPs that `op` may be off by."""
    return 2 if op in ("exp", "log") else 4


def reference(op, x):
    with np.errstate(all="ignore"):
        return REFERENCES[op](x.astype(_WIDER[x.dtype.name]))


def ulps(op, x, exact):
    """The size of one ULP for each of the `exact` results at `x`."""
    info = np.finfo(x.dtype)
    with np.errstate(invalid="ignore"):
        size = np.abs(exact)
        if op == "gelu":
            # Below 0 it is the difference of two terms of about x / 2. By -9 they cancel fully.
            size = np.maximum(size, np.where(x > -9, np.abs(x) / 2, 4.5))
        _, exponent = np.frexp(np.maximum(size, info.smallest_normal))
    return np.ldexp(exact.dtype.type(1), exponent - 1 - info.nmant)


def ulp_errors(op, x, actual):
    """Infinite for a NaN or an overflow that is not matched, and for a wrong sign, even of 0."""
    exact = reference(op, x)
    with np.errstate(all="ignore"):
        nearest = exact.astype(x.dtype)
        errors = np.abs(actual - exact) / ulps(op, x, exact)
    errors[~(np.isfinite(actual) & np.isfinite(nearest))] = math.inf
    errors[np.isinf(actual) & (actual == nearest)] = 0
    errors[np.signbit(actual) != np.signbit(nearest)] = math.inf
    errors[np.isnan(actual) & np.isnan(nearest)] = 0
    return errors
