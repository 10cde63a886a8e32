"""The table from Paddle's operator types to NetBuilder, which both styles of test use."""

from cinn.testing._operators import activations, arithmetic, layers, shapes
from cinn.testing._operators.arithmetic import broadcasting, plain, quantizable
from cinn.testing._operators.conventions import as_list
from cinn.testing._operators.definition import Operator

_XY = ("X", "Y")
_WITH_XSHAPE = ("Out", "XShape")
_WITH_INDICES = ("Out", "Indices")
_SHAPE_INPUTS = {"Shape": "shape", "ShapeTensor": "shape"}
_AXES_INPUTS = {"AxesTensor": "axes", "AxesTensorList": "axes"}
_RANGE_INPUTS = {
    "StartsTensorList": "starts",
    "StartsTensor": "starts",
    "EndsTensorList": "ends",
    "EndsTensor": "ends",
}
_STRIDES_INPUTS = {"StridesTensorList": "strides", "StridesTensor": "strides"}

_UNARY = (
    *("abs", "ceil", "floor", "round", "sign", "trunc", "reciprocal", "rsqrt", "sqrt"),
    *("erf", "exp", "expm1", "log", "log10", "log1p", "log2", "relu", "sigmoid", "silu"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"),
    *("asinh", "acosh", "atanh", "bitwise_not", "logical_not"),
)
_COMPARISONS = ("equal", "not_equal", "greater_equal", "greater_than", "less_equal", "less_than")
_LOGIC = ("bitwise_and", "bitwise_or", "bitwise_xor", "logical_and", "logical_or", "logical_xor")
_REDUCTIONS = (
    *("reduce_all", "reduce_any", "reduce_max", "reduce_mean"),
    *("reduce_min", "reduce_prod", "reduce_sum"),
)


def _renamed(method: str, inputs: tuple[str, ...] = ("X",)) -> Operator:
    return Operator(plain(method), inputs, instruction=method)


def _elementwise(method: str) -> Operator:
    return Operator(broadcasting(method), _XY, instruction=method)


def _convolution(method: str) -> Operator:
    return Operator(layers.convolution(method), ("Input", "Filter"), ("Output",))


OPERATORS: dict[str, Operator] = {
    # Elementwise, on two operands.
    "elementwise_add": Operator(quantizable("add"), _XY),
    "elementwise_sub": Operator(quantizable("subtract"), _XY, instruction="subtract"),
    "elementwise_mul": Operator(quantizable("multiply"), _XY),
    "elementwise_div": _elementwise("divide"),
    "elementwise_floordiv": _elementwise("floor_divide"),
    "elementwise_mod": _elementwise("mod"),
    "elementwise_max": _elementwise("max"),
    "elementwise_min": _elementwise("min"),
    "elementwise_pow": _elementwise("pow"),
    "elementwise_fmax": Operator(arithmetic.extremum_of_numbers("greater_equal"), _XY),
    "elementwise_fmin": Operator(arithmetic.extremum_of_numbers("less_equal"), _XY),
    "elementwise_heaviside": Operator(arithmetic.heaviside, _XY),
    "atan2": Operator(plain("atan2"), ("X1", "X2")),
    **{name: Operator(broadcasting(name), _XY) for name in _COMPARISONS},
    **{name: Operator(plain(name), _XY) for name in _LOGIC},
    # Activations and other functions of one operand.
    **{name: Operator(plain(name)) for name in _UNARY},
    "isfinite_v2": _renamed("is_finite"),
    "isinf_v2": _renamed("is_inf"),
    "isnan_v2": _renamed("is_nan"),
    "brelu": Operator(lambda b, x, *, t_min=0.0, t_max=24.0: b.clip(x, t_min, t_max)),
    "celu": Operator(activations.celu),
    "elu": Operator(activations.elu),
    "gelu": Operator(activations.gelu),
    "hard_shrink": Operator(activations.hard_shrink),
    "hard_sigmoid": Operator(activations.hard_sigmoid),
    "hard_swish": Operator(activations.hard_swish),
    "leaky_relu": Operator(activations.leaky_relu),
    "logsigmoid": Operator(activations.logsigmoid),
    "mish": Operator(activations.mish),
    "pow": Operator(
        lambda b, x, *, factor=1.0: x**factor, attribute_inputs={"FactorTensor": "factor"}
    ),
    "prelu": Operator(activations.prelu, ("X", "Alpha")),
    "relu6": Operator(lambda b, x, *, threshold=6.0: b.relu6(x, threshold)),
    "selu": Operator(activations.selu),
    "softplus": Operator(lambda b, x, *, beta=1.0, threshold=20.0: b.softplus(x, beta, threshold)),
    "softshrink": Operator(activations.softshrink),
    "softsign": Operator(activations.softsign),
    "square": Operator(lambda b, x: x * x),
    "stanh": Operator(activations.stanh),
    "swish": Operator(activations.swish),
    "tanh_shrink": Operator(activations.tanh_shrink),
    "thresholded_relu": Operator(activations.thresholded_relu),
    # Other elementwise operators.
    "assign": _renamed("identity"),
    "cast": Operator(arithmetic.cast),
    "clip": Operator(
        lambda b, x, *, min, max: b.clip(x, min, max), attribute_inputs={"Min": "min", "Max": "max"}
    ),
    "dropout": Operator(
        arithmetic.dropout,
        outputs=("Out", "Mask"),
        attribute_inputs={"Seed": "seed"},
        instruction="dropout_infer",
    ),
    "fill_any_like": Operator(arithmetic.fill_any_like),
    "fill_constant": Operator(
        arithmetic.fill_constant,
        inputs=(),
        attribute_inputs={
            "ShapeTensorList": "shape",
            "ShapeTensor": "shape",
            "ValueTensor": "value",
        },
    ),
    "scale": Operator(arithmetic.scale, attribute_inputs={"ScaleTensor": "scale"}),
    "sum": Operator(plain("sum"), lists=("X",)),
    "where": _renamed("select", ("Condition", "X", "Y")),
    # Reductions, scans and ordering.
    **{name: Operator(arithmetic.reduction(name)) for name in _REDUCTIONS},
    "reduce_amax": Operator(arithmetic.reduction("reduce_max")),
    "reduce_amin": Operator(arithmetic.reduction("reduce_min")),
    "mean": Operator(lambda b, x: b.reshape(b.reduce_mean(x), [])),
    "cumsum": Operator(arithmetic.cumsum),
    "arg_max": Operator(arithmetic.position_of("argmax"), instruction="argmax"),
    "arg_min": Operator(arithmetic.position_of("argmin"), instruction="argmin"),
    "argsort": Operator(arithmetic.argsort, outputs=_WITH_INDICES, instruction="sort"),
    "top_k_v2": Operator(
        arithmetic.top_k, outputs=_WITH_INDICES, attribute_inputs={"K": "k"}, instruction="top_k"
    ),
    # Normalisation.
    "softmax": Operator(layers.softmax),
    "log_softmax": Operator(lambda b, x, *, axis=-1: b.log_softmax(x, [axis])),
    "layer_norm": Operator(
        layers.layer_norm,
        ("X", "Scale", "Bias"),
        ("Y", "Mean", "Variance"),
        optional=("Scale", "Bias"),
    ),
    "batch_norm": Operator(
        layers.batch_norm,
        ("X", "Scale", "Bias", "Mean", "Variance"),
        ("Y", "MeanOut", "VarianceOut", "SavedMean", "SavedVariance", "ReserveSpace"),
        attribute_inputs={"MomentumTensor": "momentum"},
        instruction="batchnorm",
    ),
    # Linear algebra, convolution and pooling.
    "matmul": Operator(layers.matmul, _XY),
    "matmul_v2": Operator(layers.matmul_v2, _XY),
    "bmm": Operator(plain("matmul"), _XY),
    "mul": Operator(layers.mul, _XY),
    "cholesky": Operator(lambda b, x, *, upper=False: b.cholesky(x, upper)),
    "triangular_solve": Operator(layers.triangular_solve, _XY),
    "conv2d": _convolution("conv2d"),
    "depthwise_conv2d": _convolution("depthwise_conv2d"),
    "pool2d": Operator(layers.pool2d),
    # Shapes.
    "reshape": Operator(shapes.reshape, attribute_inputs=_SHAPE_INPUTS),
    "reshape2": Operator(
        shapes.reshape, outputs=_WITH_XSHAPE, attribute_inputs=_SHAPE_INPUTS, instruction="reshape"
    ),
    "transpose": Operator(shapes.transpose),
    "transpose2": Operator(shapes.transpose, outputs=_WITH_XSHAPE, instruction="transpose"),
    "squeeze": Operator(shapes.squeeze),
    "squeeze2": Operator(shapes.squeeze, outputs=_WITH_XSHAPE, instruction="squeeze"),
    "unsqueeze": Operator(shapes.unsqueeze, attribute_inputs=_AXES_INPUTS),
    "unsqueeze2": Operator(
        shapes.unsqueeze,
        outputs=_WITH_XSHAPE,
        attribute_inputs=_AXES_INPUTS,
        instruction="expand_dims",
    ),
    "flatten2": Operator(shapes.flatten, outputs=_WITH_XSHAPE),
    "flatten_contiguous_range": Operator(shapes.flatten_range, outputs=_WITH_XSHAPE),
    "expand_v2": Operator(
        shapes.expand,
        attribute_inputs={"expand_shapes_tensor": "shape", "Shape": "shape"},
        instruction="broadcast_to",
    ),
    "tile": Operator(
        shapes.tile,
        attribute_inputs={"repeat_times_tensor": "repeat_times", "RepeatTimes": "repeat_times"},
    ),
    "concat": Operator(
        lambda b, xs, *, axis=0: b.concat(xs, axis),
        lists=("X",),
        attribute_inputs={"AxisTensor": "axis"},
    ),
    "stack": Operator(shapes.stack, outputs=("Y",), lists=("X",)),
    "unstack": Operator(shapes.unstack, outputs=("Y",), lists=("Y",)),
    "split": Operator(
        shapes.split,
        lists=("Out",),
        attribute_inputs={"AxisTensor": "axis", "SectionsTensorList": "sections"},
    ),
    "slice": Operator(shapes.slice, ("Input",), attribute_inputs=_RANGE_INPUTS),
    "strided_slice": Operator(
        shapes.strided_slice, ("Input",), attribute_inputs=_RANGE_INPUTS | _STRIDES_INPUTS
    ),
    "flip": Operator(lambda b, x, *, axis: b.flip(x, as_list(axis))),
    "reverse": Operator(lambda b, x, *, axis: b.reverse(x, as_list(axis))),
    "pad": Operator(lambda b, x, *, paddings, pad_value=0.0: b.pad(x, paddings, pad_value)),
    # Indexing.
    "gather": Operator(shapes.gather, ("X", "Index"), attribute_inputs={"Axis": "axis"}),
    "gather_nd": Operator(plain("gather_nd"), ("X", "Index")),
    "index_select": Operator(lambda b, x, index, *, dim=0: b.gather(x, index, dim), ("X", "Index")),
    "lookup_table_v2": Operator(shapes.lookup_table, ("W", "Ids"), instruction="lookup_table"),
    "one_hot_v2": Operator(
        shapes.one_hot, attribute_inputs={"depth_tensor": "depth"}, instruction="one_hot"
    ),
}
