"""Ops that read or write at positions given by tensors."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from cinn._torch.converters.table import Results, Table, aten
from cinn._torch.layout import Unsupported, contiguous_strides
from cinn._torch.recorder import Operand, Recorder, rank, size
from cinn.frontend import Variable

TABLE = Table()


def checked(r: Recorder, index: Variable, extent: int) -> Variable:
    """The index as int64. Most of PyTorch's ops refuse a negative one, as a table lookup does."""
    table = r.positions([extent, 1], 0)
    return r.reshape(r.b.lookup_table(table, r.reshape(index, [size(index), 1]), -1), index.shape())


def _wrapped(r: Recorder, index: Variable, extent: int) -> Variable:
    """The index as int64, checked, with a negative one counted from the end."""
    return r.reshape(r.b.gather(r.positions([extent], 0), r.flatten(index)), index.shape())


def _scatter(
    r: Recorder, x: Variable, updates: Variable, index: Variable, axis: int, adds: bool
) -> Variable:
    if adds:
        return r.b.scatter_add(r.widen(x), r.widen(updates), index, axis)
    return r.b.scatter_assign(x, updates, index, axis)


@TABLE.converts(aten.embedding.default)
def embedding(r: Recorder, out: Results, table: Variable, ids: Variable, *_: Any) -> Variable:
    return r.reshape(r.b.lookup_table(table, r.reshape(ids, [size(ids), 1]), -1), out.shape)


@TABLE.converts(aten.embedding_dense_backward.default)
def embedding_backward(
    r: Recorder,
    out: Results,
    dy: Variable,
    ids: Variable,
    rows: int,
    padding_id: int,
    divides_by_frequency: bool,
) -> Variable:
    ids = r.flatten(r.cast(ids, "int64"))
    dy = r.reshape(r.widen(dy), [size(ids), out.shape[1]])
    if divides_by_frequency:
        ones = r.full([size(ids), 1], 1, dy.type())
        dy = dy / r.b.gather(r.b.scatter_add(r.full([rows, 1], 0, dy.type()), ones, ids), ids)
    if padding_id >= 0:
        dy = r.where(r.along(r.equals(ids, padding_id), 0, 2), 0, dy)
    return r.b.scatter_add(r.full(out.shape, 0, dy.type()), dy, ids)


@TABLE.converts(aten.index_select.default)
def index_select(r: Recorder, out: Results, x: Variable, axis: int, index: Variable) -> Variable:
    x = r.at_least_1d(x)
    return r.reshape(r.b.gather(x, checked(r, r.flatten(index), x.shape()[axis]), axis), out.shape)


def _corner(r: Recorder, x: Variable, shape: Sequence[int]) -> Variable:
    for axis, extent in enumerate(shape):
        x = r.narrow(x, axis, 0, extent)
    return x


@TABLE.converts(aten.gather.default)
def gather(r: Recorder, out: Results, x: Variable, axis: int, index: Variable, *_: Any) -> Variable:
    x, index = r.at_least_1d(x), r.at_least_1d(index)
    read = index.shape()
    read[axis] = x.shape()[axis]
    return r.reshape(
        r.b.gather(_corner(r, x, read), checked(r, index, read[axis]), axis), out.shape
    )


@TABLE.converts(aten.scatter.src, aten.scatter.value)
def scatter(
    r: Recorder,
    out: Results,
    x: Variable,
    axis: int,
    index: Variable,
    source: Operand,
    adds: bool = False,
) -> Variable:
    if size(index) == 0:
        return x
    x, index = r.at_least_1d(x), r.at_least_1d(index)
    if isinstance(source, Variable):
        updates = _corner(r, r.at_least_1d(source), index.shape())
    else:
        updates = r.full(index.shape(), source, out.dtype)
    coordinates = [r.positions(index.shape(), each) for each in range(rank(x))]
    coordinates[axis] = checked(r, index, x.shape()[axis])
    places = _flat_index(r, coordinates, x.shape())
    return r.reshape(_scatter(r, r.flatten(x), r.flatten(updates), places, 0, adds), out.shape)


@TABLE.converts(aten.scatter_add.default)
def scatter_add(
    r: Recorder, out: Results, x: Variable, axis: int, index: Variable, source: Variable
) -> Variable:
    return scatter(r, out, x, axis, index, source, adds=True)


def _flat_index(r: Recorder, coordinates: Sequence[Variable], shape: Sequence[int]) -> Variable:
    strides = contiguous_strides(tuple(shape))
    first, *others = (each * stride for each, stride in zip(coordinates, strides, strict=True))
    return r.flatten(sum(others, start=first))


class _Selection:
    """x[indices] as one list of positions along `axis` of `merged`, a view of x."""

    def __init__(self, r: Recorder, x: Variable, indices: Sequence[Variable | None]) -> None:
        given = {axis: index for axis, index in enumerate(indices) if index is not None}
        if any(index.type() in ("bool", "uint8") for index in given.values()):
            raise Unsupported("a mask")
        shape = x.shape()
        extents = [shape[axis] for axis in given]
        others = [axis for axis in range(rank(x)) if axis not in given]
        # As in NumPy, the indices' axes come first unless they are next to each other.
        self.axis = min(given) if max(given) - min(given) < len(given) else 0
        self.order = [*others[: self.axis], *given, *others[self.axis :]]
        before, after = ([shape[i] for i in part] for part in np.split(others, [self.axis]))
        self.merged = r.reshape(r.transpose(x, self.order), [*before, math.prod(extents), *after])

        listed = np.broadcast_shapes(*(index.shape() for index in given.values()))
        self.shape = [*before, *listed, *after]
        self.flat_shape = [*before, math.prod(listed), *after]
        if len(given) == 1:
            self.positions = r.flatten(*given.values())
        else:
            coordinates = [_wrapped(r, index, shape[axis]) for axis, index in given.items()]
            self.positions = _flat_index(r, coordinates, extents)


@TABLE.converts(aten.index.Tensor, aten._unsafe_index.Tensor)
def index(r: Recorder, out: Results, x: Variable, indices: Sequence[Variable | None]) -> Variable:
    selection = _Selection(r, x, indices)
    return r.reshape(r.b.gather(selection.merged, selection.positions, selection.axis), out.shape)


@TABLE.converts(aten.index_put.default, aten._unsafe_index_put.default)
def index_put(
    r: Recorder,
    out: Results,
    x: Variable,
    indices: Sequence[Variable | None],
    values: Variable,
    adds: bool,
) -> Variable:
    values = r.cast(values, out.dtype)
    mask = indices[0]
    if len(indices) == 1 and mask is not None and mask.type() == "bool" and size(values) == 1:
        mask = r.reshape(mask, mask.shape() + [1] * (rank(x) - rank(mask)))
        x, value = r.widen(x), r.widen(r.reshape(values, []))
        return r.where(mask, x + value if adds else value, x)

    selection = _Selection(r, x, indices)
    updates = r.reshape(r.broadcast(values, selection.shape), selection.flat_shape)
    y = _scatter(r, selection.merged, updates, selection.positions, selection.axis, adds)
    y = r.reshape(y, [out.shape[axis] for axis in selection.order])
    return r.transpose(y, [selection.order.index(axis) for axis in range(rank(x))])
