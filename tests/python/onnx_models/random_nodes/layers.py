"""The layers of networks."""

import numpy as np

from onnx_models.random_nodes.draw import int64


def _windows(d, kernel, dilates=True):
    """Attributes that suit extents of 5 or more."""
    rank, auto_pad = len(kernel), d.one(None, None, None, "VALID", "SAME_UPPER", "SAME_LOWER")
    pads = [d.randrange(size) for size in kernel * 2]
    strides = [d.randint(1, size if auto_pad else 3) for size in kernel]
    return {
        "auto_pad": auto_pad,
        "strides": d.maybe(strides),
        "pads": None if auto_pad else d.maybe(pads),
        "dilations": d.maybe(d.counts(rank, 1, 2)) if dilates and not auto_pad else None,
    }


def _kernel(d):
    return d.counts(d.one(1, 2, 2, 3), 1, 3)


def _images(d, channels, kernel):
    return [d.randint(1, 2), channels, *d.counts(len(kernel), 5, 8)]


def convolution(d):
    kernel, (groups, inner, outer) = _kernel(d), d.counts(3, 1, 3)
    x, w = d.floats(_images(d, groups * inner, kernel)), d.floats([groups * outer, inner, *kernel])
    bias = d.maybe(d.floats([groups * outer]))
    return d.case(
        "Conv", x, w, bias, group=groups, kernel_shape=d.maybe(kernel), **_windows(d, kernel)
    )


def transposed_convolution(d):
    kernel, (groups, inner, outer) = _kernel(d), d.counts(3, 1, 3)
    x, w = d.floats(_images(d, groups * inner, kernel)), d.floats([groups * inner, outer, *kernel])
    given = _windows(d, kernel)
    strides = given["strides"] or [1] * len(kernel)
    if given["auto_pad"] is None:
        given["output_padding"] = d.maybe([d.randrange(stride) for stride in strides])
    if given["pads"] is None and given["auto_pad"] != "VALID":
        full = [(n - 1) * s + k for n, s, k in zip(x.shape[2:], strides, kernel, strict=True)]
        given["output_shape"] = d.maybe([extent - d.randint(0, 3) for extent in full])
    return d.case("ConvTranspose", x, w, d.maybe(d.floats([groups * outer])), group=groups, **given)


def max_pool(d):
    kernel, dtype = _kernel(d), d.one("float32", "float32", "int8") if d.opset >= 12 else "float32"
    x, given = d.integers(_images(d, 2, kernel), -9, 0, dtype), _windows(d, kernel)
    given["ceil_mode"] = None if given["auto_pad"] else d.flag()
    return d.case(
        "MaxPool", x, num_outputs=d.one(1, 2), kernel_shape=kernel, storage_order=d.flag(), **given
    )


def average_pool(d):
    kernel = _kernel(d)
    x, given = d.floats(_images(d, 2, kernel)), _windows(d, kernel, dilates=d.opset >= 19)
    given["ceil_mode"] = None if given["auto_pad"] else d.flag(since=18)
    if d.random() < 0.3:
        return d.case("LpPool", x, kernel_shape=kernel, p=d.maybe(d.one(1, 3)), **given)
    counts_padding = None if given["dilations"] and given["ceil_mode"] else d.flag()
    return d.case("AveragePool", x, kernel_shape=kernel, count_include_pad=counts_padding, **given)


def global_pool(d):
    kind = d.one("Average", "Max", "Lp")
    p = d.maybe(d.one(1, 3)) if kind == "Lp" else None
    return d.case(f"Global{kind}Pool", d.floats(d.shape(3, 5, False)), p=p)


def batch_norm(d):
    x = d.floats([3, *d.shape(1, 4, False)])
    parameters = [abs(d.floats([x.shape[1]])) + np.float32(0.5) for _ in range(4)]
    trains = d.flag(since=14)
    given = {"epsilon": d.maybe(0.1), "momentum": d.maybe(0.7), "training_mode": trains}
    return d.case("BatchNormalization", x, *parameters, num_outputs=3 if trains else 1, **given)


def layer_norm(d):
    x = d.floats(d.shape(1, 4, False))
    axis = d.axis(x.ndim)
    scale, bias = (d.floats(d.one(x.shape[axis:], x.shape[axis:], x.shape[-1:])) for _ in "sb")
    if d.flag():
        d.since(23)
        return d.case("RMSNormalization", x, scale, axis=axis, epsilon=0.01)
    d.since(17)
    return d.case(
        "LayerNormalization",
        x,
        scale,
        d.maybe(bias),
        num_outputs=d.one(1, 3),
        axis=axis,
        epsilon=0.01,
    )


