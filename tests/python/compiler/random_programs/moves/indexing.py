"""Moves that read or write at positions that are data."""

import math

from compiler.random_programs import shapes
from compiler.random_programs.draft import require
from compiler.random_programs.moves.choices import (
    operand,
    random_dtype,
    some_axes,
)
from compiler.random_programs.moves.reductions import normalise
from support.dtypes import INTS


def gather(draft, x):
    axis = draft.rng.choice(some_axes(draft, x))
    shape = [1 if draft.chance(0.2) else n for n in list(x.shape)]
    length, shape[axis] = x.shape[axis], shapes.extent(draft.rng)
    require(math.prod(x.shape) // length * shape[axis] <= draft.max_elements)
    index = draft.add_indices(shape if draft.chance(0.4) else [shape[axis]], -length, length - 1)
    return draft.add("gather", x, index, axis)


def gather_by_own_values(draft, x):
    """Compute the indices from the table, so that they come from the same kernel."""
    axis = draft.rng.choice(some_axes(draft, x))
    source = normalise(draft, x) if draft.chance(0.5) else x
    require(source.shape == x.shape)
    length = draft.add("fill_constant", [1], x.shape[axis], dtype="int32")
    index = draft.add("mod", draft.add("cast", source, "int32"), length)
    return draft.add("gather", x, index, axis)


def gather_rows(draft, x):
    shape = list(x.shape)
    require(len(shape) > 0 and math.prod(shape[1:]) <= 4096)
    count = shapes.extent(draft.rng)
    draft.require_room([count, *shape[1:]])
    if len(shape) == 2 and draft.chance(0.5):
        ids = draft.add_indices([count, 1], 0, shape[0] - 1)
        return draft.add("lookup_table", x, ids, draft.rng.choice([-1, 0]))
    depth = draft.rng.randint(1, len(shape))
    shortest = min(shape[:depth])
    return draft.add("gather_nd", x, draft.add_indices([count, depth], -shortest, shortest - 1))


def scatter(draft, x):
    axis = draft.rng.choice(some_axes(draft, x))
    count = 300 if draft.chance(0.1) else shapes.extent(draft.rng)
    index = draft.add_indices([count], -x.shape[axis], x.shape[axis] - 1)
    shape = [*x.shape[:axis], count, *x.shape[axis + 1 :]]
    draft.require_room(shape)
    if draft.chance(0.3):
        updates = draft.add("gather", x, draft.add("reverse", index, [0]), axis)
    else:
        updates = operand(draft, x.dtype, shape)
    op = "scatter_assign" if x.dtype == "bool" or draft.chance(0.5) else "scatter_add"
    return draft.add(op, x, updates, index, axis)


def one_hot(draft, x):
    depth = shapes.extent(draft.rng)
    require(x.shape)
    draft.require_room([*x.shape, depth])
    dtype, axis = random_dtype(draft.rng), draft.rng.randint(0, len(x.shape))
    on, off = (draft.add_input(dtype, [1]) for _ in range(2))
    indices = x if x.dtype in INTS else draft.add("cast", x, "int32")
    return draft.add("one_hot", indices, on, off, depth, axis, dtype)


WEIGHTS = {gather: 4, gather_by_own_values: 2, gather_rows: 3, scatter: 4, one_hot: 1}
