"""Random ops with a seed of their own, from a second implementation of Philox."""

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


def wide_philox(counter, key):
    """Return the four words of Philox4x32-10 for four arrays of uint32 and two ints."""

    def multiply(word, factor):
        halves = np.divmod(word.astype(np.uint64) * np.uint64(factor), np.uint64(2**32))
        return (half.astype(np.uint32) for half in halves)

    for _ in range(10):
        (high0, low0), (high1, low1) = map(multiply, counter[::2], [0xD2511F53, 0xCD9E8D57])
        key0, key1 = (np.uint32(half % 2**32) for half in key)
        counter = [high1 ^ counter[1] ^ key0, low1, high0 ^ counter[3] ^ key1, low0]
        key = [key[0] + 0x9E3779B9, key[1] + 0xBB67AE85]
    return counter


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

    def _is_kept(self, shape, probability, seed):
        """Eight neighbours in a row share a counter, and a threshold that is rounded up or down."""
        assert seed != 0, "only a seeded op has values to expect"
        identity = (seed + self._streams * _SPREAD) % 2**64
        self._streams += 1
        columns = next((extent for extent in reversed(shape) if extent != 1), 1)
        rows, per_row = math.prod(shape) // (columns or 1), -(-columns // 8)
        counters = np.arange(rows * per_row, dtype=np.uint64) + np.uint64(
            identity * _SPREAD % 2**64
        )
        high, low = (half.astype(np.uint32) for half in np.divmod(counters, np.uint64(2**32)))
        drawn = wide_philox([low, high, 0 * low, 0 * low], divmod(identity, 2**32)[::-1])
        whole, fraction = divmod(probability * 2**15, 1)
        thresholds = whole + (counters * np.uint64(_SPREAD) < np.uint64(int(fraction * 2**64)))
        is_kept = np.stack(drawn, 1).view(np.uint16) % 2**15 >= thresholds[:, None]
        return is_kept.reshape(rows, 8 * per_row)[:, :columns].reshape(shape)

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
        is_kept = self._is_kept(x.shape, dropout_prob, seed)
        kept = widen_half(x)
        if dropout_implementation == "upscale_in_train":
            kept = kept / kept.dtype.type(1 - dropout_prob)
        return [cast(np.where(is_kept, kept, 0), x.dtype), np.array(is_kept, np.uint8)]
