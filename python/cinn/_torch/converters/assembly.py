"""Ops that join, repeat and overwrite tensors."""

from collections.abc import Sequence
from typing import Any

from cinn._torch.converters.table import Results, Table, aten
from cinn._torch.converters.views import slice_bounds
from cinn._torch.recorder import Recorder, rank, size
from cinn.frontend import Variable

TABLE = Table()


@TABLE.converts(aten.cat.default)
def cat(r: Recorder, out: Results, parts: Sequence[Variable], axis: int) -> Variable:
    # An empty part may have another rank.
    return r.b.concat([r.cast(part, out.dtype) for part in parts if size(part)], axis)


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
