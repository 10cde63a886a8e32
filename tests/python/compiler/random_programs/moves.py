"""The ways in which a program grows. Each move takes a value and returns a new one."""

import math

from compiler.random_programs import shapes
from compiler.random_programs.bounds import APPROXIMATE
from compiler.random_programs.draft import MAX_ELEMENTS, require
from support.dtypes import ALL, FLOATS

_ARITHMETIC = ("add", "add", "subtract", "subtract", "multiply", "multiply", "max", "min", "divide")
_BITWISE = ("bitwise_and", "bitwise_or", "bitwise_xor")
_UNARY = {
    "float": ("negative", "abs", "relu", "relu6", "floor", "round", "sqrt", *APPROXIMATE),
    "int": ("negative", "abs", "relu", "sign", "bitwise_not", "identity"),
    "bool": ("logical_not", "identity"),
}
_BINARY = {
    "float": _ARITHMETIC,
    "int": (*_ARITHMETIC, *_BITWISE, "floor_divide", "mod"),
    "bool": ("logical_and", "logical_or", "logical_xor", "equal", *_BITWISE),
}
_REDUCTIONS = {
    "float": ("reduce_sum", "reduce_sum", "reduce_sum", "reduce_max", "reduce_min"),
    "int": ("reduce_sum", "reduce_sum", "reduce_prod", "reduce_max", "reduce_min"),
    "bool": ("reduce_all", "reduce_any"),
}
_COMPARISONS = ("less_than", "less_equal", "greater_than", "greater_equal", "not_equal")


def random_dtype(rng):
    return "float32" if rng.random() < 0.5 else rng.choice(ALL)


def unary(draft, x):
    return draft.add(_choose_op(draft, _UNARY, x), x)


def binary(draft, x):
    return _combine(draft, x, _partner(draft, x))


def binary_at_axis(draft, x):
    shape = draft.shape(x)
    require(len(shape) >= 2)
    start = draft.rng.randrange(len(shape))
    y = draft.add_input(draft.dtype(x), shape[start : draft.rng.randint(start + 1, len(shape))])
    return draft.add(_choose_op(draft, _BINARY, x), x, y, start)


def cast(draft, x):
    return draft.add("cast", x, random_dtype(draft.rng))


def select(draft, x):
    condition = draft.add(draft.rng.choice(_COMPARISONS), x, _partner(draft, x))
    require(draft.shape(condition) == draft.shape(x))
    return draft.add("select", condition, x, _existing(draft, x, same_shape=True))


def reshape(draft, x):
    return draft.add("reshape", x, shapes.regrouped(draft.rng, draft.shape(x)))


def transpose(draft, x):
    rank = len(draft.shape(x))
    order = draft.rng.sample(range(rank), rank)
    require(order != sorted(order))
    return draft.add("transpose", x, order)


def reverse(draft, x):
    return draft.add("reverse", x, _some_axes(draft, x))


def strided_slice(draft, x):
    axes, starts, ends, strides = _some_slice(draft, x)
    return draft.add("slice", x, axes, starts, ends, strides=strides)


def broadcast(draft, x):
    shape = draft.shape(x)
    require(0 < len(shape) < 5)
    shape = [shapes.extent(draft.rng) if n == 1 and draft.chance(0.5) else n for n in shape]
    added = draft.rng.randint(0, len(shape))
    shape.insert(added, shapes.extent(draft.rng))
    require(math.prod(shape) <= max(20_000, min(4 * math.prod(draft.shape(x)), MAX_ELEMENTS)))
    return draft.add("broadcast_to", x, shape, [i for i in range(len(shape)) if i != added])


def change_unit_axes(draft, x):
    shape = draft.shape(x)
    if 1 in shape and draft.chance(0.7):
        return draft.add("squeeze", x, [shape.index(1)])
    return draft.add("expand_dims", x, [draft.rng.randint(0, len(shape))])