def other_norm(d):
    x = d.floats([2, 6, *d.counts(d.randint(1, 3), 2, 4)])
    scale, bias = d.floats([6]), d.floats([6])
    match d.randrange(5):
        case 0:
            return d.case("InstanceNormalization", x, scale, bias, epsilon=0.01)
        case 1:
            d.since(21)
            return d.case(
                "GroupNormalization", x, scale, bias, num_groups=d.one(1, 2, 3), epsilon=0.01
            )
        case 2:
            return d.case("LpNormalization", x, axis=d.axis(x.ndim), p=d.one(1, 2))
        case 3:
            return d.case("MeanVarianceNormalization", x, axes=[1, 2])
    return d.case("LRN", x, size=d.randint(1, 8), alpha=0.5, beta=d.maybe(0.5), bias=d.maybe(2.0))


def resize(d):
    mode, x = d.one("nearest", "nearest", "linear", "cubic"), d.floats([2, 2, *d.counts(2, 1, 10)])
    transform = d.one(
        "half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_crop_and_resize"
    )
    if d.opset >= 19 and d.random() < 0.2:
        transform = "half_pixel_symmetric"
    if d.opset < 13 and d.flag():
        mode, transform = "nearest", "tf_half_pixel_for_nn"
    crops, axes = transform == "tf_crop_and_resize", d.maybe(d.one([2, 3], [3, 2]), since=18)
    kept = [] if axes else [1, 1]
    roi = (
        [0] * len(kept) + [d.one(-0.311, 0.137), 0.213] + kept + [0.731, d.one(0.917, 1.307)]
        if crops
        else []
    )
    given = {"mode": mode, "coordinate_transformation_mode": transform, "axes": axes}
    given["extrapolation_value"] = d.maybe(7.0)
    if mode == "nearest":
        given["nearest_mode"] = d.maybe(d.one("floor", "ceil", "round_prefer_ceil"))
    elif d.opset >= 18 and not crops:
        given["antialias"] = d.flag()
    if mode == "cubic":
        given |= {"cubic_coeff_a": d.maybe(-0.5), "exclude_outside": d.flag()}
    if d.flag() and not crops:
        scales = [
            d.one(1, 1.5, 2, 3, 1.7, *[0.5, 0.6, 0.7] * (x.shape[a] > 1)) for a in axes or [2, 3]
        ]
        return d.case("Resize", x, np.float32(roi), np.float32(kept + scales), **given)
    if axes and not crops:
        given["keep_aspect_ratio_policy"] = d.maybe("not_smaller")
    sizes = int64([2] * len(kept) + d.counts(2, 1, 12))
    return d.case(
        "Resize", x, np.float32(roi), None if d.opset >= 13 else np.float32([]), sizes, **given
    )


def grid_sample(d):
    d.since(16)
    mode = d.one("nearest", "linear", "cubic")
    rank = 2 if mode == "cubic" or d.opset < 20 else d.one(2, 3)
    x, grid = d.floats([2, 3, *d.counts(rank, 2, 5)]), d.floats([2, *d.counts(rank, 1, 4), rank])
    mode = f"bi{mode}" if d.opset < 20 and mode != "nearest" else mode
    padding = d.one("zeros", "border", "reflection")
    return d.case("GridSample", x, grid, mode=mode, padding_mode=padding, align_corners=d.flag())


def recurrent(d):
    op_type, gates, functions = d.one(("RNN", 1, 1), ("GRU", 3, 2), ("LSTM", 4, 3))
    direction, (steps, batch, width, size) = (
        d.one("forward", "reverse", "bidirectional"),
        d.counts(4, 1, 3),
    )
    count, is_lstm = 2 if direction == "bidirectional" else 1, op_type == "LSTM"
    given = {"direction": direction, "hidden_size": size, "clip": d.maybe(0.8)}
    if d.flag():
        names = d.choices(["Relu", "Sigmoid", "Softsign", "Tanh"], k=count * functions - 1)
        given["activations"] = [d.one("HardSigmoid", "Affine", "ScaledTanh"), *names]
        given |= {
            "activation_alpha": [0.3] * (len(names) + 1),
            "activation_beta": [0.4] * (len(names) + 1),
        }
    if op_type != "RNN":
        given["input_forget" if is_lstm else "linear_before_reset"] = d.flag()
    inputs = [
        d.floats([steps, batch, width]),
        d.floats([count, gates * size, width]),
        d.floats([count, gates * size, size]),
        d.maybe(d.floats([count, 2 * gates * size])),
        d.maybe(d.integers([batch], 0, steps, "int32")),
        d.maybe(d.floats([count, batch, size])),
    ]
    if is_lstm:
        inputs += [d.maybe(d.floats([count, batch, size])), d.maybe(d.floats([count, 3 * size]))]
    return d.case(op_type, *inputs, num_outputs=2 + is_lstm, **given)


