"""Pooling and its gradient, one window at a time."""

import itertools

import numpy as np

from support.reference.casts import cast, widen_half


def _pair(entries):
    return entries[0], entries[-1]


def _sliding(extent, size, stride, before, after, ceil_mode, exclusive, algorithm):
    """Yield each window's slice along one side, and how many positions its average counts."""
    if algorithm != "EXPLICIT":
        total = max((-(-extent // stride) - 1) * stride + size - extent, 0) * (algorithm == "SAME")
        before, after = total // 2, total - total // 2
    room = extent + before + after - size
    for i in range((-(-room // stride) if ceil_mode else room // stride) + 1):
        start = i * stride - before
        real = range(max(start, 0), max(min(start + size, extent), 0))
        counted = real if exclusive else range(start, min(start + size, extent + after))
        yield slice(real.start, real.stop), len(counted)


def _adaptive(extent, count):
    for i in range(count):
        start, stop = i * extent // count, -(-(i + 1) * extent // count)
        yield slice(start, stop), stop - start


class _Pooling:
    def __init__(
        self,
        x,
        pooling_type,
        kernel_size,
        stride=(1, 1),
        padding=(0, 0),
        ceil_mode=False,
        exclusive=True,
        global_pooling=False,
        data_format="NCHW",
        adaptive=False,
        padding_algorithm="EXPLICIT",
    ):
        self.is_max = pooling_type.lower() == "max"
        self._order = (0, 3, 1, 2) if data_format == "NHWC" else (0, 1, 2, 3)
        self.x = self.read(x)
        self.sides = []
        for side, extent in enumerate(self.x.shape[2:]):
            if global_pooling or adaptive:
                windows = _adaptive(extent, 1 if global_pooling else _pair(kernel_size)[side])
            else:
                steps = _pair(kernel_size)[side], _pair(stride)[side]
                pads = padding[side], padding[side - 2]
                windows = _sliding(extent, *steps, *pads, ceil_mode, exclusive, padding_algorithm)
            self.sides.append(list(windows))

    def read(self, images):
        return widen_half(images).transpose(self._order)

    def write(self, images, dtype):
        return cast(images.transpose(np.argsort(self._order)), dtype)

    def windows(self):
        """Yield each result's index, its window's index, the window's cells, and its divisor."""
        for (i, (rows, high)), (j, (columns, wide)) in itertools.product(
            *map(enumerate, self.sides)
        ):
            window = self.x[..., rows, columns]
            cells = window.reshape(*window.shape[:2], window.shape[2] * window.shape[3])
            yield (..., i, j), (..., rows, columns), cells, self.x.dtype.type(high * wide)


def _window_sum(cells):
    """In order and in the cells' dtype, as the API defines it for all but very long sums."""
    if not 0 < cells.shape[-1] < 100_000:
        return cells.sum(-1, np.float64)
    return np.add.accumulate(cells, -1)[..., -1]


class PoolingOps:
    @staticmethod
    def pool2d(x, *arguments, **keywords):
        pooling = _Pooling(x, *arguments, **keywords)
        y = np.empty([*pooling.x.shape[:2], *map(len, pooling.sides)], pooling.x.dtype)
        for result, _, cells, divisor in pooling.windows():
            if not pooling.is_max:
                y[result] = _window_sum(cells) / divisor
            else:
                y[result] = cells.max(-1) if cells.shape[-1] else np.finfo(np.float32).min
        return pooling.write(y, x.dtype)

    @staticmethod
    def pool2d_grad(x, y, dy, *arguments, **keywords):
        pooling = _Pooling(x, *arguments, **keywords)
        dy, dx = pooling.read(dy), np.zeros_like(pooling.x)
        for result, window, cells, divisor in pooling.windows():
            if cells.size == 0:
                continue
            shares = dy[result][..., None]
            if pooling.is_max:
                is_first = np.arange(cells.shape[-1]) == cells.argmax(-1, keepdims=True)
                shares = np.where(is_first, shares, 0)
            else:
                shares = np.broadcast_to(shares * (1 / divisor), cells.shape)
            dx[window] += shares.reshape(dx[window].shape)
        return pooling.write(dx, x.dtype)
