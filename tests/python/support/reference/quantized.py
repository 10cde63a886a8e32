"""Quantised ops, as their float64 formulas."""

import numpy as np

from support.reference.binary import BinaryOps, align
from support.reference.casts import cast, widen


def _stored(scaled, dtype):
    limits = np.iinfo(dtype)
    whole = np.rint(np.where(np.isnan(scaled), 0, scaled))
    return np.asarray(np.clip(whole, limits.min, limits.max)).astype(dtype)


def _scalable(plain, function):
    def op(x, y, axis=-1, *, scale_x=None, scale_y=None, scale_out=None):
        scales = [scale_x, scale_y, scale_out]
        if scales == [None] * 3:
            return plain(x, y, axis)
        scale_x, scale_y, scale_out = (1.0 if scale is None else scale for scale in scales)
        left, right = align(x.astype(np.float64), y.astype(np.float64), axis)
        return _stored(function(left / scale_x, right / scale_y) * scale_out, x.dtype)

    return staticmethod(op)


class QuantizedOps:
    add = elementwise_add = _scalable(BinaryOps.add, np.add)
    subtract = _scalable(BinaryOps.subtract, np.subtract)
    multiply = elementwise_mul = _scalable(BinaryOps.multiply, np.multiply)

    @staticmethod
    def quantize(x, scale, dtype="int8"):
        return _stored(widen(x) * scale, dtype)

    @staticmethod
    def dequantize(x, scale, dtype="float32"):
        return cast(np.asarray(x.astype(np.float64) / scale), dtype)
