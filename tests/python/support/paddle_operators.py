"""Calls of Paddle's operators, with NumPy's results: at least one for each row of the table."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from cinn.testing import OpTest

_draw = np.random.default_rng(0)


@dataclass
class Call:
    op_type: str
    inputs: dict
    outputs: dict
    attrs: dict
    # The inputs whose gradient is checked, through the first output.
    differentiable: list

    def as_test(self, outputs=None):
        return declare(self.op_type, self.inputs, outputs or self.outputs, **self.attrs)


def declare(op_type, inputs, outputs, /, **attrs):
    """Return an OpTest with these members, and no `attrs` at all if there are none."""
    test = OpTest()
    test.op_type, test.inputs, test.outputs = op_type, inputs, outputs
    if attrs:
        test.attrs = attrs
    return test


def _call(op_type, inputs, outputs, /, grad=None, **attrs):
    """A lone array stands for X or Out. By default, every float64 input has a gradient."""
    inputs = inputs if isinstance(inputs, dict) else {"X": inputs}
    outputs = outputs if isinstance(outputs, dict) else {"Out": outputs}
    if grad is None:
        grad = [slot for slot, value in inputs.items() if _is_float64(value)]
        grad = grad if _is_float64(next(iter(outputs.values()))) else []
    return Call(op_type, inputs, outputs, attrs, grad)


def _is_float64(value):
    return (value[0][1] if isinstance(value, list) else value).dtype == np.float64


def _floats(*shape, low=-2.0, high=2.0):
    return _draw.uniform(low, high, shape)


def _int32(*values):
    return np.array(values, np.int32)


def _named(prefix, arrays):
    return [(f"{prefix}{i}", array) for i, array in enumerate(arrays)]


def _each_int32(prefix, *values):
    return _named(prefix, map(_int32, values))


X, Y = _floats(2, 3, 4), _floats(2, 3, 4)
POSITIVE, UNIT = _floats(2, 3, 4, low=1.1, high=3), _floats(2, 3, 4, low=-0.9, high=0.9)
INTS, DIVISORS = _draw.integers(0, 9, (2, 3, 4)), _draw.integers(1, 4, (2, 3, 4))
BOOLS, OTHER_BOOLS = X > -1, Y > 1
SCALAR = np.array(1.5)


def _binary():
    y = _floats(3, low=0.5)
    for name, function in [
        ("add", np.add),
        ("sub", np.subtract),
        ("mul", np.multiply),
        ("div", np.divide),
        ("max", np.maximum),
        ("min", np.minimum),
        ("pow", np.power),
        ("mod", np.mod),
    ]:
        inputs = {"X": POSITIVE, "Y": y}
        yield _call(f"elementwise_{name}", inputs, function(POSITIVE, y[:, None]), axis=1)
    yield _call("elementwise_sub", {"X": SCALAR, "Y": X}, SCALAR - X)
    yield _call("elementwise_add", {"X": X, "Y": Y}, X + Y, axis=1)
    yield _call("elementwise_div", {"X": X, "Y": POSITIVE}, X / POSITIVE, axis=2)
    yield _call("elementwise_floordiv", {"X": INTS, "Y": DIVISORS}, INTS // DIVISORS)
    gaps = {"X": np.array([[np.nan, 1], [-3, 3]]), "Y": np.array([0, np.nan])}
    for name, function in [("fmax", np.fmax), ("fmin", np.fmin)]:
        yield _call(f"elementwise_{name}", {"X": X, "Y": Y[0]}, function(X, Y[0]))
        yield _call(f"elementwise_{name}", gaps, function(*gaps.values()), grad=[])
    steps = np.trunc(X)
    inputs = {"X": steps, "Y": Y[0]}
    yield _call("elementwise_heaviside", inputs, np.heaviside(steps, Y[0]), grad=["Y"])
    yield _call("atan2", {"X1": X, "X2": Y}, np.arctan2(X, Y))
    for name, function in [
        ("equal", np.equal),
        ("not_equal", np.not_equal),
        ("greater_equal", np.greater_equal),
        ("greater_than", np.greater),
        ("less_equal", np.less_equal),
        ("less_than", np.less),
        ("bitwise_and", np.bitwise_and),
        ("bitwise_or", np.bitwise_or),
        ("bitwise_xor", np.bitwise_xor),
    ]:
        yield _call(name, {"X": INTS, "Y": DIVISORS}, function(INTS, DIVISORS))
    for name in ("logical_and", "logical_or", "logical_xor"):
        yield _call(name, {"X": BOOLS, "Y": OTHER_BOOLS}, getattr(np, name)(BOOLS, OTHER_BOOLS))


def _unary():
    for name in ("abs", "ceil", "floor", "round", "sign", "trunc", "exp", "expm1", "square"):
        yield _call(name, X, getattr(np, name)(X))
    for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh"):
        yield _call(name, UNIT, getattr(np, name)(UNIT))
    for name in ("asin", "acos", "atan", "asinh", "atanh"):
        yield _call(name, UNIT, getattr(np, f"arc{name[1:]}")(UNIT))
    for name in ("log", "log2", "log10", "log1p", "sqrt", "reciprocal"):
        yield _call(name, POSITIVE, getattr(np, name)(POSITIVE))
    special_values = np.array([0, np.inf, np.nan, -np.inf])
    for name in ("isfinite", "isinf", "isnan"):
        yield _call(f"{name}_v2", special_values, getattr(np, name)(special_values))
    yield _call("acosh", POSITIVE, np.arccosh(POSITIVE))
    yield _call("rsqrt", POSITIVE, POSITIVE**-0.5)
    yield _call("erf", X, special.erf(X))
    yield _call("bitwise_not", INTS, ~INTS)
    yield _call("logical_not", BOOLS, ~BOOLS)
    yield _call("pow", X, X**3, factor=3.0)
    yield _call("pow", {"X": X, "FactorTensor": np.float32([2])}, X**2)


def _activations():
    x = 4 * X
    yield _call("relu", x, np.maximum(x, 0))
    yield _call("relu6", x, np.clip(x, 0, 6))
    yield _call("sigmoid", x, special.expit(x))
    yield _call("silu", x, x * special.expit(x))
    yield _call("swish", x, x * special.expit(x))
    yield _call("logsigmoid", x, np.log(special.expit(x)))
    yield _call("elu", x, np.where(x > 0, x, 0.5 * np.expm1(x)), alpha=0.5)
    yield _call("leaky_relu", x, np.where(x > 0, x, 0.02 * x))
    yield _call("gelu", X, X * special.ndtr(X))
    tanh = np.tanh(np.sqrt(2 / np.pi) * (X + 0.044715 * X**3))
    yield _call("gelu", X, X / 2 * (1 + tanh), approximate=True)
    yield _call("hard_sigmoid", x, np.clip(0.2 * x + 0.5, 0, 1))
    yield _call("hard_swish", x, x * np.clip(x + 3, 0, 6) / 6)
    softplus = np.where(2 * x > 3, x, np.log1p(np.exp(2 * x)) / 2)
    yield _call("softplus", x, softplus, beta=2.0, threshold=3.0)
    yield _call("softsign", x, x / (1 + abs(x)))
    yield _call("tanh_shrink", x, x - np.tanh(x))
    yield _call("brelu", x, np.clip(x, 1, 4), t_min=1.0, t_max=4.0)
    yield _call("celu", x, np.where(x > 0, x, 1.5 * np.expm1(x / 1.5)), alpha=1.5)
    yield _call("selu", x, 1.5 * np.where(x > 0, x, 2 * np.expm1(x)), scale=1.5, alpha=2.0)
    yield _call("mish", x, x * np.tanh(np.log1p(np.exp(x))))
    yield _call("stanh", x, 2 * np.tanh(x / 4), scale_a=0.25, scale_b=2.0)
    yield _call("hard_shrink", X, X * (abs(X) > 0.5))
    yield _call("thresholded_relu", X, X * (X > 1))
    yield _call("softshrink", X, np.sign(X) * np.maximum(abs(X) - 0.75, 0), **{"lambda": 0.75})
    for slopes, options in [
        (Y[0, 0, :1], {"mode": "all"}),
        (Y[:1, :, :1], {"mode": "channel"}),
        (Y[:1, :1], {"mode": "channel", "data_format": "NHWC"}),
        (Y[:1], {"mode": "element"}),
    ]:
        yield _call("prelu", {"X": X, "Alpha": slopes}, np.where(X > 0, X, X * slopes), **options)


def _other_elementwise():
    yield _call("assign", X, X)
    yield _call("cast", X, X.astype(np.float32), grad=["X"], in_dtype=6, out_dtype=5)
    yield _call("cast", X, X.astype(np.int32), in_dtype=6, out_dtype=2)
    yield _call("clip", X, np.clip(X, -1, 0.5), min=-1.0, max=0.5)
    bounded = {"X": X, "Max": np.array([1.0])}
    yield _call("clip", bounded, np.clip(X, -1, 1), grad=["X"], min=-1.0, max=0.5)
    yield _call("scale", X, 2 * (X + 3), scale=2.0, bias=3.0, bias_after_scale=False)
    yield _call("scale", {"X": X, "ScaleTensor": np.float32([4])}, 4 * X + 1, bias=1.0)
    yield _call("sum", {"X": _named("x", [X, Y, UNIT])}, X + Y + UNIT)
    yield _call("where", {"Condition": BOOLS, "X": X, "Y": Y}, np.where(BOOLS, X, Y))
    yield _call("fill_any_like", INTS, np.full_like(INTS, 7), value=7.0)
    yield _call("fill_constant", {}, np.full((2, 3), 1.5, np.float32), shape=[2, 3], value=1.5)
    sizes = {"ShapeTensorList": _each_int32("n", 4)}
    yield _call("fill_constant", sizes, np.full(4, 9, np.int64), str_value="9", dtype=3)
    yield _call("dropout", X, X / 2, is_test=True)
    yield _call("dropout", X, X, is_test=True, dropout_implementation="upscale_in_train")
    yield _call("dropout", X, {"Out": X, "Mask": np.ones(X.shape, np.uint8)}, dropout_prob=0.0)


def _reductions():
    for name in ("sum", "mean", "max", "min", "amax", "amin", "prod"):
        reduce = getattr(np, name)
        yield _call(f"reduce_{name}", X, reduce(X, 0))
        yield _call(
            f"reduce_{name}", X, reduce(X, (0, 2), keepdims=True), dim=[0, -1], keep_dim=True
        )
    yield _call("reduce_sum", X, X.sum(), dim=[1], reduce_all=True)
    yield _call("reduce_sum", X, X.sum(keepdims=True), dim=[], keep_dim=True)
    yield _call("reduce_sum", SCALAR, SCALAR, dim=[0])
    yield _call("reduce_sum", BOOLS, BOOLS.sum(1), dim=[1])
    yield _call("reduce_sum", INTS.astype(np.int32), INTS.sum(1), dim=[1])
    yield _call("reduce_sum", INTS, INTS.sum(0, np.float64), in_dtype=3, out_dtype=6)
    yield _call("reduce_all", BOOLS, BOOLS.all(1), dim=[1])
    yield _call("reduce_any", OTHER_BOOLS, OTHER_BOOLS.any(1), dim=[1])
    yield _call("mean", X, X.mean())
    yield _call("cumsum", X, X.cumsum(-1))
    yield _call("cumsum", X, X.cumsum() - X.ravel(), flatten=True, exclusive=True)
    yield _call("cumsum", X, X[::-1].cumsum(0)[::-1], axis=0, reverse=True)
    yield _call("arg_max", X, X.argmax(1, keepdims=True), axis=1, keepdims=True)
    yield _call("arg_min", X, np.int32(X.argmin()), axis=0, flatten=True, dtype=2)
    falling = {"Out": -np.sort(-X, 1), "Indices": np.argsort(-X, 1)}
    yield _call("argsort", X, falling, axis=1, descending=True)
    yield _call("top_k_v2", X, {name: x[:, :2] for name, x in falling.items()}, k=2, axis=1)


def _normalisations():
    yield _call("softmax", X, special.softmax(X, -1))
    yield _call("softmax", SCALAR, np.array(1.0))
    yield _call("log_softmax", X, special.log_softmax(X, 1), axis=1)

    rows, scale, bias = X.reshape(2, 12), _floats(12), _floats(12)
    normal = (rows - rows.mean(1, keepdims=True)) / np.sqrt(rows.var(1, keepdims=True) + 1e-5)
    y = (normal * scale + bias).reshape(X.shape)
    outputs = {"Y": y, "Mean": rows.mean(1), "Variance": rows.var(1)}
    yield _call("layer_norm", {"X": X, "Scale": scale, "Bias": bias}, outputs)
    yield _call("layer_norm", X, {"Y": normal.reshape(X.shape)})

    x = _floats(2, 2, 3, 4)
    scale, bias, mean, variance = _floats(4, 4, low=0.5)
    inputs = {"X": x, "Scale": scale, "Bias": bias, "Mean": mean, "Variance": variance}
    options = {"grad": ["X", "Scale", "Bias"], "data_layout": "NHWC"}
    y = (x - mean) / np.sqrt(variance + 1e-5) * scale + bias
    yield _call("batch_norm", inputs, {"Y": y}, is_test=True, **options)
    batch_mean, batch_variance = x.mean((0, 1, 2)), x.var((0, 1, 2))
    outputs = {
        "Y": (x - batch_mean) / np.sqrt(batch_variance + 1e-5) * scale + bias,
        "MeanOut": 0.9 * mean + 0.1 * batch_mean,
        "VarianceOut": 0.9 * variance + 0.1 * batch_variance,
        "SavedMean": batch_mean,
        "SavedVariance": (batch_variance + 1e-5) ** -0.5,
    }
    yield _call("batch_norm", inputs, outputs, **options)


def _linear_algebra():
    xy, matrix, vector = {"X": X, "Y": Y}, _floats(4, 5), _floats(4)
    yield _call("matmul", xy, 2 * X.swapaxes(1, 2) @ Y, transpose_X=True, alpha=2.0)
    yield _call("matmul_v2", xy, X @ Y.swapaxes(1, 2), trans_y=True)
    yield _call("matmul_v2", {"X": vector, "Y": vector + 1}, vector @ (vector + 1))
    yield _call("bmm", {"X": X, "Y": Y.reshape(2, 4, 3)}, X @ Y.reshape(2, 4, 3))
    yield _call("mul", {"X": X, "Y": matrix}, X @ matrix, x_num_col_dims=2)
    square = matrix @ matrix.T + np.eye(4)
    # A step in one element leaves the symmetric matrices, where alone the gradient is defined.
    yield _call("cholesky", square, np.linalg.cholesky(square).T, grad=[], upper=True)
    solution = np.linalg.solve(np.triu(square).T, matrix)
    yield _call("triangular_solve", {"X": square, "Y": matrix}, solution, transpose=True)


def _windows(x, size, pads, stride=1, fill=0.0):
    """`pads` is top, bottom, left and right."""
    padded = np.pad(x, [(0, 0), (0, 0), pads[:2], pads[2:]], constant_values=fill)
    return sliding_window_view(padded, size, (2, 3))[:, :, ::stride, ::stride]


def _images():
    x, w = _floats(1, 2, 5, 6), _floats(3, 2, 3, 2)

    def convolved(pads, stride=1):
        return np.einsum("nchwij,ocij->nohw", _windows(x, (3, 2), pads, stride), w)

    def nhwc(image):
        return np.ascontiguousarray(image.transpose(0, 2, 3, 1))

    inputs = {"Input": x, "Filter": w}
    strided = {"Output": convolved([1, 1, 0, 0], 2)}
    yield _call("conv2d", inputs, strided, strides=[2, 2], paddings=[1, 0])
    same = {"Output": convolved([1, 1, 0, 1])}
    yield _call("conv2d", inputs, same, padding_algorithm="SAME", dilations=[2, 2])
    inputs, uneven = {"Input": nhwc(x), "Filter": w}, {"Output": nhwc(convolved([0, 1, 2, 0]))}
    yield _call("conv2d", inputs, uneven, paddings=[0, 1, 2, 0], data_format="NHWC")
    filters = _floats(2, 1, 3, 3)
    depthwise = np.einsum("nchwij,cij->nchw", _windows(x, (3, 3), [0] * 4), filters[:, 0])
    yield _call(
        "depthwise_conv2d", {"Input": x, "Filter": filters}, {"Output": depthwise}, groups=2
    )

    greatest = _windows(x, (3, 3), [0, 1, 2, 0], fill=-np.inf).max((4, 5))
    yield _call("pool2d", x, greatest, pooling_type="max", ksize=[3, 3], paddings=[0, 1, 2, 0])
    means = np.nanmean(_windows(x, (2, 2), [1] * 4, 2, fill=np.nan), (4, 5))
    yield _call(
        "pool2d", x, means, pooling_type="avg", ksize=[2, 2], strides=[2, 2], paddings=[1, 1]
    )
    means = x.mean((2, 3), keepdims=True)
    yield _call("pool2d", x, means, pooling_type="avg", ksize=[2, 2], global_pooling=True)


def _shapes():
    ones = X.reshape(2, 1, 12, 1)
    for suffix in ("", "2"):
        yield _call(f"reshape{suffix}", X, X.reshape(2, 2, 6), shape=[0, -1, 6])
        yield _call(f"transpose{suffix}", X, X.transpose(2, 0, 1), axis=[2, 0, 1])
        yield _call(f"squeeze{suffix}", ones, X.reshape(2, 1, 12), axes=[0, -1])
        yield _call(f"unsqueeze{suffix}", X, X.reshape(1, 2, 3, 1, 4, 1), axes=[2, 0, -1])
    yield _call("reshape2", {"X": X, "Shape": _int32(4, 6)}, X.reshape(4, 6), shape=[24])
    yield _call("reshape2", {"X": X, "ShapeTensor": _each_int32("n", -1, 8)}, X.reshape(3, 8))
    yield _call("squeeze2", SCALAR.reshape(1, 1), SCALAR)
    yield _call("squeeze2", X, X)
    yield _call("unsqueeze2", {"X": X, "AxesTensor": _int32(1)}, X[:, None])
    yield _call("flatten2", X, X.reshape(6, 4), axis=2)
    yield _call("flatten_contiguous_range", X, X.reshape(2, 12), start_axis=1, stop_axis=-1)
    yield _call("expand_v2", X[0, 0], np.tile(X[0, 0], (4, 1)), shape=[4, -1])
    yield _call("tile", X, np.tile(X, (2, 3)), repeat_times=[2, 3])
    yield _call("tile", X[0], np.tile(X[0], (2, 1, 2)), repeat_times=[2, 1, 2])
    yield _call("flip", X, X[::-1, :, ::-1], axis=[0, 2])
    yield _call("reverse", X, X[:, ::-1], axis=[1])
    padded = np.pad(X[0], [(0, 1), (2, 3)], constant_values=5)
    yield _call("pad", X[0], padded, paddings=[0, 1, 2, 3], pad_value=5.0)


def _parts():
    pair = _named("x", [X, Y])
    yield _call("concat", {"X": pair}, np.concatenate([X, Y]))
    yield _call("concat", {"X": pair, "AxisTensor": _int32(-1)}, np.concatenate([X, Y], -1))
    yield _call("stack", {"X": pair}, {"Y": np.stack([X, Y], -1)}, axis=-1)
    yield _call("unstack", X, {"Y": _named("y", X.swapaxes(0, 1))}, axis=-2, num=3)
    yield _call("split", X, _named("out", np.split(X, 2)), num=2)
    yield _call("split", X, _named("out", np.split(X, [1], 2)), sections=[1, -1], axis=2)
    yield _call("split", X, _named("out", [X]), sections=[4], axis=2)
    x = {"Input": X}
    yield _call(
        "slice", x, X[1, :, -3:], axes=[0, 2], starts=[1, -3], ends=[2, 9], decrease_axis=[0]
    )
    bounds = {"StartsTensor": _int32(1), "EndsTensorList": _each_int32("end", 3)}
    yield _call("slice", x | bounds, X[:, 1:3], axes=[1], infer_flags=[-1])
    backwards = {"starts": [3], "ends": [0], "strides": [-2]}
    yield _call("strided_slice", x, X[..., 3:0:-2], axes=[2], infer_flags=[1], **backwards)


def _indexing():
    index = np.array([2, 0, 2])
    yield _call("gather", {"X": X, "Index": index, "Axis": _int32(1)}, X[:, index])
    yield _call("gather", {"X": X[0], "Index": index[:, None]}, X[0][index])
    yield _call("gather", {"X": X, "Index": np.array(1)}, X[1])
    yield _call("gather_nd", {"X": X, "Index": np.array([[1, 2], [0, 1]])}, X[[1, 0], [2, 1]])
    yield _call("index_select", {"X": X, "Index": index}, X[..., index], dim=2)
    rows = X[0][index] * (index != 0)[:, None]
    yield _call("lookup_table_v2", {"W": X[0], "Ids": index}, rows, padding_idx=0)
    yield _call("one_hot_v2", index, np.eye(4, dtype=np.float32)[index], depth=4)


_FAMILIES = [
    *(_binary, _unary, _activations, _other_elementwise, _reductions, _normalisations),
    *(_linear_algebra, _images, _shapes, _parts, _indexing),
]
CALLS = [call for family in _FAMILIES for call in family()]
