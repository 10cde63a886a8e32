"""Sorting, selection, running sums and scatters."""

import numpy as np

from support.reference.casts import cast, widen


def sorting_order(x, axis, ascends):
    """Stable in both directions, with NaN as the largest value."""
    x = np.atleast_1d(widen(x))
    if ascends:
        return np.argsort(x, axis, kind="stable")
    backwards = np.argsort(np.flip(x, axis), axis, kind="stable")
    return x.shape[axis] - 1 - np.flip(backwards, axis)


class OrderingOps:
    @staticmethod
    def sort(operand, axis, is_ascend):
        order = sorting_order(operand, axis, is_ascend)
        return np.take_along_axis(np.atleast_1d(operand), order, axis).reshape(operand.shape)

    @staticmethod
    def argsort(operand, axis, is_ascend):
        order = sorting_order(operand, axis, is_ascend)
        pair = (order, np.argsort(order, axis))
        return [positions.astype(np.int32).reshape(operand.shape) for positions in pair]

    @staticmethod
    def top_k(x, k, axis, largest):
        order = sorting_order(x, axis, not largest)
        best = np.take(order, np.arange(min(k, order.shape[axis])), axis)
        pair = [np.take_along_axis(np.atleast_1d(x), best, axis), best]
        return [array.reshape(()) for array in pair] if x.ndim == 0 and k > 0 else pair

    @staticmethod
    def cumsum(x, axis=-1, exclusive=False, reverse=False):
        direction = -1 if reverse else 1
        terms = np.moveaxis(np.atleast_1d(widen(x)), axis, 0)[::direction]
        zero = np.zeros((1, *terms.shape[1:]), terms.dtype)
        sums = np.cumsum(np.concatenate([zero, terms]), 0, terms.dtype)
        sums = sums[:-1] if exclusive else sums[1:]
        return cast(np.moveaxis(sums[::direction], 0, axis), x.dtype).reshape(x.shape)

    @staticmethod
    def scatter_assign(x, updates, index, axis=0):
        # NumPy does not promise which of several updates wins.
        last = np.full(x.shape[axis], -1)
        np.maximum.at(last, index.astype(np.int64), np.arange(len(index)))
        result = x.copy()
        np.moveaxis(result, axis, 0)[last >= 0] = np.moveaxis(updates, axis, 0)[last[last >= 0]]
        return result

    @staticmethod
    def scatter_add(x, updates, index, axis=0):
        result = widen(x).copy()
        terms = np.moveaxis(widen(updates), axis, 0)
        np.add.at(np.moveaxis(result, axis, 0), index.astype(np.int64), terms)
        return cast(result, x.dtype)
