"""Ops that read at positions given by an array."""

import numpy as np

from support.reference.casts import cast


class GatherOps:
    @staticmethod
    def gather(x, index, axis=0):
        take = np.take if index.ndim == 1 else np.take_along_axis
        return take(x, index.astype(np.int64), axis)

    @staticmethod
    def gather_nd(x, index):
        found = x[tuple(np.moveaxis(index.astype(np.int64), -1, 0))]
        return np.broadcast_to(found, index.shape[:-1] + x.shape[index.shape[-1] :])

    @staticmethod
    def lookup_table(table, ids, padding_idx):
        if padding_idx != -1:
            table = table.copy()
            table[padding_idx] = 0
        return table[ids[..., 0].astype(np.int64)]

    @staticmethod
    def one_hot(indices, on_value, off_value, depth, axis=-1, dtype="float32"):
        is_on = np.moveaxis(indices[..., None] == np.arange(depth), -1, axis)
        return np.where(is_on, cast(on_value, dtype), cast(off_value, dtype))
