"""Records Paddle's operators that move elements."""

import math
from collections.abc import Sequence
from typing import Any

from cinn.frontend import NetBuilder, Variable
from cinn.testing._operators.conventions import Ints, as_list, dtype_name, from_start, with_rank


def reshape(b: NetBuilder, x: Variable, *, shape: Ints = ()) -> Variable:
    return b.reshape(x, as_list(shape))


def transpose(
    b: NetBuilder, x: Variable, *, axis: Ints, data_format: str = "AnyLayout"
) -> Variable:
    return b.transpose(x, as_list(axis))


def squeeze(b: NetBuilder, x: Variable, *, axes: Ints = ()) -> Variable:
    shape = x.shape()
    named = {from_start("axes", axis, max(len(shape), 1)) for axis in as_list(axes)}
    # Paddle passes over a named dimension that is not 1.
    ones = [i for i, extent in enumerate(shape) if extent == 1 and (i in named or not named)]
    return with_rank(b, b.squeeze(x, ones), len(shape) - len(ones)) if ones else b.identity(x)


def unsqueeze(b: NetBuilder, x: Variable, *, axes: Ints = ()) -> Variable:
    # Each axis is a position in what the ones before it made.
    is_new = [False] * len(x.shape())
    for axis in as_list(axes):
        is_new.insert(from_start("axes", axis, len(is_new) + 1), True)
    return b.expand_dims(x, [i for i, new in enumerate(is_new) if new])


def flatten(b: NetBuilder, x: Variable, *, axis: int = 1) -> Variable:
    shape = x.shape()
    if not 0 <= axis <= len(shape):
        raise ValueError(f"attribute 'axis' must be from 0 to {len(shape)}, got {axis}")
    return b.reshape(x, [math.prod(shape[:axis]), math.prod(shape[axis:])])


def flatten_range(
    b: NetBuilder, x: Variable, *, start_axis: int = 1, stop_axis: int = 1
) -> Variable:
    shape = x.shape() or [1]
    start = from_start("start_axis", start_axis, len(shape))
    stop = from_start("stop_axis", stop_axis, len(shape)) + 1
    if start >= stop:
        raise ValueError(f"attribute 'start_axis', {start_axis}, is after 'stop_axis', {stop_axis}")
    return b.reshape(x, [*shape[:start], math.prod(shape[start:stop]), *shape[stop:]])


def expand(b: NetBuilder, x: Variable, *, shape: Ints = ()) -> Variable:
    extents = as_list(shape)
    return b.broadcast_to(x, extents, list(range(len(extents) - len(x.shape()), len(extents))))


def tile(b: NetBuilder, x: Variable, *, repeat_times: Ints = ()) -> Variable:
    shape, times = x.shape(), as_list(repeat_times)
    rank = max(len(shape), len(times))
    own_axes = [2 * axis + 1 for axis in range(rank - len(shape), rank)]
    times, shape = ([1] * (rank - len(listed)) + listed for listed in (times, shape))
    pairs = list(zip(times, shape, strict=True))
    copies = b.broadcast_to(x, [extent for pair in pairs for extent in pair], own_axes)
    return b.reshape(copies, [count * extent for count, extent in pairs])


def split(
    b: NetBuilder, x: Variable, *, num: int = 0, sections: Ints = (), axis: int = 0
) -> list[Variable]:
    sizes = as_list(sections)
    if not sizes:
        return b.split(x, [num], axis)
    # NetBuilder would read a single size as a number of parts, so an empty part follows it.
    return b.split(x, sizes if len(sizes) > 1 else [*sizes, 0], axis)[: len(sizes)]


def stack(b: NetBuilder, xs: Sequence[Variable], *, axis: int = 0) -> Variable:
    return b.concat([b.expand_dims(x, [axis]) for x in xs], axis)


def unstack(b: NetBuilder, x: Variable, *, axis: int = 0, num: int = 0) -> list[Variable]:
    extent = x.shape()[from_start("axis", axis, len(x.shape()))]
    if num not in (0, extent):
        raise ValueError(f"attribute 'num' is {num}, but that axis of X has extent {extent}")
    return [squeeze(b, part, axes=[axis]) for part in b.split(x, [extent], axis)]


def strided_slice(
    b: NetBuilder,
    x: Variable,
    *,
    axes: Ints,
    starts: Ints = (),
    ends: Ints = (),
    strides: Ints = (),
    infer_flags: Ints = (),
    decrease_axis: Ints = (),
) -> Variable:
    dropped = as_list(decrease_axis)
    part = b.slice(x, as_list(axes), as_list(starts), as_list(ends), [], as_list(strides), dropped)
    return with_rank(b, part, len(x.shape()) - len(dropped))


def slice(
    b: NetBuilder,
    x: Variable,
    *,
    axes: Ints,
    starts: Ints = (),
    ends: Ints = (),
    infer_flags: Ints = (),
    decrease_axis: Ints = (),
) -> Variable:
    return strided_slice(b, x, axes=axes, starts=starts, ends=ends, decrease_axis=decrease_axis)


def gather(
    b: NetBuilder, x: Variable, index: Variable, *, axis: int = 0, overwrite: bool = True
) -> Variable:
    shape = index.shape()
    if len(shape) == 1:
        return b.gather(x, index, axis)
    if shape and shape[1:] != [1]:
        raise ValueError(f"input 'Index' must have shape [], [n] or [n, 1], got {shape}")
    slices = b.gather(x, b.reshape(index, [-1]), axis)
    return slices if shape else with_rank(b, b.squeeze(slices, [axis]), len(x.shape()) - 1)


def lookup_table(
    b: NetBuilder, table: Variable, ids: Variable, *, padding_idx: int = -1
) -> Variable:
    return b.lookup_table(table, b.expand_dims(ids, [-1]), padding_idx)


def one_hot(b: NetBuilder, x: Variable, *, depth: int = -1, dtype: Any = 5) -> Variable:
    return b.one_hot(x, b.constant(1), b.constant(0), depth, -1, dtype_name(dtype))
