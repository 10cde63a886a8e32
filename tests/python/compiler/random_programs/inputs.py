"""The arrays that programs are fed. Each function takes (dtype, shape, low, high, seed)."""

import numpy as np

from support.samples import special_values, uniform, whole_numbers

__all__ = ["spiked", "uniform", "whole_numbers"]


def spiked(dtype, shape, low, high, seed):
    """Ordinary values, of which a few or many are NaN, infinite, -0 or at the dtype's limits."""
    rng = np.random.default_rng(seed)
    array = (uniform if seed % 2 else whole_numbers)(dtype, shape, low, high, seed)
    special = special_values(dtype)
    if seed % 3 and special.dtype.kind not in "biu":
        # Without the huge ones, after which a sum may overflow or not.
        special = np.array([np.nan, np.inf, -np.inf, -0.0]).astype(dtype)
    count = rng.choice([1, 3, 1 + array.size // 8])
    array.reshape(-1)[rng.integers(array.size, size=count)] = rng.choice(special, count)
    return array
