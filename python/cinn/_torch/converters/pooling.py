"""Pooling in two dimensions, and its gradients. PyTorch reduces that in one dimension to these."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

from cinn._torch.converters.table import Results, Table, aten
from cinn._torch.layout import Unsupported
from cinn._torch.recorder import Recorder
from cinn.frontend import Variable

TABLE = Table()

# Finding a maximum's position takes a few ops for each cell of the window.
_MOST_INDEXED_CELLS = 64

Attributes = dict[str, Any]  # Of NetBuilder's `pool2d`.


def _pair(entries: Sequence[int]) -> list[int]:
    return [entries[0], entries[-1]]


def _sliding(
    kind: str, window: Sequence[int], stride: Sequence[int], padding: Sequence[int], rounds_up: bool
) -> Attributes:
    return {
        "pooling_type": kind,
        "kernel_size": _pair(window),
        "stride": _pair(stride or window),
        "padding": _pair(padding),
        "ceil_mode": rounds_up,
    }


def _maximum(
    window: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    rounds_up: bool,
) -> Attributes:
    if _pair(dilation) != [1, 1]:
        raise Unsupported("a dilation")
    return _sliding("max", window, stride, padding, rounds_up)


def _average(
    window: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    rounds_up: bool,
    counts_padding: bool,
    divisor: int | None,
) -> Attributes:
    if divisor is not None:
        raise Unsupported("divisor_override")
    return _sliding("avg", window, stride, padding, rounds_up) | {"exclusive": not counts_padding}


def _adaptive(shape: Sequence[int]) -> Attributes:
    return {"pooling_type": "avg", "kernel_size": shape[-2:], "adaptive": True}


def _batched(r: Recorder, x: Variable) -> Variable:
    return r.reshape(x, [1, *x.shape()][-4:])


def _pool(r: Recorder, out: Results, x: Variable, attributes: Attributes) -> Variable:
    y = r.b.pool2d(_batched(r, x), **attributes)
    # In rounding up, PyTorch drops a last window that starts in the padding.
    y = r.narrow(r.narrow(y, 2, 0, out.shape[-2]), 3, 0, out.shape[-1])
    return r.reshape(y, out.shape)


def _pool_backward(r: Recorder, dy: Variable, x: Variable, attributes: Attributes) -> Variable:
    images, dy = _batched(r, x), _batched(r, dy)
    y = r.b.pool2d(images, **attributes)
    if y.shape() != dy.shape():
        dy = r.b.pad(dy, [(0, n - kept) for n, kept in zip(y.shape(), dy.shape(), strict=True)])
    return r.reshape(r.b.pool2d_grad(images, y, dy, **attributes), x.shape())


def _positions_of_maxima(r: Recorder, x: Variable, y: Variable, attributes: Attributes) -> Variable:
    """The flat position in the image of each window's last NaN, or else of its first maximum."""
    window, stride, padding = (attributes[key] for key in ("kernel_size", "stride", "padding"))
    if math.prod(window) > _MOST_INDEXED_CELLS:
        raise Unsupported("indices in a large window")
    *_, height, width = x.shape()
    # Enough after the image for a window that rounding up has added.
    widths = [(0, 0), (0, 0), *((padding[i], padding[i] + stride[i]) for i in (0, 1))]
    places = r.reshape(r.positions([height * width], 0), [1, 1, height, width])
    x, places = r.b.pad(x, widths, -math.inf), r.b.pad(places, widths, -1)

    found = r.full(y.shape(), -1, "int64")
    for starts in itertools.product(*map(range, window)):
        ends = [starts[i] + (y.shape()[2 + i] - 1) * stride[i] + 1 for i in (0, 1)]
        cell, place = (r.b.slice(z, [2, 3], starts, ends, strides=stride) for z in (x, places))
        found = r.where(r.b.is_nan(cell) | (r.b.equal(cell, y) & (found < 0)), place, found)
    return found


@TABLE.converts(aten.max_pool2d_with_indices.default)
def max_pool(r: Recorder, out: Results, x: Variable, *windows: Any) -> list[Variable]:
    attributes = _maximum(*windows)
    y = _pool(r, out, x, attributes)
    if 1 not in out.used:
        return [y]
    positions = _positions_of_maxima(r, _batched(r, x), _batched(r, y), attributes)
    return [y, r.reshape(positions, out.shape)]


@TABLE.converts(aten.max_pool2d_with_indices_backward.default)
def max_pool_backward(r: Recorder, out: Results, dy: Variable, x: Variable, *rest: Any) -> Variable:
    *windows, _indices = rest
    return _pool_backward(r, dy, x, _maximum(*windows))


@TABLE.converts(aten.avg_pool2d.default)
def average_pool(r: Recorder, out: Results, x: Variable, *windows: Any) -> Variable:
    return _pool(r, out, x, _average(*windows))


@TABLE.converts(aten.avg_pool2d_backward.default)
def average_pool_backward(
    r: Recorder, out: Results, dy: Variable, x: Variable, *windows: Any
) -> Variable:
    return _pool_backward(r, dy, x, _average(*windows))


@TABLE.converts(aten._adaptive_avg_pool2d.default)
def adaptive_pool(r: Recorder, out: Results, x: Variable, _size: Any) -> Variable:
    return _pool(r, out, x, _adaptive(out.shape))


@TABLE.converts(aten._adaptive_avg_pool2d_backward.default)
def adaptive_pool_backward(r: Recorder, out: Results, dy: Variable, x: Variable) -> Variable:
    return _pool_backward(r, dy, x, _adaptive(dy.shape()))
