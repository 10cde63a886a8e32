"""NumPy's functions that move, pick and reduce elements, on Values."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from cinn.onnx._dtypes import BOOL, INT64, INTEGERS, as_stored, extremes
from cinn.onnx._values import Operand, Shape, Value, is_foldable, record


def axis_of(axis: int, rank: int) -> int:
    """Counted from the front."""
    if not -rank <= axis < rank:
        raise ValueError(f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def axes_of(axes: Iterable[int], rank: int) -> list[int]:
    found = [axis_of(axis, rank) for axis in axes]
    if len(set(found)) < len(found):
        raise ValueError(f"the axes {found} name one twice")
    return found


def replaced(shape: Shape, axis: int, *extents: int) -> Shape:
    """The shape with these extents in place of one."""
    return (*shape[:axis], *extents, *shape[axis + 1 :])


def reshape(x: Value, shape: Sequence[int]) -> Value:
    """Every extent is given, and 0 means 0."""
    if tuple(shape) == x.shape:
        return x
    if math.prod(shape) != x.size or any(extent < 0 for extent in shape):
        raise ValueError(f"cannot reshape {list(x.shape)} to {list(shape)}")
    if x.size == 0:
        return x.recorder.fill(shape, 0, x.dtype)
    if is_foldable([x]):
        return x.like(x.known().reshape(shape))
    return record("reshape", x, shape).view(x.dtype)


def flatten(x: Value) -> Value:
    return reshape(x, [x.size])


def along(x: Value, axis: int, rank: int) -> Value:
    """The elements of x, to be broadcast along one axis of a tensor of that rank."""
    return reshape(x, replaced((1,) * rank, axis, x.size))


def unsqueeze(x: Value, axis: int) -> Value:
    axis = axis_of(axis, x.rank + 1)
    return reshape(x, [*x.shape[:axis], 1, *x.shape[axis:]])


def transpose(x: Value, order: Iterable[int]) -> Value:
    order = axes_of(order, x.rank)
    if order == list(range(x.rank)):
        return x
    if is_foldable([x]):
        return x.like(x.known().transpose(order))
    return record("transpose", x, order).view(x.dtype)


def move_axis(x: Value, source: int, destination: int) -> Value:
    order = list(range(x.rank))
    order.insert(axis_of(destination, x.rank), order.pop(axis_of(source, x.rank)))
    return transpose(x, order)


def broadcast_to(x: Value, shape: Sequence[int]) -> Value:
    if tuple(shape) == x.shape:
        return x
    if np.broadcast_shapes(x.shape, tuple(shape)) != tuple(shape):
        raise ValueError(f"cannot broadcast {list(x.shape)} to {list(shape)}")
    if is_foldable([x], shape):
        return x.like(np.broadcast_to(x.known(), shape))
    axes = list(range(len(shape) - x.rank, len(shape)))
    return record("broadcast_to", x, shape, axes).view(x.dtype)


def crop(x: Value, axis: int, start: int, stop: int, step: int = 1) -> Value:
    """The positions in range(start, stop, step), which must all exist."""
    positions = range(start, stop, step)
    if positions == range(x.shape[axis]):
        return x
    if not positions:
        return x.recorder.fill(replaced(x.shape, axis, 0), 0, x.dtype)
    if is_foldable([x]):
        return x.like(x.known().take(positions, axis))
    end = stop if stop >= 0 else -x.shape[axis] - 1
    return record("slice", x, [axis], [start], [end], strides=[step]).view(x.dtype)


def pick(x: Value, axis: int, position: int) -> Value:
    """One slice, without its axis."""
    extent = x.shape[axis]
    if not -extent <= position < extent:
        raise IndexError(f"index {position} is out of range for an axis of extent {extent}")
    position %= extent
    return reshape(crop(x, axis, position, position + 1), replaced(x.shape, axis))


def flip(x: Value, axis: int) -> Value:
    return crop(x, axis, x.shape[axis] - 1, -1, -1)


def split(x: Value, axis: int, sizes: Sequence[int]) -> list[Value]:
    if sum(sizes) != x.shape[axis] or any(size < 0 for size in sizes):
        raise ValueError(f"cannot split an axis of extent {x.shape[axis]} into {list(sizes)}")
    parts, start = [], 0
    for size in sizes:
        parts.append(crop(x, axis, start, start + size))
        start += size
    return parts


def concat(parts: Sequence[Value], axis: int) -> Value:
    first = parts[0]
    axis = axis_of(axis, first.rank)
    if len(parts) == 1:
        return first
    if is_foldable(parts, [sum(part.size for part in parts)]):
        return first.like(np.concatenate([part.known() for part in parts], axis))
    return record("concat", list(parts), axis).view(first.dtype)


def stack(parts: Sequence[Value], axis: int) -> Value:
    return concat([unsqueeze(part, axis) for part in parts], axis)


def pad(x: Value, widths: Sequence[tuple[int, int]], filler: Operand = 0) -> Value:
    """`widths` has a pair for each of the last axes. A negative width takes elements away."""
    widths = [(0, 0)] * (x.rank - len(widths)) + list(widths)
    added = [(max(before, 0), max(after, 0)) for before, after in widths]
    element = reshape(x.like(filler), [])
    if element.array is None:
        for axis, counts in enumerate(added):
            front, back = (broadcast_to(element, replaced(x.shape, axis, n)) for n in counts)
            x = concat([part for part in (front, x, back) if part is x or part.size], axis)
    elif any(map(any, added)):
        x = record("pad", x, added, as_stored(element.array).item()).view(x.dtype)
    for axis, (before, after) in enumerate(widths):
        start, stop = max(-before, 0), x.shape[axis] - max(-after, 0)
        if start > stop:
            raise ValueError(f"the pads {before} and {after} take more than all of axis {axis}")
        x = crop(x, axis, start, stop)
    return x


def take(x: Value, indices: Value | Any, axis: int) -> Value:
    """As `np.take`. An index that is out of range raises IndexError, now or when it is met."""
    if not isinstance(indices, Value):
        indices = x.recorder.constant(indices, INT64)
    shape = replaced(x.shape, axis, *indices.shape)
    if indices.size == 1 and indices.array is not None:
        return reshape(pick(x, axis, indices.item()), shape)
    if is_foldable([x, indices], shape):
        return x.like(x.known().take(indices.known(), axis))
    return reshape(record("gather", x, flatten(indices), axis).view(x.dtype), shape)


def take_along(x: Value, indices: Value, axis: int) -> Value:
    """As `np.take_along_axis`."""
    return record("gather", x, indices, axis).view(x.dtype)


def checked_positions(indices: Value, extent: int) -> Value:
    """The indices as int64 counted from the front, with `take`'s check."""
    return take(indices.recorder.arange(extent), indices, 0)


