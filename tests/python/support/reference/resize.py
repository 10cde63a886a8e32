"""Image resampling, as one matrix of float64 weights for each axis."""

import numpy as np

from support.reference.casts import cast


def _triangle(distance):
    return 1 - distance


def _keys(distance, a=-0.5):
    near = (a + 2) * distance**3 - (a + 3) * distance**2 + 1
    far = a * distance**3 - 5 * a * distance**2 + 8 * a * distance - 4 * a
    return np.where(distance <= 1, near, far)


def _positions(length, new_length):
    """The result's indices and the scale, which are float32 for every dtype."""
    return np.arange(new_length, dtype=np.float32), np.float32(length) / np.float32(new_length)


def _nearest(length, new_length):
    i, scale = _positions(length, new_length)
    return np.minimum(np.floor(i * scale).astype(np.int64), length - 1)


def _weights(length, new_length, mode):
    kernel, offsets = {"bilinear": (_triangle, (0, 1)), "bicubic": (_keys, (-1, 0, 1, 2))}[mode]
    i, scale = _positions(length, new_length)
    centres = ((i + np.float32(0.5)) * scale - np.float32(0.5)).astype(np.float64)
    weights = np.zeros([new_length, length])
    for offset in offsets:
        taps = np.floor(centres) + offset
        clamped = np.clip(taps, 0, length - 1).astype(np.int64)
        weights[np.arange(new_length), clamped] += kernel(np.abs(centres - taps))
    return weights


class ResizeOps:
    @staticmethod
    def resize(x, out_shape, mode="bilinear"):
        lengths = list(zip(x.shape[2:], out_shape, strict=True))
        if mode == "nearest":
            rows, columns = (_nearest(*pair) for pair in lengths)
            return x[:, :, rows[:, None], columns]
        rows, columns = (_weights(*pair, mode) for pair in lengths)
        return cast(rows @ x.astype(np.float64) @ columns.T, x.dtype.name)
