"""Moves that reduce, normalise, scan and sort."""

from compiler.random_programs import shapes
from compiler.random_programs.draft import require
from compiler.random_programs.moves.choices import (
    as_float,
    choose_op,
    combine,
    existing,
    operand,
    some_axes,
    with_rank,
)
from compiler.random_programs.moves.elementwise import unary

_NUMBERS = ("reduce_sum", "reduce_sum", "reduce_sum", "reduce_prod", "reduce_max", "reduce_min")
_REDUCTIONS = {
    "float": (*_NUMBERS, "reduce_mean", "reduce_sum"),
    "int": _NUMBERS,
    "bool": ("reduce_all", "reduce_any"),
}


def reduction(draft, x):
    op = choose_op(draft, _REDUCTIONS, x)
    return draft.add(op, x, some_axes(draft, x), draft.chance(0.5))


def normalise(draft, x):
    """Feed reductions back into the value that they came from, as a layer norm does."""
    axes = some_axes(draft, x)
    kept = [axis for axis in range(len(x.shape)) if axis not in axes]
    for _ in range(draft.rng.randint(1, 2)):
        keepdim = not kept or draft.chance(0.6)
        source = unary(draft, x) if draft.chance(0.3) else x
        summary = draft.add(choose_op(draft, _REDUCTIONS, x), source, axes, keepdim)
        if draft.chance(0.3):
            summary = unary(draft, summary)
        if not keepdim:
            summary = draft.add("broadcast_to", summary, list(x.shape), kept)
        x = combine(draft, x, summary)
    return x


def softmax(draft, x):
    op = draft.rng.choice(["softmax", "softmax", "log_softmax"])
    return draft.add(op, as_float(draft, x), some_axes(draft, x))


def trailing_norm(draft, x):
    x, begin = as_float(draft, x), some_axes(draft, x)[-1]
    scale, bias = (
        operand(draft, x.dtype, x.shape[begin:]) if draft.chance(0.6) else None for _ in range(2)
    )
    if draft.chance(0.6):
        return draft.add("layer_norm", x, scale, bias, 1e-3, begin)
    return draft.add("rms_norm", x, scale, 1e-3, begin)


def batch_norm(draft, x):
    x = with_rank(draft, as_float(draft, x), 4)
    options = {"epsilon": 1e-3, "data_layout": draft.rng.choice(["NCHW", "NHWC"])}
    channels = [x.shape[options["data_layout"].index("C")]]
    dtype = "float64" if x.dtype == "float64" else "float32"
    scale, bias, mean = (draft.add_input(dtype, channels) for _ in range(3))
    variance = draft.declare("uniform", dtype, channels, 1, 3)
    if draft.chance(0.25):
        dy = existing(draft, x, same_shape=True)
        return draft.add("batch_norm_grad", dy, x, scale, mean, variance, **options)
    is_test = draft.chance(0.4)
    return draft.add("batchnorm", x, scale, bias, mean, variance, is_test=is_test, **options)


def broadcast_gradient(draft, x):
    x = as_float(draft, x)
    require(x.shape)
    other = draft.add_input(x.dtype, [draft.rng.choice([1, n]) for n in x.shape[-2:]])
    return draft.add("elementwise_add_grad", x, x, other)


def ordering(draft, x):
    require(x.dtype != "bool")
    axis, flag = some_axes(draft, x)[-1], draft.chance(0.5)
    op = draft.rng.choice(["argmax", "argmin", "sort", "argsort", "top_k"])
    count = [shapes.extent(draft.rng)] if op == "top_k" else []
    result = draft.add(op, x, *count, axis, flag)
    if op != "sort" and (flag or op in ("argsort", "top_k")) and draft.chance(0.5):
        index = result[-1] if isinstance(result, list) else result
        return draft.add("gather", existing(draft, x, same_shape=True), index, axis)
    return result


def cumsum(draft, x):
    require(x.dtype != "bool")
    return draft.add("cumsum", x, some_axes(draft, x)[-1], draft.chance(0.3), draft.chance(0.3))


WEIGHTS = {
    reduction: 8,
    normalise: 7,
    softmax: 3,
    trailing_norm: 2,
    batch_norm: 2,
    broadcast_gradient: 0.5,
    ordering: 5,
    cumsum: 2,
}
