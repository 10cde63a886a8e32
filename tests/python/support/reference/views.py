"""Ops that move elements without changing them."""

import numpy as np


class ViewOps:
    @staticmethod
    def reshape(x, shape):
        return x.reshape([x.shape[i] if extent == 0 else extent for i, extent in enumerate(shape)])

    @staticmethod
    def transpose(x, axis):
        return x.transpose(axis)

    @staticmethod
    def squeeze(a, axes=()):
        return np.atleast_1d(a.squeeze(tuple(axes) or None))

    @staticmethod
    def expand_dims(x, axes):
        return np.expand_dims(x, tuple(axes))

    @staticmethod
    def broadcast_to(x, out_shape, broadcast_axes=None):
        if broadcast_axes is None:
            if x.ndim != 1 or x.size <= 1:
                return np.broadcast_to(x, out_shape)
            broadcast_axes = [list(out_shape).index(x.size)]
        mapped = [axis % len(out_shape) for axis in broadcast_axes]
        added = tuple(axis for axis in range(len(out_shape)) if axis not in mapped)
        return np.broadcast_to(np.expand_dims(x.transpose(np.argsort(mapped)), added), out_shape)

    @staticmethod
    def slice(x, axes, starts, ends, infer_flags=(), strides=(), decrease_axis=()):
        axes = axes or range(len(starts))
        strides = strides or [1] * len(starts)
        index = [slice(None)] * x.ndim
        for axis, start, end, stride in zip(axes, starts, ends, strides, strict=True):
            index[axis] = slice(start, end, stride)
        return np.atleast_1d(x[tuple(index)].squeeze(tuple(decrease_axis)))

    @staticmethod
    def reverse(x, axis):
        for flipped in axis:
            x = np.flip(x, flipped)
        return x

    flip = reverse
