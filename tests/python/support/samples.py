"""Input data: seeded random arrays, and the values at which ops tend to go wrong."""

import numpy as np

from support.dtypes import FLOATS, float_info
from support.reference.casts import cast

# Shapes by the risk they carry. No vector width divides the odd extents.
SHAPES = {
    "zero_d": (),
    "empty": (3, 0, 2),
    "shorter_than_a_vector": (3,),
    "rank_six_with_tail": (2, 3, 1, 5, 1, 7),
    "threaded": (521, 257),
}


def uniform(dtype, shape, low=-4, high=4, seed=0):
    """Draw from [low, high]. Negative draws of an unsigned dtype wrap to its top."""
    rng = np.random.default_rng(seed)
    if dtype in FLOATS:
        return cast(np.asarray(rng.uniform(low, high, shape)), dtype)
    return whole_numbers(dtype, shape, low, high, seed)


def whole_numbers(dtype, shape, low=-4, high=4, seed=0):
    """Draw whole numbers, whose float sums are exact in any order."""
    rng = np.random.default_rng(seed)
    if dtype == "bool":
        low, high = 0, 1
    return cast(np.asarray(rng.integers(low, high, shape, endpoint=True)), dtype)


def random_bits(dtype, shape, seed=0):
    """Draw from every bit pattern of the dtype, so floats of all magnitudes and NaNs appear."""
    if dtype == "bool":
        return whole_numbers(dtype, shape, seed=seed)
    size = np.dtype(dtype).itemsize * int(np.prod(shape))
    data = np.random.default_rng(seed).integers(0, 256, size, dtype=np.uint8)
    return data.view(dtype).reshape(shape)


def special_values(dtype):
    if dtype == "bool":
        return np.array([False, True])
    if dtype in FLOATS:
        info = float_info(dtype)
        limits = [info.smallest_subnormal, info.tiny, info.eps, info.max, np.inf]
        below_half = 0.5 - float(info.eps) / 4
        last_tie = 2.0**info.nmant - 0.5
        ordinary = [0, 0.1, below_half, 0.5, 1, 1.5, 2, 2.5, 3, 7, 100, last_tie, 2.0**info.nmant]
        magnitudes = np.array([float(value) for value in ordinary + limits])
        return cast(np.concatenate([magnitudes, -magnitudes, [np.nan]]), dtype)
    info = np.iinfo(dtype)
    shift_counts = [info.bits - 1, info.bits, info.bits + 1]
    limits = [info.min, info.min + 1, info.max // 2 + 1, info.max - 1, info.max]
    values = [0, 1, 2, 3, 7, 100, -1, -2, -3, -7, *shift_counts, *limits]
    return np.array(sorted({v for v in values if info.min <= v <= info.max}), dtype)


def hard_values(dtype, seed=0):
    """Special values at both ends of an odd length, so in a vector body and in a tail."""
    special = special_values(dtype)
    middle = [uniform(dtype, [200], -1, 1, seed), uniform(dtype, [200], -12, 12, seed)]
    return np.concatenate([special, *middle, random_bits(dtype, [301], seed), special[::-1]])


def hard_pairs(dtype):
    """Every pair of special values, followed by random pairs."""
    left, right = np.meshgrid(special_values(dtype), special_values(dtype))
    return (
        np.concatenate([left.ravel(), hard_values(dtype, seed=1)]),
        np.concatenate([right.ravel(), hard_values(dtype, seed=2)]),
    )


def iota(*shape, dtype="float32"):
    return np.arange(int(np.prod(shape))).reshape(shape).astype(dtype)
