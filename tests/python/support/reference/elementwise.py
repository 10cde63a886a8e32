"""Constants, and the elementwise ops that have attributes or a signature of their own."""

import math

import numpy as np

from support.dtypes import is_float
from support.reference.binary import align
from support.reference.casts import cast, widen, widen_half


class ElementwiseOps:
    @staticmethod
    def constant(value, name="", dtype=""):
        array = np.atleast_1d(value)
        return cast(array, dtype or array.dtype)

    @staticmethod
    def arange(start, stop, step, dtype):
        return cast(start + np.arange(math.ceil((stop - start) / step)) * step, dtype)

    @staticmethod
    def fill_constant(shape, value, name="", *, dtype):
        return np.full(shape, cast(value, dtype))

    @staticmethod
    def scale(x, scale=1.0, bias=0.0, bias_after_scale=True):
        if not is_float(x):
            scale, bias = cast(scale, x.dtype), cast(bias, x.dtype)
        wide = widen(x)
        return cast(scale * wide + bias if bias_after_scale else scale * (wide + bias), x.dtype)

    @staticmethod
    def bitcast_convert(x, dtype):
        ratio = x.dtype.itemsize / np.dtype(dtype).itemsize
        shape = (*x.shape, int(ratio)) if ratio > 1 else x.shape if ratio == 1 else x.shape[:-1]
        return np.frombuffer(x.tobytes(), dtype).reshape(shape)

    @staticmethod
    def select(condition, true_value, false_value):
        return np.where(condition, true_value, false_value)

    @staticmethod
    def sum(inputs):
        total = widen_half(inputs[0])
        for term in inputs[1:]:
            total = total + widen_half(term)
        return cast(total, inputs[0].dtype)

    @staticmethod
    def isclose(x, y, rtol=1e-05, atol=1e-08, equal_nan=False):
        # The op is this formula. Unlike np.isclose, it finds any number close to an infinite y.
        x, y = widen_half(x), widen_half(y)
        rtol, atol = cast(rtol, x.dtype), cast(atol, x.dtype)
        close = (x == y) | (np.abs(x - y) <= atol + rtol * np.abs(y))
        return np.asarray(close | (equal_nan & np.isnan(x) & np.isnan(y)))

    @staticmethod
    def relu6(a, threshold=6.0):
        return cast(np.clip(widen(a), np.zeros_like(widen(a)), cast(threshold, a.dtype)), a.dtype)

    @staticmethod
    def softplus(x, beta=1.0, threshold=20.0):
        z = beta * widen(x)
        return cast(np.where(z > threshold, widen(x), np.logaddexp(z, 0) / beta), x.dtype)

    @staticmethod
    def clip(x, min=None, max=None):
        exact = widen(x).astype(np.longdouble)  # It holds any 64-bit integer.
        for bound, limit in ((min, np.maximum), (max, np.minimum)):
            if bound is not None:
                exact = limit(exact, np.longdouble(bound))
        if is_float(x):
            return cast(np.asarray(exact, np.float64), x.dtype)
        info = np.iinfo(x.dtype)
        return np.asarray(np.clip(exact, np.longdouble(info.min), np.longdouble(info.max)), x.dtype)

    @staticmethod
    def dropout_infer(x, dropout_prob=0.5, dropout_implementation="downgrade_in_infer"):
        if dropout_implementation == "upscale_in_train":
            return x
        return cast(widen(x) * (1 - dropout_prob), x.dtype)

    @staticmethod
    def relu_grad(dout, x):
        return np.where(widen(x) > 0, dout, np.zeros_like(dout))

    @staticmethod
    def elementwise_add_grad(dout, x, y, axis=-1):
        gradients = []
        for operand, aligned in zip((x, y), align(x, y, axis), strict=True):
            shape = (1,) * (dout.ndim - aligned.ndim) + aligned.shape
            stretched = tuple(i for i, extent in enumerate(shape) if extent == 1)
            gradients.append(cast(widen(dout).sum(stretched), dout.dtype).reshape(operand.shape))
        return gradients