def where(condition: Value, x: Operand, y: Operand) -> Value:
    """One of `x` and `y` may be a number."""
    typed = x if isinstance(x, Value) else y
    assert isinstance(typed, Value)
    operands = [condition, typed.like(x), typed.like(y)]
    shape = np.broadcast_shapes(*(operand.shape for operand in operands))
    if is_foldable(operands, shape):
        return typed.like(np.where(*(operand.known() for operand in operands)))
    return record("select", *(broadcast_to(part, shape) for part in operands)).view(typed.dtype)


_REDUCTION_FOLDS: dict[str, Callable[..., Any]] = {
    "sum": np.sum,
    "prod": np.prod,
    "max": np.max,
    "min": np.min,
}


def reduce(kind: str, x: Value, axes: Iterable[int], keep: bool = True) -> Value:
    """`kind` is "sum", "mean", "prod", "max" or "min". No axes means none."""
    axes = axes_of(axes, x.rank)
    shape = [1 if i in axes else n for i, n in enumerate(x.shape) if keep or i not in axes]
    if not axes:
        return x
    if kind in ("max", "min") and x.size == 0:
        lowest, highest = extremes(x.dtype)
        return x.recorder.fill(shape, lowest if kind == "max" else highest, x.dtype)
    if x.dtype == BOOL:
        kind = "any" if kind == "max" else "all"
    elif x.dtype in INTEGERS and is_foldable([x], shape):
        result = _REDUCTION_FOLDS[kind](x.known(), tuple(axes), keepdims=keep)
        return x.like(np.asarray(result).astype(x.dtype))
    return reshape(record(f"reduce_{kind}", x, axes, True), shape)


def running(combine: Callable[[Value, Value], Value], x: Value, axis: int) -> Value:
    """The result of an associative `combine` over each prefix, in log2(extent) steps."""
    extent, distance = x.shape[axis], 1
    while distance < extent:
        combined = combine(crop(x, axis, 0, extent - distance), crop(x, axis, distance, extent))
        x = concat([crop(x, axis, 0, distance), combined], axis)
        distance *= 2
    return x
