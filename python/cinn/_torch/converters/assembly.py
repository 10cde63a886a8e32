"""Ops that join, pad, repeat and overwrite tensors."""

from collections.abc import Sequence
from typing import Any

from cinn._torch.converters.table import Results, Table, aten
from cinn._torch.converters.views import slice_bounds
from cinn._torch.recorder import Number, Recorder, rank, size
from cinn.frontend import Variable

TABLE = Table()


@TABLE.converts(aten.cat.default)
def cat(r: Recorder, out: Results, parts: Sequence[Variable], axis: int) -> Variable:
    # An empty part may have another rank.
    return r.b.concat([r.cast(part, out.dtype) for part in parts if size(part)], axis)


def _pairs(x: Variable, widths: Sequence[int]) -> list[tuple[int, int]]:
    """One for each axis. `widths` are pairs from the last axis back, and a negative one crops."""
    given = list(zip(widths[::2], widths[1::2], strict=True))
    return [(0, 0)] * (rank(x) - len(given)) + given[::-1]


def _crop(r: Recorder, out: Results, x: Variable, pairs: Sequence[tuple[int, int]]) -> Variable:
    for axis, (before, _) in enumerate(pairs):
        x = r.narrow(x, axis, max(-before, 0), out.shape[axis])
    return x


@TABLE.converts(aten.constant_pad_nd.default)
def pad(r: Recorder, out: Results, x: Variable, widths: Sequence[int], value: Number) -> Variable:
    pairs = _pairs(x, widths)
    r.cast(value, out.dtype)  # Refuses a value that the dtype cannot hold.
    return _crop(r, out, r.b.pad(x, [max(n, 0) for pair in pairs for n in pair], value), pairs)


@TABLE.converts(aten.reflection_pad1d.default, aten.reflection_pad2d.default)
def reflect(r: Recorder, out: Results, x: Variable, widths: Sequence[int]) -> Variable:
    pairs = _pairs(x, widths)
    for axis, (before, after) in enumerate(pairs):
        parts = [x]
        if before > 0:
            parts.insert(0, r.b.reverse(r.narrow(x, axis, 1, before), [axis]))
        if after > 0:
            parts.append(r.b.reverse(r.narrow(x, axis, x.shape()[axis] - 1 - after, after), [axis]))
        x = r.b.concat(parts, axis) if len(parts) > 1 else x
    return _crop(r, out, x, pairs)


@TABLE.converts(aten.repeat.default)
def repeat(r: Recorder, out: Results, x: Variable, counts: Sequence[int]) -> Variable:
    shape = [1] * (len(counts) - rank(x)) + x.shape()
    x = r.reshape(x, [n for extent in shape for n in (1, extent)])
    tiles = r.broadcast(x, [n for pair in zip(counts, shape, strict=True) for n in pair])
    return r.reshape(tiles, out.shape)


@TABLE.converts(aten.flip.default)
def flip(r: Recorder, out: Results, x: Variable, axes: Sequence[int]) -> Variable:
    return r.b.reverse(x, axes) if axes and rank(x) else x


@TABLE.converts(aten.slice_scatter.default)
def slice_scatter(r: Recorder, out: Results, x: Variable, part: Variable, *bounds: Any) -> Variable:
    if size(part) == 0:
        return x
    return r.b.slice_assign(x, r.cast(part, out.dtype), **slice_bounds(x, *bounds))


@TABLE.converts(aten.select_scatter.default)
def select_scatter(
    r: Recorder, out: Results, x: Variable, part: Variable, axis: int, index: int
) -> Variable:
    shape = x.shape()
    index %= shape[axis]
    shape[axis] = 1
    return slice_scatter(r, out, x, r.reshape(part, shape), axis, index, index + 1, 1)
