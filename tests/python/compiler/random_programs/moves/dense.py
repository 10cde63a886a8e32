"""Moves that multiply matrices, slide windows over images, and solve systems."""

import math

from compiler.random_programs import shapes
from compiler.random_programs.draft import require
from compiler.random_programs.moves.choices import (
    as_float,
    combine,
    operand,
    partner,
    with_rank,
)

_MAX_MULTIPLICATIONS = 30_000_000


def matmul(draft, x):
    x = as_float(draft, x)
    require(x.shape)
    swaps_x, swaps_y = len(x.shape) > 1 and draft.chance(0.3), draft.chance(0.4)
    depth, width = x.shape[-2 if swaps_x else -1], shapes.extent(draft.rng)
    if draft.chance(0.1):
        width = draft.rng.choice([192, 500, 1031])
    batch = [draft.rng.choice([1, n, n]) for n in x.shape[:-2]] if draft.chance(0.5) else []
    shape = [*batch, *([width, depth] if swaps_y else [depth, width])]
    if draft.chance(0.1):
        shape, swaps_y = [depth], False
    draft.require_room([math.prod(x.shape) // depth, width])
    y = operand(draft, x.dtype, shape)
    options = {"alpha": draft.rng.choice([1, 1, 1, -2, 0.3])}
    if len(x.shape) > 1 and len(shape) > 1 and draft.chance(0.3):
        product = draft.add("matmul", y, x, not swaps_y, not swaps_x, **options)
    else:
        product = draft.add("matmul", x, y, swaps_x, swaps_y, **options)
    return _with_epilogue(draft, product)


def gram(draft, x):
    """Multiply a value by itself, as attention does."""
    x, swaps = as_float(draft, x), draft.chance(0.5)
    require(len(x.shape) >= 2)
    side = x.shape[-1 if swaps else -2]
    draft.require_room([*x.shape[:-2], side, side])
    require(math.prod(x.shape) * side <= _MAX_MULTIPLICATIONS)
    return _with_epilogue(draft, draft.add("matmul", x, x, swaps, not swaps))


def mul(draft, x):
    x = as_float(draft, x)
    require(len(x.shape) >= 2)
    cut, width, is_infer = (
        draft.rng.randrange(1, len(x.shape)),
        shapes.extent(draft.rng),
        draft.chance(0.5),
    )
    draft.require_room([*x.shape[:cut], width])
    depth = math.prod(x.shape[cut:])
    y = operand(draft, x.dtype, [width, depth] if is_infer else [depth, width])
    return _with_epilogue(draft, draft.add("mul", x, y, cut, 1, is_infer))


def convolution(draft, x):
    x, layout = _images(draft, x)
    choose = draft.rng.choice
    channels = x.shape[layout.index("C")]
    kind = choose(["conv2d", "conv2d", "depthwise_conv2d", "backward_data", "backward_filter"])
    groups = choose([g for g in (1, 1, 1, 2, 3, channels) if channels % g == 0])
    if kind == "depthwise_conv2d":
        groups = channels
    filters = groups * (shapes.extent(draft.rng) if groups <= 3 else choose([1, 1, 2]))
    window = [choose([1, 1, 2, 3, 3, 3, 5, 7]) for _ in range(2)]
    options = {
        "strides": [choose([1, 1, 1, 2, 3]) for _ in range(2)],
        "paddings": [choose([0, 1, 1, 2]) for _ in range(2)],
        "dilations": [choose([1, 1, 1, 2]) for _ in range(2)],
        "groups": groups,
        "data_format": layout,
        "padding_algorithm": choose(["EXPLICIT", "EXPLICIT", "SAME", "VALID"]),
    }
    if draft.chance(0.4):  # As most networks have it.
        window[1] = window[0]
        options |= {"strides": [options["strides"][0]] * 2, "dilations": [1, 1]}
        options["paddings"] = [window[0] // 2] * 2
    sides = [_positions(x, side, window[side], options) for side in range(2)]
    w_shape = _arranged(layout, filters, channels // groups, *window)
    y_shape = _arranged(layout, x.shape[0], filters, *sides)
    require(min(sides) > 0)
    draft.require_room(y_shape)
    require(math.prod(y_shape) * math.prod(w_shape[1:]) <= _MAX_MULTIPLICATIONS / 10)

    if kind == "backward_filter":
        dy = operand(draft, x.dtype, y_shape)
        return draft.add("conv", x, dy, conv_type=kind, output_shape=w_shape, **options)
    w = operand(draft, x.dtype, w_shape)
    if kind != "backward_data":
        return _with_epilogue(draft, draft.add(kind, x, w, **options))
    dy = (
        draft.add("conv", x, w, **options)
        if draft.chance(0.4)
        else operand(draft, x.dtype, y_shape)
    )
    dx = draft.add("conv", w, dy, conv_type=kind, output_shape=list(x.shape), **options)
    return _with_epilogue(draft, dx)


def pooling(draft, x):
    x, layout = _images(draft, x)
    choose = draft.rng.choice
    extents = [x.shape[layout.index(side)] for side in "HW"]
    require(math.prod(extents) <= 600)  # The reference visits each window.
    window = [min(choose([1, 2, 2, 3, 3, 5]), extent) for extent in extents]
    options = {"pooling_type": choose(["max", "avg"]), "kernel_size": window, "data_format": layout}
    if draft.chance(0.25):
        options[choose(["adaptive", "adaptive", "global_pooling"])] = True
    else:
        options |= {
            "stride": [choose([1, 2, 2, 3]) for _ in range(2)],
            "padding": [draft.rng.randrange(size) for size in window * choose([1, 2])],
            "ceil_mode": draft.chance(0.3),
            "exclusive": draft.chance(0.5),
            "padding_algorithm": choose(["EXPLICIT", "EXPLICIT", "EXPLICIT", "SAME", "VALID"]),
        }
    y = draft.add("pool2d", x, **options)
    if draft.chance(0.6):
        return y
    return draft.add("pool2d_grad", x, y, operand(draft, x.dtype, y.shape), **options)


def resize(draft, x):
    x, _ = _images(draft, x)
    sides = [shapes.extent(draft.rng) for _ in range(2)]
    require(max(x.shape[2:]) <= 1100)
    draft.require_room([*x.shape[:2], *sides])
    return draft.add("resize", x, sides, draft.rng.choice(["nearest", "bilinear", "bicubic"]))


def linear_system(draft, x):
    x = as_float(draft, x, ("float32", "float64"))
    require(len(x.shape) >= 2)
    is_left, upper = draft.chance(0.5), draft.chance(0.5)
    order = x.shape[-2 if is_left else -1]
    batch = [draft.rng.choice([1, n]) for n in x.shape[:-2]]
    require(order <= 130 and math.prod(batch) <= 64)
    # A heavy diagonal makes it well conditioned, and positive definite.
    entries = draft.add("clip", operand(draft, x.dtype, [*batch, order, order]), -1, 1)
    on, off = (draft.add("fill_constant", [1], value, dtype=x.dtype) for value in (2, 0))
    diagonal = draft.add(
        "one_hot", draft.add("arange", 0, order, 1, "int32"), on, off, order, -1, x.dtype
    )
    a = draft.add("add", draft.add("scale", entries, 1 / order), diagonal)
    if draft.chance(0.6):
        a = draft.add("cholesky", a, upper)
        if draft.chance(0.4):
            return a
    flags = {"transpose_a": draft.chance(0.5), "unit_diagonal": draft.chance(0.3)}
    return draft.add("triangular_solve", a, x, left_side=is_left, upper=upper, **flags)


WEIGHTS = {matmul: 7, gram: 2, mul: 1.5, convolution: 8, pooling: 5, resize: 2, linear_system: 2}


def _with_epilogue(draft, y):
    return combine(draft, y, partner(draft, y)) if draft.chance(0.4) else y


def _images(draft, x):
    return with_rank(draft, as_float(draft, x), 4), draft.rng.choice(["NCHW", "NHWC"])


def _arranged(layout, count, channels, height, width):
    return (
        [count, channels, height, width] if layout == "NCHW" else [count, height, width, channels]
    )


def _positions(x, side, size, options):
    """How many places a window takes along one side of the images."""
    extent, stride = x.shape[options["data_format"].index("HW"[side])], options["strides"][side]
    if options["padding_algorithm"] == "SAME":
        return -(-extent // stride)
    padding = options["paddings"][side] if options["padding_algorithm"] == "EXPLICIT" else 0
    return (extent + 2 * padding - options["dilations"][side] * (size - 1) - 1) // stride + 1