def reduction(draft, x):
    op = _choose_op(draft, _REDUCTIONS, x)
    return draft.add(op, x, _some_axes(draft, x), draft.chance(0.5))


def softmax(draft, x):
    require(draft.dtype(x) in FLOATS)
    return draft.add("softmax", x, _some_axes(draft, x))


def normalise(draft, x):
    """Feed reductions back into the value that they came from, as a layer norm does."""
    axes = _some_axes(draft, x)
    kept = [axis for axis in range(len(draft.shape(x))) if axis not in axes]
    for _ in range(draft.rng.randint(1, 2)):
        keepdim = not kept or draft.chance(0.6)
        source = unary(draft, x) if draft.chance(0.3) else x
        summary = draft.add(_choose_op(draft, _REDUCTIONS, x), source, axes, keepdim)
        if draft.chance(0.3):
            summary = unary(draft, summary)
        if not keepdim:
            summary = draft.add("broadcast_to", summary, draft.shape(x), kept)
        x = _combine(draft, x, summary)
    return x


def read_two_ways(draft, x):
    """Combine a value with a rearrangement of itself, so that its readers disagree."""
    moved = draft.rng.choice([transpose, reverse])(draft, x)
    if draft.shape(moved) != draft.shape(x):
        moved = draft.add("reshape", moved, draft.shape(x))
    return _combine(draft, x, moved)


def view_chain(draft, x):
    for _ in range(draft.rng.randint(2, 4)):
        x = draft.rng.choice([reshape, reshape, transpose, reverse, strided_slice])(draft, x)
    return x


def concat(draft, x):
    axis = draft.rng.choice(_some_axes(draft, x))
    pieces = [x]
    for _ in range(draft.rng.choice([1, 1, 1, 2, 3, 10])):
        if draft.chance(0.5):
            piece = _existing(draft, x, same_shape=True)
        else:
            shape = draft.shape(x)
            shape[axis] = shapes.extent(draft.rng)
            piece = draft.add_input(draft.dtype(x), shape)
        pieces.append(unary(draft, piece) if draft.chance(0.3) else piece)
    draft.rng.shuffle(pieces)
    return draft.add("concat", pieces, axis)


def slice_assign(draft, x):
    axes, starts, ends, strides = _some_slice(draft, x)
    part = draft.add("slice", x, axes, starts, ends, strides=strides)
    assign = _combine(draft, part, _existing(draft, part, same_shape=True))
    return draft.add("slice_assign", x, assign, axes, starts, ends, strides)


