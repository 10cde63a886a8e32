"""The reductions, and the ops that are made of them."""

import numpy as np

from support.reference.casts import cast, widen


def accurate_sum(x, axes):
    """Keep the axes. NumPy adds one by one along all but the last, which drifts in float64."""
    return np.asarray(x.sum(axes, np.longdouble, keepdims=True), np.float64)


def reduce(function, x, axis, keepdim):
    """Apply a NumPy reduction under the API's rules: no axes means all, and 0-D becomes [1]."""
    return np.atleast_1d(function(x, axis=tuple(axis) or None, keepdims=keepdim))


def _reduction(function):
    def op(x, axis=(), keepdim=False):
        # NumPy sums narrow integers in 64 bits; wrapping at the end gives the same bits.
        return cast(reduce(function, widen(x), axis, keepdim), x.dtype)

    return staticmethod(op)


def _position(function):
    def op(x, axis, keep_dim=False):
        return np.atleast_1d(function(widen(x), axis, keepdims=keep_dim)).astype(np.int32)

    return staticmethod(op)


class ReductionOps:
    reduce_sum = _reduction(np.sum)
    reduce_prod = _reduction(np.prod)
    reduce_max = _reduction(np.max)
    reduce_min = _reduction(np.min)
    reduce_all = _reduction(np.all)
    reduce_any = _reduction(np.any)
    argmax = _position(np.argmax)
    argmin = _position(np.argmin)

    @staticmethod
    def reduce_mean(x, axis=(), keepdim=False):
        count = reduce(np.sum, np.ones(x.shape), axis, keepdim)
        return cast(reduce(np.sum, widen(x), axis, keepdim) / count, x.dtype)

    @staticmethod
    def softmax(x, axes=(-1,), mode="fast", data_format="AnyLayout"):
        axes = tuple(axes)
        weights = np.exp(widen(x) - widen(x).max(axes, keepdims=True, initial=-np.inf))
        return cast(weights / accurate_sum(weights, axes), x.dtype)

    @staticmethod
    def log_softmax(x, axes=(-1,)):
        axes = tuple(np.atleast_1d(axes))
        shifted = widen(x) - widen(x).max(axes, keepdims=True, initial=-np.inf)
        return cast(shifted - np.log(accurate_sum(np.exp(shifted), axes)), x.dtype)
