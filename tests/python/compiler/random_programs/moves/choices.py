"""Choices of ops, axes and operands that several families of moves make."""

import math

from compiler.random_programs import shapes
from compiler.random_programs.draft import require
from support.dtypes import ALL, FLOATS

_ARITHMETIC = (
    *("add", "elementwise_add", "subtract", "subtract", "multiply", "elementwise_mul"),
    *("max", "min", "divide"),
)
_DIVISIONS = ("floor_divide", "mod", "remainder", "pow")
_BITWISE = ("bitwise_and", "bitwise_or", "bitwise_xor")
_SHIFTS = ("left_shift", "right_shift", "logical_right_shift")
BINARY = {
    "float": (*_ARITHMETIC * 4, *_DIVISIONS, "atan2"),
    "int": (*_ARITHMETIC * 2, *_DIVISIONS, *_BITWISE, *_SHIFTS),
    "bool": ("logical_and", "logical_or", "logical_xor", "equal", "multiply", *_BITWISE),
}


def random_dtype(rng):
    return "float32" if rng.random() < 0.5 else rng.choice(ALL)


def choose_op(draft, table, x):
    dtype = x.dtype
    kind = "float" if dtype in FLOATS else "bool" if dtype == "bool" else "int"
    return draft.rng.choice(table[kind])


def some_axes(draft, x):
    rank = len(x.shape)
    require(rank > 0)
    if draft.chance(0.3):
        return [rank - 1]
    return sorted(draft.rng.sample(range(rank), min(rank, draft.rng.choice([1, 1, 1, 2, 2, 3]))))


def some_slice(draft, x):
    axes = some_axes(draft, x)
    starts, ends, strides = [], [], []
    for axis in axes:
        extent = x.shape[axis]
        first = draft.rng.randint(0, extent // 3)
        last = extent - 1 - draft.rng.randint(0, extent // 3)
        stride = draft.rng.choice([1, 1, 1, 2, 3, -1, -2])
        starts.append(first if stride > 0 else last)
        ends.append(last + 1 if stride > 0 else first - 1 - extent)
        strides.append(stride)
    return axes, starts, ends, strides


def partner(draft, x):
    """A value of x's dtype that broadcasts with it: an earlier one, a constant or a new input."""
    if draft.chance(0.5):
        return existing(draft, x, same_shape=False)
    shape = list(x.shape)
    if draft.chance(0.5):
        shape = [1 if draft.chance(0.4) else n for n in shape[draft.rng.randint(0, len(shape)) :]]
    if shape and draft.chance(0.2):
        value = draft.rng.choice([1, 2, 3, 0.1, -1.5])
        return draft.add("fill_constant", shape, value, dtype=x.dtype)
    return draft.add_input(x.dtype, shape)


def existing(draft, x, same_shape):
    shape = list(x.shape)

    def fits(other):
        if same_shape:
            return other == shape
        pairs = list(zip(reversed(shape), reversed(other), strict=False))
        widest = math.prod(shape) * math.prod(other) // math.prod(min(pair) for pair in pairs)
        return widest <= draft.max_elements and all(a == b or 1 in (a, b) for a, b in pairs)

    candidates = [name for name in draft.names() if name != x and fits(list(name.shape))]
    if not candidates:
        return draft.add_input(x.dtype, shape)
    y = draft.rng.choice(candidates)
    return y if y.dtype == x.dtype else draft.add("cast", y, x.dtype)


def combine(draft, x, y):
    operands = (x, y) if draft.chance(0.6) else (y, x)
    op = choose_op(draft, BINARY, x)
    require(op != "pow" or x.dtype in FLOATS or math.prod(x.shape) * math.prod(y.shape) < 10**6)
    return draft.add(op, *operands)


def as_float(draft, x, dtypes=FLOATS):
    if x.dtype in dtypes:
        return x
    return draft.add("cast", x, "float32" if draft.chance(0.6) else draft.rng.choice(dtypes))


def with_rank(draft, x, rank):
    if len(x.shape) == rank:
        return x
    shape = shapes.factored(draft.rng, math.prod(x.shape), rank)
    return draft.add("reshape", x, shape)


def operand(draft, dtype, shape):
    """A value of this type: an earlier one, an input, or something that can fuse into its user."""
    shape = list(shape)
    earlier = [
        y for y in draft.names() if y.dtype == dtype and math.prod(y.shape) == math.prod(shape)
    ]
    if earlier and shape and draft.chance(0.4):
        y = draft.rng.choice(earlier)
        return y if list(y.shape) == shape else draft.add("reshape", y, shape)
    kind = draft.rng.choice(["input"] * 4 + ["transpose", "cast", "broadcast", "slice"])
    if kind == "input" or not shape:
        return draft.add_input(dtype, shape)
    if kind == "cast":
        return draft.add("cast", draft.add_input(draft.rng.choice(FLOATS), shape), dtype)
    axes = list(range(len(shape)))
    if kind == "transpose":
        order = draft.rng.sample(axes, len(axes))
        source = draft.add_input(dtype, [shape[order.index(axis)] for axis in axes])
        return draft.add("transpose", source, order)
    axis = draft.rng.choice(axes)
    length = 1 if kind == "broadcast" else 2 * shape[axis] + 1
    source = draft.add_input(dtype, [*shape[:axis], length, *shape[axis + 1 :]])
    if kind == "broadcast":
        return draft.add("broadcast_to", source, shape, axes)
    stride = draft.rng.choice([1, 2])
    return draft.add("slice", source, [axis], [1], [1 + stride * shape[axis]], strides=[stride])
