"""Operators that write at positions given by a tensor. Each updates the rows of a matrix."""

import functools
import math
import operator
from collections.abc import Callable

from cinn.onnx._arrays import (
    along,
    axis_of,
    checked_positions,
    concat,
    crop,
    flatten,
    move_axis,
    pick,
    replaced,
    reshape,
    take,
    where,
)
from cinn.onnx._casts import cast
from cinn.onnx._dtypes import BOOL, FLOAT32, FLOAT64, FLOATS, HALVES, INT64, UINT8, UINT64
from cinn.onnx._operators.call import Call, Converter, check_rank, check_shape
from cinn.onnx._operators.gather import check_element_indices, checked_lengths
from cinn.onnx._operators.windows import stated_windows
from cinn.onnx._values import Value, elementwise, record

_COMBINERS: dict[str, Callable[[Value, Value], Value]] = {
    "mul": operator.mul,
    "max": functools.partial(elementwise, "max"),
    "min": functools.partial(elementwise, "min"),
}


def _scatter(x: Value, rows: Value, updates: Value, reduction: str, width: int = 1) -> Value:
    """x is seen as rows of `width` elements, and each of `rows` is in range."""
    if updates.size == 0:
        return x
    matrix = reshape(x, [x.size // width, width])
    rows, updates = flatten(rows), reshape(updates, [rows.size, width])
    if reduction == "none":
        result = record("scatter_assign", matrix, updates, rows).view(x.dtype)
    elif x.dtype == BOOL and reduction != "mean":
        as_numbers = "max" if reduction == "add" else reduction
        result = _scatter(cast(matrix, UINT8), rows, cast(updates, UINT8), as_numbers, width)
    elif reduction == "add":
        result = record("scatter_add", matrix, updates, rows)
    elif reduction == "mean":
        result = _scatter_mean(matrix, rows, updates)
    else:
        result = _scatter_combined(matrix, rows, updates, _COMBINERS[reduction])
    return reshape(cast(result, x.dtype), x.shape)


def _scatter_mean(x: Value, rows: Value, updates: Value) -> Value:
    if x.dtype == BOOL:
        raise ValueError("bools have no mean")
    wide = FLOAT64 if x.dtype in FLOATS else UINT64 if x.dtype == UINT64 else INT64
    ones = [x.recorder.fill([part.shape[0], 1], 1, wide) for part in (x, updates)]
    counts = record("scatter_add", *ones, rows)

    # Dividing each term first keeps the sum from overflowing.
    def total(share: Callable[[Value, Value], Value]) -> Value:
        added = share(cast(updates, wide), take(counts, rows, 0))
        return record("scatter_add", share(cast(x, wide), counts), added, rows)

    if wide == FLOAT64:
        return total(operator.truediv)
    return total(operator.floordiv) + total(operator.mod) // counts


def _scatter_combined(
    x: Value, rows: Value, updates: Value, combine: Callable[[Value, Value], Value]
) -> Value:
    """Sorts the updates by row, and combines each run. The last of a run holds it all, and wins."""
    if x.dtype in HALVES:
        x, updates = cast(x, FLOAT32), cast(updates, FLOAT32)
    order = record("argsort", rows, 0, True)
    rows, updates = take(rows, order, 0), take(updates, order, 0)
    count, distance = rows.size, 1
    while distance < count:
        earlier, later = crop(updates, 0, 0, count - distance), crop(updates, 0, distance, count)
        in_run = crop(rows, 0, 0, count - distance).equals(crop(rows, 0, distance, count))
        combined = where(along(in_run, 0, 2), combine(earlier, later), later)
        updates = concat([crop(updates, 0, 0, distance), combined], 0)
        distance *= 2
    return record("scatter_assign", x, combine(take(x, rows, 0), updates), rows)


def _reduction(op: Call) -> str:
    return op.choice("reduction", ["none", "add", "mean", *_COMBINERS], default="none")


def _flat_positions(x: Value, positions: Value, axis: int) -> Value:
    """Of the elements of x that have `positions` along one axis, and their own along the others."""
    flat = positions.like(0)
    for other, extent in enumerate(x.shape):
        own = along(x.recorder.arange(positions.shape[other]), other, x.rank)
        flat = flat * extent + (positions if other == axis else own)
    return flat


def _scatter_elements(op: Call, x: Value, indices: Value, updates: Value) -> Value:
    axis = axis_of(op["axis"], x.rank)
    check_element_indices(x, indices, axis)
    check_shape("updates", updates, indices.shape)
    positions = _flat_positions(x, checked_positions(indices, x.shape[axis]), axis)
    return _scatter(x, positions, updates, _reduction(op))


def _scatter_nd(op: Call, x: Value, indices: Value, updates: Value) -> Value:
    check_rank("indices", indices, 1)
    *listed, depth = indices.shape
    check_rank("data", x, depth)
    check_shape("updates", updates, [*listed, *x.shape[depth:]])
    rows = op.recorder.fill(listed, 0, INT64)
    for axis, extent in enumerate(x.shape[:depth]):
        rows = rows * extent + checked_positions(pick(indices, len(listed), axis), extent)
    return _scatter(x, rows, updates, _reduction(op), width=math.prod(x.shape[depth:]))


def _tensor_scatter(op: Call, cache: Value, update: Value, starts: Value | None = None) -> Value:
    axis = axis_of(op["axis"], cache.rank)
    check_rank("update", update, cache.rank, cache.rank)
    room, length = cache.shape[axis], update.shape[axis]
    if axis == 0 or length > room or update.shape != replaced(cache.shape, axis, length):
        raise ValueError(f"cannot write {list(update.shape)} in {list(cache.shape)} on axis {axis}")
    starts = starts or op.recorder.fill(cache.shape[:1], 0, INT64)
    check_shape("write_indices", starts, cache.shape[:1])
    if op.choice("mode", ["linear", "circular"]) == "linear":
        starts = checked_lengths(starts, room - length)

    outer = update.shape[:axis]
    positions = (along(starts, 0, axis + 1) + op.recorder.arange(length)) % room
    rows = reshape(op.recorder.arange(math.prod(outer)) * room, [*outer, 1]) + positions
    return _scatter(cache, rows, update, "none", width=math.prod(cache.shape[axis + 1 :]))


def _max_unpool(op: Call, x: Value, indices: Value, given_shape: Value | None = None) -> Value:
    check_rank("X", x, 3)
    check_shape("I", indices, x.shape)
    windows = stated_windows(op, x.shape[2:], op["kernel_shape"])
    extents = [(w.extent - 1) * w.stride + w.size - w.before - w.after for w in windows]
    shape = [*x.shape[:2], *extents] if given_shape is None else given_shape.ints()
    zeros = op.recorder.fill(shape, 0, x.dtype)
    return _scatter(zeros, checked_lengths(indices, zeros.size - 1), x, "none")


def _col2im(op: Call, x: Value, image_shape: Value, block_shape: Value) -> Value:
    check_rank("input", x, 3, 3)
    windows = stated_windows(op, image_shape.ints(), block_shape.ints())
    cells, counts = math.prod(block_shape.ints()), [max(axis.count, 0) for axis in windows]
    batch, channels = x.shape[0], x.shape[1] // cells
    check_shape("input", x, [batch, channels * cells, math.prod(counts)])
    y = reshape(x, [batch, channels, *block_shape.ints(), *counts])
    # Each step adds up the cells and the windows of the last axis that still has both.
    for done, axis in enumerate(reversed(windows)):
        last = y.rank - 1 - done
        y = move_axis(y, 1 + len(windows) - done, last)
        shape = (*y.shape[: last - 1], axis.before + axis.extent + axis.after, *y.shape[last + 1 :])
        positions = flatten(axis.positions(op.recorder) + axis.before)
        updates = reshape(y, replaced(shape, last - 1, positions.size))
        y = record("scatter_add", op.recorder.fill(shape, 0, x.dtype), updates, positions, last - 1)
        y = crop(y, last - 1, axis.before, axis.before + axis.extent)
    return y


CONVERTERS: dict[str, Converter] = {
    "Col2Im": _col2im,
    "MaxUnpool": _max_unpool,
    "ScatterElements": _scatter_elements,
    "ScatterND": _scatter_nd,
    "TensorScatter": _tensor_scatter,
}
