"""Random ops with a seed of their own, from a second implementation of Philox2x32-10."""

import math

import numpy as np

from support.reference.casts import cast, widen_half

_SPREAD = 0x9E3779B97F4A7C15


def philox(left, right, key):
    """Return the two words for the counter (left, right), which are arrays of uint32."""
    for round_ in range(10):
        product = left.astype(np.uint64) * np.uint64(0xD256D193)
        high, low = (half.astype(np.uint32) for half in np.divmod(product, np.uint64(2**32)))
        left, right = high ^ right ^ np.uint32((key + round_ * 0x9E3779B9) % 2**32), low
    return left, right


def words(seed, stream, count, elements, positions=None):
    """Return `count` arrays of uint32, for all `elements` of an op or for those at `positions`."""
    identity = (seed + stream * _SPREAD) % 2**64
    positions = np.asarray(range(elements) if positions is None else positions, np.uint64)
    drawn = []
    for pair in range(count // 2):
        counters = positions + np.uint64((identity * _SPREAD + pair * elements) % 2**64)
        high, low = (half.astype(np.uint32) for half in np.divmod(counters, np.uint64(2**32)))
        drawn += philox(low, high, identity)
    return drawn


def _interleave(first, second, shape):
    return np.stack([first, second], 1).ravel()[: math.prod(shape)]


class RandomOps:
    _streams = 0

    def _words(self, shape, seed, count, for_pairs=False):
        assert seed != 0, "only a seeded op has values to expect"
        self._streams += 1
        return words(seed, self._streams - 1, count, -(-math.prod(shape) // (1 + for_pairs)))

    def uniform_random(
        self,
        shape,
        min=-1.0,
        max=1.0,
        seed=0,
        dtype="float32",
        diag_num=0,
        diag_step=0,
        diag_val=1.0,
    ):
        first, second = self._words(shape, seed, 2, for_pairs=dtype == "float32")
        if dtype == "float32":
            unit = (_interleave(first, second, shape) >> 8) / 2**24
        else:
            unit = (first >> 5) / 2**27 + (second >> 6) / 2**53
        values = min + unit * (max - min)
        values[np.arange(diag_num) * (diag_step + 1 if diag_num > 1 else 0)] = diag_val
        return values.astype(dtype).reshape(shape)

    def gaussian_random(self, shape, mean=0.0, std=1.0, seed=0, dtype="float32"):
        if dtype == "float32":
            first, second = self._words(shape, seed, 2, for_pairs=True)
            # Near 1 the logarithm magnifies these two roundings.
            tail = (((first >> 1).astype(dtype) + np.float32(0.5)) / 2**31).astype(np.float64)
            angle = np.pi * (second.view(np.int32) + 0.5) / 2**32
            radius = np.sqrt(-2 * np.log(tail))
            cosine = np.where(first & 1, -1, 1) * np.cos(angle)
            normal = _interleave(radius * np.sin(angle), radius * cosine, shape)
        else:
            first, *others = self._words(shape, seed, 4)
            second, third, fourth = (word.view(np.int32) + 0.5 for word in others)
            tail = ((first >> 1) + 0.5) / 2**31 + third / 2**63
            normal = np.sqrt(-2 * np.log(tail)) * np.sin(np.pi * (second / 2**32 + fourth / 2**64))
        return (mean + std * normal).astype(dtype).reshape(shape)

    def randint(self, shape, min=0, max=0, seed=0, dtype="int64"):
        digits = self._words(shape, seed, 2 if max - min < 2**32 else 4)
        fraction = sum(digit.astype(object) << 32 * place for place, digit in enumerate(digits))
        return (min + (fraction * (max - min) >> 32 * len(digits))).astype(dtype).reshape(shape)

    def dropout(
        self,
        x,
        dropout_prob=0.5,
        dropout_implementation="downgrade_in_infer",
        is_test=False,
        seed=0,
    ):
        if is_test:
            self._streams += 1
            out = self.dropout_infer(x, dropout_prob, dropout_implementation)
            return [out, np.ones(x.shape, np.uint8)]
        bits = _interleave(*self._words(x.shape, seed, 2, for_pairs=True), x.shape)
        is_kept = (bits.astype(np.int64) >= round(dropout_prob * 2**32)).reshape(x.shape)
        kept = widen_half(x)
        if dropout_implementation == "upscale_in_train":
            kept = kept / kept.dtype.type(1 - dropout_prob)
        return [cast(np.where(is_kept, kept, 0), x.dtype), np.array(is_kept, np.uint8)]