def attention(d):
    d.since(23)
    batch, heads, queries, keys, size = d.counts(5, 1, 3)
    q = d.floats([batch, heads * d.randint(1, 2), queries, size])
    k, v = d.floats([2, batch, heads, keys, size])
    mask = d.maybe(d.floats([*d.narrowed(q.shape[:2]), queries, keys]))
    given = {"is_causal": d.flag(), "scale": d.maybe(0.3), "softcap": d.maybe(2.0)}
    return d.case("Attention", q, k, v, mask, **given)


def rotary_embedding(d):
    d.since(23)
    x, (cosines, sines) = d.floats([2, d.randint(1, 3), 3, 4]), d.floats([2, 7, 2])
    positions = d.integers([2, 3], 0, 6)
    return d.case("RotaryEmbedding", x, cosines, sines, positions, interleaved=d.flag())


def loss(d):
    d.since(12)
    scores = d.floats([5, 4, *d.shape(0, 2, empty=False)])
    labels = d.integers([5, *scores.shape[2:]], 0, 3)
    labels[0] = 0
    return d.case(
        d.one("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"),
        *(scores, labels, d.maybe(abs(d.floats([4])))),
        reduction=d.maybe(d.one("none", "sum")),
        ignore_index=d.maybe(2),
    )


def _bytes(d, shape, dtype):
    return d.integers(shape, np.iinfo(dtype).min, np.iinfo(dtype).max, dtype)


def _scales(d, shape):
    """Powers of two, which make ties and leave no rounding to chance."""
    return np.asarray(2.0 ** d.integers(shape, -7, -4), np.float32)


def quantization(d):
    shape, dtype = d.shape(1, empty=False), d.one("int8", "uint8")
    axis = d.maybe(d.axis(len(shape)), since=13)
    block = None if axis is None else d.maybe(d.randint(2, 4), since=21)
    spread = [] if axis is None else [shape[axis]]
    if block:
        spread = list(shape)
        spread[axis] = -(-shape[axis] // block)
    parameters = _scales(d, spread), d.maybe(_bytes(d, spread, dtype))
    if d.flag():
        x = d.integers(shape, -2000, 2000, "float32") / np.float32(256)
        return d.case("QuantizeLinear", x, *parameters, axis=axis, block_size=block)
    return d.case(
        "DequantizeLinear", _bytes(d, shape, dtype), *parameters, axis=axis, block_size=block
    )


def dynamic_quantization(d):
    x = d.floats(d.shape(1, empty=False)) + np.float32(d.one(0, 5, -5))
    return d.case("DynamicQuantizeLinear", x, num_outputs=3)


def integer_product(d):
    (m, n), k = d.counts(2, 1, 5), d.one(3, 258, 259, 2000)
    a, b = _bytes(d, [*d.shape(0, 1, False), m, k], "uint8"), _bytes(d, [k, n], "uint8")
    columns = d.one([], [n])
    a_zero, b_zero = _bytes(d, [], "uint8"), _bytes(d, columns, "uint8")
    if k > 3:
        return d.case("MatMulInteger", a, b, d.maybe(a_zero), d.maybe(b_zero))
    return d.case(
        "QLinearMatMul",
        *(a, _scales(d, []), a_zero, b, _scales(d, columns), b_zero, _scales(d, []), a_zero),
    )


def integer_convolution(d):
    kernel = _kernel(d)
    x, w = _bytes(d, _images(d, 2, kernel), "uint8"), _bytes(d, [3, 2, *kernel], "uint8")
    x_zero, w_zero, given = _bytes(d, [], "uint8"), _bytes(d, [], "uint8"), _windows(d, kernel)
    if d.flag():
        return d.case("ConvInteger", x, w, d.maybe(x_zero), d.maybe(w_zero), **given)
    inputs = [
        x,
        _scales(d, []),
        x_zero,
        w,
        _scales(d, d.one([], [3])),
        w_zero,
        np.float32(0.25),
        x_zero,
    ]
    return d.case("QLinearConv", *inputs, d.maybe(d.integers([3], -999, 999, "int32")), **given)


DRAWS = [
    *(convolution, transposed_convolution, max_pool, average_pool, global_pool, batch_norm),
    *(layer_norm, other_norm, resize, grid_sample, recurrent, quantization, dynamic_quantization),
    *(integer_product, integer_convolution, attention, rotary_embedding, loss),
]