def pad(draft, x):
    axes = _some_axes(draft, x)
    sides = range(2 * len(draft.shape(x)))
    paddings = [draft.rng.choice([0, 1, 1, 2, 17]) if side // 2 in axes else 0 for side in sides]
    return draft.add("pad", x, paddings, draft.rng.choice([0, 1, 3]))


def repeat(draft, x):
    return draft.add("repeat", x, draft.rng.choice([2, 3, 4, 7]), _some_axes(draft, x)[-1])


def gather(draft, x):
    axis = draft.rng.choice(_some_axes(draft, x))
    shape = [1 if draft.chance(0.2) else n for n in draft.shape(x)]
    length, shape[axis] = draft.shape(x)[axis], shapes.extent(draft.rng)
    require(math.prod(draft.shape(x)) // length * shape[axis] <= MAX_ELEMENTS)
    index = draft.add_indices(shape if draft.chance(0.4) else [shape[axis]], -length, length - 1)
    return draft.add("gather", x, index, axis)


def gather_by_own_values(draft, x):
    """Compute the indices from the table, so that they come from the same kernel."""
    axis = draft.rng.choice(_some_axes(draft, x))
    source = normalise(draft, x) if draft.chance(0.5) else x
    length = draft.add("fill_constant", [1], draft.shape(x)[axis], dtype="int32")
    index = draft.add("mod", draft.add("cast", source, "int32"), length)
    return draft.add("gather", x, index, axis)


def gather_rows(draft, x):
    shape = draft.shape(x)
    require(len(shape) > 0 and math.prod(shape[1:]) <= 4096)
    count = shapes.extent(draft.rng)
    if len(shape) == 2 and draft.chance(0.5):
        ids = draft.add_indices([count, 1], 0, shape[0] - 1)
        return draft.add("lookup_table", x, ids, draft.rng.choice([-1, 0]))
    depth = draft.rng.randint(1, len(shape))
    shortest = min(shape[:depth])
    return draft.add("gather_nd", x, draft.add_indices([count, depth], -shortest, shortest - 1))


WEIGHTS = {
    unary: 10,
    binary: 16,
    binary_at_axis: 3,
    cast: 5,
    select: 4,
    reshape: 5,
    transpose: 8,
    reverse: 2,
    strided_slice: 4,
    broadcast: 4,
    change_unit_axes: 2,
    reduction: 8,
    softmax: 3,
    normalise: 7,
    read_two_ways: 4,
    view_chain: 4,
    concat: 6,
    slice_assign: 3,
    pad: 4,
    repeat: 2,
    gather: 4,
    gather_by_own_values: 2,
    gather_rows: 2,
}


def _choose_op(draft, table, x):
    dtype = draft.dtype(x)
    kind = "float" if dtype in FLOATS else "bool" if dtype == "bool" else "int"
    return draft.rng.choice(table[kind])


def _combine(draft, x, y):
    operands = (x, y) if draft.chance(0.6) else (y, x)
    return draft.add(_choose_op(draft, _BINARY, x), *operands)


def _some_axes(draft, x):
    rank = len(draft.shape(x))
    require(rank > 0)
    if draft.chance(0.3):
        return [rank - 1]
    return sorted(draft.rng.sample(range(rank), min(rank, draft.rng.choice([1, 1, 1, 2, 2, 3]))))


def _some_slice(draft, x):
    axes = _some_axes(draft, x)
    starts, ends, strides = [], [], []
    for axis in axes:
        extent = draft.shape(x)[axis]
        first = draft.rng.randint(0, extent // 3)
        last = extent - 1 - draft.rng.randint(0, extent // 3)
        stride = draft.rng.choice([1, 1, 1, 2, 3, -1, -2])
        starts.append(first if stride > 0 else last)
        ends.append(last + 1 if stride > 0 else first - 1 - extent)
        strides.append(stride)
    return axes, starts, ends, strides


def _partner(draft, x):
    """A value of x's dtype that broadcasts with it: an earlier one, a constant or a new input."""
    if draft.chance(0.5):
        return _existing(draft, x, same_shape=False)
    shape = draft.shape(x)
    if draft.chance(0.5):
        shape = [1 if draft.chance(0.4) else n for n in shape[draft.rng.randint(0, len(shape)) :]]
    if shape and draft.chance(0.2):
        value = draft.rng.choice([1, 2, 3, 0.1, -1.5])
        return draft.add("fill_constant", shape, value, dtype=draft.dtype(x))
    return draft.add_input(draft.dtype(x), shape)


def _existing(draft, x, same_shape):
    shape = draft.shape(x)

    def fits(other):
        if same_shape:
            return other == shape
        pairs = list(zip(reversed(shape), reversed(other), strict=False))
        widest = math.prod(shape) * math.prod(other) // math.prod(min(pair) for pair in pairs)
        return widest <= MAX_ELEMENTS and all(a == b or 1 in (a, b) for a, b in pairs)

    candidates = [name for name in draft.values if name != x and fits(draft.shape(name))]
    if not candidates:
        return draft.add_input(draft.dtype(x), shape)
    y = draft.rng.choice(candidates)
    return y if draft.dtype(y) == draft.dtype(x) else draft.add("cast", y, draft.dtype(x))
