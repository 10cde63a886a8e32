"""Ops that put arrays together or take them apart."""

import numpy as np

from support.reference.casts import cast


class AssemblyOps:
    @staticmethod
    def concat(xs, axis=0):
        return np.concatenate(xs, axis)

    @staticmethod
    def split(x, num_or_sections, axis=0):
        if len(num_or_sections) == 1:
            return np.split(x, num_or_sections[0], axis)
        rest = x.shape[axis] - sum(size for size in num_or_sections if size != -1)
        sizes = [rest if size == -1 else size for size in num_or_sections]
        return np.split(x, np.cumsum(sizes)[:-1], axis)

    @staticmethod
    def slice_assign(x, assign, axes, starts, ends, strides=()):
        axes = axes or range(len(starts))
        strides = strides or [1] * len(starts)
        index = [slice(None)] * x.ndim
        for axis, start, end, stride in zip(axes, starts, ends, strides, strict=True):
            index[axis] = slice(start, end, stride)
        result = x.copy()
        result[tuple(index)] = assign
        return result

    @staticmethod
    def repeat(x, repeats, axis):
        return np.repeat(x, repeats, axis)

    @staticmethod
    def pad(x, paddings, value=0):
        if x.ndim == 0:
            return x
        filler = cast(np.asarray(value), x.dtype.name)
        return np.pad(x, np.reshape(paddings, (-1, 2)), constant_values=filler)
