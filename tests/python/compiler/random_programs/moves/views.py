"""Moves that rearrange, join and split."""

import math

from compiler.random_programs import shapes
from compiler.random_programs.draft import require
from compiler.random_programs.moves.choices import (
    combine,
    existing,
    some_axes,
    some_slice,
)
from compiler.random_programs.moves.elementwise import unary


def reshape(draft, x):
    return draft.add("reshape", x, shapes.regrouped(draft.rng, list(x.shape)))


def transpose(draft, x):
    rank = len(x.shape)
    order = draft.rng.sample(range(rank), rank)
    require(order != sorted(order))
    return draft.add("transpose", x, order)


def reverse(draft, x):
    return draft.add(draft.rng.choice(["reverse", "flip"]), x, some_axes(draft, x))


def strided_slice(draft, x):
    axes, starts, ends, strides = some_slice(draft, x)
    return draft.add("slice", x, axes, starts, ends, strides=strides)


def broadcast(draft, x):
    shape = list(x.shape)
    require(0 < len(shape) < 6)
    shape = [shapes.extent(draft.rng) if n == 1 and draft.chance(0.5) else n for n in shape]
    added = draft.rng.randint(0, len(shape))
    shape.insert(added, shapes.extent(draft.rng))
    require(math.prod(shape) <= max(10_000, min(4 * math.prod(x.shape), draft.max_elements)))
    return draft.add("broadcast_to", x, shape, [i for i in range(len(shape)) if i != added])


def change_unit_axes(draft, x):
    shape = list(x.shape)
    if 1 in shape and draft.chance(0.7):
        return draft.add("squeeze", x, [shape.index(1)])
    return draft.add("expand_dims", x, [draft.rng.randint(0, len(shape))])


def read_two_ways(draft, x):
    """Combine a value with a rearrangement of itself, so that its readers disagree."""
    moved = draft.rng.choice([transpose, reverse])(draft, x)
    if moved.shape != x.shape:
        moved = draft.add("reshape", moved, list(x.shape))
    return combine(draft, x, moved)


def view_chain(draft, x):
    """Nest divisions, remainders and offsets in one index, for the simplifier to work on."""
    views = [reshape, reshape, reshape, transpose, reverse, strided_slice, strided_slice, repeat]
    for _ in range(draft.rng.randint(2, 7)):
        with draft.attempt():
            x = draft.rng.choice(views)(draft, x)
    return x


def concat(draft, x):
    axis = draft.rng.choice(some_axes(draft, x))
    pieces = [x]
    for _ in range(draft.rng.choice([1, 1, 1, 2, 3, 10])):
        if draft.chance(0.5):
            piece = existing(draft, x, same_shape=True)
        else:
            shape = list(x.shape)
            shape[axis] = shapes.extent(draft.rng)
            piece = draft.add_input(x.dtype, shape)
        pieces.append(unary(draft, piece) if draft.chance(0.3) else piece)
    draft.rng.shuffle(pieces)
    draft.require_room([sum(math.prod(piece.shape) for piece in pieces)])
    return draft.add("concat", pieces, axis)


def slice_assign(draft, x):
    axes, starts, ends, strides = some_slice(draft, x)
    part = draft.add("slice", x, axes, starts, ends, strides=strides)
    assign = combine(draft, part, existing(draft, part, same_shape=True))
    return draft.add("slice_assign", x, assign, axes, starts, ends, strides)


def pad(draft, x):
    axes = some_axes(draft, x)
    sides = range(2 * len(x.shape))
    paddings = [draft.rng.choice([0, 1, 1, 2, 17]) if side // 2 in axes else 0 for side in sides]
    widths = zip(x.shape, paddings[::2], paddings[1::2], strict=True)
    draft.require_room([sum(each) for each in widths])
    return draft.add("pad", x, paddings, draft.rng.choice([0, 1, 3]))


def repeat(draft, x):
    return draft.add("repeat", x, draft.rng.choice([2, 3, 4, 7]), some_axes(draft, x)[-1])


def split(draft, x):
    axis = draft.rng.choice(some_axes(draft, x))
    length = x.shape[axis]
    require(length >= 2)
    count = draft.rng.choice([2, 3, 4])
    sections = [count] if length % count == 0 else [draft.rng.randint(1, length - 1), -1]
    parts = draft.add("split", x, sections, axis)
    if draft.chance(0.4):
        return draft.add("concat", [unary(draft, parts[-1]), *parts[:-1]], axis)
    return combine(draft, *parts[:2]) if parts[0].shape == parts[1].shape else parts


def through_nothing(draft, x):
    """Cut an empty part out of a value, and let it meet the value again."""
    axis = draft.rng.choice(some_axes(draft, x))
    start = draft.rng.randint(0, x.shape[axis])
    empty = draft.add("slice", x, [axis], [start], [start])
    if draft.chance(0.5):
        empty = draft.add("max" if x.dtype != "bool" else "logical_or", empty, empty)
    kind = draft.rng.choice(["concat", "slice_assign", "pad", "reduce"])
    if kind == "concat":
        return draft.add("concat", draft.rng.sample([x, empty, x, empty], 3), axis)
    if kind == "slice_assign":
        return draft.add("slice_assign", x, empty, [axis], [start], [start])
    if kind == "pad":
        widths = [int(side == 2 * axis) for side in range(2 * len(x.shape))]
        return combine(draft, x, draft.add("pad", empty, widths, 2))
    op = "reduce_all" if x.dtype == "bool" else "reduce_sum"
    return combine(draft, x, draft.add(op, empty, [axis], True))


WEIGHTS = {
    through_nothing: 1,
    reshape: 5,
    transpose: 8,
    reverse: 2,
    strided_slice: 4,
    broadcast: 4,
    change_unit_axes: 2,
    read_two_ways: 4,
    view_chain: 8,
    concat: 6,
    split: 3,
    slice_assign: 3,
    pad: 4,
    repeat: 2,
}
