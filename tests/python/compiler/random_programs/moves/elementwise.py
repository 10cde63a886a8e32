"""Moves that compute each element on its own."""

import math

import numpy as np

from compiler.random_programs.draft import require
from compiler.random_programs.moves.choices import (
    BINARY,
    as_float,
    choose_op,
    combine,
    existing,
    partner,
    random_dtype,
)
from compiler.random_programs.rounding import FUNCTIONS
from support.dtypes import FLOATS, INTS

_NUMBERS = ("negative", "abs", "relu", "relu6", "sign", "floor", "ceil", "trunc", "round")
_UNARY = {
    "float": (*_NUMBERS * 2, *FUNCTIONS, "exp", "tanh", "sqrt", "reciprocal", "gelu", "softplus"),
    "int": ("negative", "abs", "bitwise_not", "identity", "clz", "popc", *_NUMBERS),
    "bool": ("logical_not", "bitwise_not", "identity"),
}
_SLOW_REFERENCES = ("erf", "gelu", "silu", "clz", "popc")
_COMPARISONS = (
    *("less_than", "less_equal", "greater_than", "greater_equal", "equal", "not_equal"),
    *("logical_and", "logical_or", "logical_xor"),
)
_SCALES = (0.5, 1.0, 3.0, 12.7)


def unary(draft, x):
    op = choose_op(draft, _UNARY, x)
    require(op not in _SLOW_REFERENCES or math.prod(x.shape) <= 10_000)
    return draft.add(op, x)


def binary(draft, x):
    return combine(draft, x, partner(draft, x))


def binary_at_axis(draft, x):
    shape = list(x.shape)
    require(len(shape) >= 2)
    start = draft.rng.randrange(len(shape))
    y = draft.add_input(x.dtype, shape[start : draft.rng.randint(start + 1, len(shape))])
    return draft.add(choose_op(draft, BINARY, x), x, y, axis=start)


def cast(draft, x):
    return draft.add("cast", x, random_dtype(draft.rng))


def bitcast(draft, x):
    width = np.dtype(x.dtype).itemsize
    widths = {*range(1, width + 1), width * x.shape[-1] if len(x.shape) > 1 else width}
    require(x.dtype != "bool" and x.shape)
    dtypes = [dtype for dtype in INTS + FLOATS if np.dtype(dtype).itemsize in widths]
    return draft.add("bitcast_convert", x, draft.rng.choice(dtypes))


def select(draft, x):
    if x.dtype in FLOATS and draft.chance(0.1):
        condition = draft.add("isclose", x, partner(draft, x), 0.25, 0.5, draft.chance(0.5))
    elif x.dtype != "bool" and draft.chance(0.2):
        condition = draft.add(draft.rng.choice(["is_nan", "is_inf", "is_finite", "logical_not"]), x)
    else:
        condition = draft.add(draft.rng.choice(_COMPARISONS), x, partner(draft, x))
    require(condition.shape == x.shape)
    branches = draft.rng.sample([x, existing(draft, x, same_shape=True)], 2)
    return draft.add("select", condition, *branches)


def with_attributes(draft, x):
    require(x.dtype != "bool")
    choose = draft.rng.choice
    op = choose(["scale", "scale", "clip", "dropout_infer", "softplus"])
    if op == "scale":
        return draft.add(op, x, choose([1, 2, -1.5, 0.1]), choose([0, 1, 0.3]), draft.chance(0.5))
    if op == "clip":
        return draft.add(op, x, *choose([(-1, 2.5), (None, 3), (0, None)]))
    attributes = choose([(0.25,), (0.3, "upscale_in_train")] if op == "dropout_infer" else [(2, 5)])
    return draft.add(op, as_float(draft, x), *attributes)


def of_several(draft, x):
    require(x.dtype != "bool")
    others = [existing(draft, x, same_shape=True) for _ in range(draft.rng.randint(1, 3))]
    if draft.chance(0.6):
        return draft.add("sum", [x, *others])
    return draft.add("relu_grad", x, others[0])


def quantised(draft, x):
    choose = draft.rng.choice
    if x.dtype not in ("int8", "uint8"):
        x = draft.add("quantize", as_float(draft, x), choose(_SCALES), choose(["int8", "uint8"]))
    if draft.chance(0.7):
        scales = {key: choose(_SCALES) for key in ("scale_x", "scale_y", "scale_out")}
        x = draft.add(choose(["add", "subtract", "multiply"]), x, partner(draft, x), **scales)
    return draft.add("dequantize", x, choose(_SCALES), choose(FLOATS)) if draft.chance(0.6) else x


WEIGHTS = {
    unary: 14,
    binary: 16,
    binary_at_axis: 3,
    cast: 5,
    bitcast: 2,
    select: 4,
    with_attributes: 4,
    of_several: 2,
    quantised: 2,
}
