"""Uses of every differentiable op, at points where it is smooth. A group shares one program."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

_RNG = np.random.default_rng(7)


@dataclass(frozen=True)
class Case:
    """`program(builder, *arrays)` is differentiated with respect to its float arrays."""

    name: str
    program: Callable
    arrays: tuple


def uniform(*shape, low=-2.0, high=2.0):
    return np.asarray(_RNG.uniform(low, high, shape))


def positive(*shape):
    return uniform(*shape, low=0.5, high=2.5)


def ints(values, dtype="int64"):
    return np.array(values, dtype)


def case(name, program, *arrays):
    return Case(f"{name} of {[list(array.shape) for array in arrays]}", program, arrays)


def op(name, *arrays, **attrs):
    return case(f"{name} {attrs}", lambda b, *xs: getattr(b, name)(*xs, **attrs), *arrays)


def each(names, *arrays, **attrs):
    return [op(name, *arrays, **attrs) for name in names.split()]


def constant_power(exponent):
    x = np.array([-1.5, 0, 0.7])
    return case(f"pow {exponent}", lambda b, x: b.pow(x, b.constant(exponent)), x)


def product_with_zeros():
    x = uniform(4, 5)
    x[1, 2] = x[2, [0, 4]] = x[3, 1:4] = 0
    return op("reduce_prod", x, axis=[1])


def cholesky(upper):
    def program(b, x):
        return b.cholesky(b.add(x, b.transpose(x, [0, 2, 1])), upper)

    return case(f"cholesky {upper=}", program, uniform(2, 3, 3) + 6 * np.eye(3))


def triangular_solve(left_side, upper, transpose_a):
    batch_a, batch_b = ([2, 1], [3]) if upper else ([], [2])
    a = uniform(*batch_a, 3, 3, low=-1, high=1) + 3 * np.eye(3)
    sides = uniform(*batch_b, *([3, 2] if left_side else [2, 3]))
    flags = {"left_side": left_side, "upper": upper, "transpose_a": transpose_a}
    return op("triangular_solve", a, sides, unit_diagonal=upper == transpose_a, **flags)


def pool(x, pooling_type, kernel_size, **attrs):
    return op("pool2d", x, pooling_type=pooling_type, kernel_size=kernel_size, **attrs)


def batch_norm(shape, channels, **attrs):
    parameters = [uniform(channels), uniform(channels), uniform(channels), positive(channels)]
    return op("batchnorm", uniform(*shape), *parameters, epsilon=0.01, **attrs)


def batch_norm_grad(shape, channels, **attrs):
    parameters = [uniform(channels), uniform(channels), positive(channels)]
    return op("batch_norm_grad", uniform(*shape), uniform(*shape), *parameters, **attrs)


def running_variance_alone(b, x, parameter):
    return b.batchnorm(x, parameter, parameter, parameter, parameter, is_test=False)[4]


def dropouts(b, x):
    modes = ["downgrade_in_infer", "upscale_in_train"]
    settings = itertools.product([0, 0.4, 1], modes, [False, True])
    return [b.dropout(x, p, mode, is_test, seed=3)[0] for p, mode, is_test in settings]


def attention(b, q, k, v):
    return b.matmul(b.softmax(b.matmul(q, k, transpose_y=True, alpha=0.5)), v)


def cross_entropy(b, x, w, labels):
    logits = b.matmul(b.gelu(x), w)
    return b.negative(b.reduce_mean(b.gather(b.log_softmax(logits), labels, 1)))


STRIDED = {"strides": [2, 1], "paddings": [1, 0], "dilations": [1, 2]}
SAME_NHWC = {"strides": [2, 2], "data_format": "NHWC", "padding_algorithm": "SAME"}

GROUPS = {
    "unary": [
        *each("exp expm1 erf sin cos sinh cosh tanh atan asinh abs negative identity", uniform(5)),
        *each("sqrt rsqrt log log2 log10 log1p", positive(5)),
        *each("cbrt reciprocal", positive(4) * [1, -1, 1, -1]),
        *each("asin acos atanh tan", uniform(5, low=-0.8, high=0.8)),
        op("acosh", positive(5) + 1),
        op("exp", uniform()),
    ],
    "activations": [
        *each("relu sigmoid gelu silu softplus", uniform(9)),
        op("softplus", uniform(9), beta=-2.0, threshold=1.0),
        op("relu6", uniform(9), threshold=1.0),
        op("clip", uniform(9), min=-1, max=0.5),
        op("clip", uniform(9), max=0.5),
        op("clip", uniform(9), min=1, max=-1),
        op("relu_grad", uniform(9), uniform(9)),
    ],
    "elementwise": [
        *each("floor ceil trunc round sign", uniform(5)),
        op("floor_divide", uniform(5), positive(5)),
        op("scale", uniform(5), scale=-1.5, bias=2.0, bias_after_scale=False),
        *each("cast bitcast_convert", uniform(5), dtype="float64"),
        op("select", uniform(5) > 0, uniform(5), uniform(5)),
        case("sum", lambda b, x, y: b.sum([x, y, x]), uniform(5), uniform(5)),
        op("dropout_infer", uniform(5), dropout_prob=0.3),
        op("dropout_infer", uniform(5), dropout_implementation="upscale_in_train"),
    ],
    "dropout": [case("dropouts", dropouts, uniform(20))],
    "binary": [
        *each("add subtract multiply max min atan2", uniform(6), uniform(6)),
        *each("divide mod remainder", 3 * uniform(6), positive(6) * [1, -1, 1, -1, 1, -1]),
        op("pow", positive(6), uniform(6)),
        op("pow", positive(6), np.zeros(6)),
        *(constant_power(exponent) for exponent in [0.0, 1.0, 2.0, 3.0]),
        case(
            "whole powers",
            lambda b, x: b.pow(x, b.constant([2.0, 3.0, -2.0, 0.0, 1.0, 2.0, 0.0])),
            np.array([-1.5, -0.5, -2, -1, 0, 0, 0]),
        ),
    ],
    "broadcasts": [
        op("add", uniform(2, 1, 3), uniform(4, 1)),
        op("multiply", uniform(2, 3, 3), uniform(3), axis=1),
        op("subtract", uniform(2), uniform(2, 2, 3), axis=0),
        op("divide", uniform(), positive(2, 3)),
        op("max", uniform(2, 3), uniform()),
        op("multiply", uniform(), uniform()),
        op("multiply", uniform(1), uniform()),
        op("multiply", uniform(0, 3), uniform(3)),
        op("elementwise_add_grad", uniform(2, 3, 2), uniform(2, 1, 2), uniform(3), axis=1),
    ],
    "reductions": [
        *each("reduce_sum reduce_mean reduce_max reduce_min", uniform(2, 3, 2), axis=[0, -1]),
        *each("reduce_sum reduce_max", uniform(3, 3), axis=[1], keepdim=True),
        *each("reduce_mean reduce_min", uniform(2, 3)),
        *each("reduce_sum reduce_max reduce_prod", uniform()),
        op("reduce_sum", uniform(2, 0), axis=[1]),
    ],
    "products": [product_with_zeros(), op("reduce_prod", uniform(2, 3, 2), axis=[2, 0])],
    "softmax": [
        *each("softmax log_softmax", uniform(3, 4)),
        *each("softmax log_softmax", uniform(2, 3, 2), axes=[0, 2]),
        *each("softmax log_softmax", uniform(), axes=[]),
    ],
    "trailing norms": [
        op("layer_norm", uniform(3, 5), uniform(5), uniform(5)),
        op("layer_norm", uniform(2, 2, 3), uniform(6), epsilon=0.1, begin_norm_axis=1),
        case("bias alone", lambda b, x, bias: b.layer_norm(x, None, bias), uniform(4), uniform(4)),
        op("rms_norm", uniform(3, 5), uniform(5)),
        op("rms_norm", uniform(2, 3), begin_norm_axis=0),
    ],
    "batch norm": [
        batch_norm([2, 3, 2, 1], 3, is_test=False, momentum=0.7),
        batch_norm([2, 1, 2, 3], 3, is_test=False, data_layout="NHWC"),
        batch_norm([2, 3, 2, 1], 3),
        case("running variance", running_variance_alone, uniform(2, 2, 1, 2), positive(2)),
        batch_norm_grad([2, 1, 2, 3], 3, data_layout="NHWC"),
    ],
    "views": [
        op("reshape", uniform(2, 3, 2), shape=[0, -1]),
        op("squeeze", uniform(1, 1)),
        op("expand_dims", uniform(), axes=[0, 1]),
        op("transpose", uniform(2, 3, 2), axis=[1, -1, 0]),
        *each("reverse flip", uniform(2, 3), axis=[0, 1, 0]),
        op("broadcast_to", uniform(3, 1), out_shape=[2, 3, 2]),
        op("broadcast_to", uniform(3), out_shape=[3, 3]),
        op("broadcast_to", uniform(), out_shape=[2]),
        op("broadcast_to", uniform(2, 3, 1), out_shape=[3, 2, 2, 2], broadcast_axes=[3, 0, 1]),
        op("slice", uniform(4, 5), axes=[1, 0], starts=[-1, 1], ends=[0, 9], strides=[-2, 2]),
        op("slice", uniform(4), axes=[0], starts=[2], ends=[3], decrease_axis=[0]),
        op("slice", uniform(4), axes=[0], starts=[2], ends=[2]),
    ],
    "assembly": [
        case("concat", lambda b, *xs: b.concat([*xs, xs[0]], -1), uniform(2, 3), uniform(2, 0)),
        case("concat of one", lambda b, x: b.concat([x]), uniform(4)),
        op("split", uniform(2, 4), num_or_sections=[2], axis=1),
        case("one part", lambda b, x: b.split(x, [1, -1, 2])[1], uniform(5, 2)),
        op("slice_assign", uniform(5), uniform(2), axes=[0], starts=[3], ends=[0], strides=[-2]),
        op("slice_assign", uniform(3), uniform(0), axes=[0], starts=[1], ends=[1]),
        op("repeat", uniform(2, 3), repeats=2, axis=0),
        op("pad", uniform(2, 3), paddings=[1, 0, 2, 1], value=3.0),
    ],
    "gathers": [
        op("gather", uniform(2, 4), ints([3, -1, 0, 3], "int16"), axis=1),
        op("gather", uniform(3, 2), ints([[2, 0], [-1, 0]]), axis=0),
        op("gather", uniform(2, 3), ints([[-1], [1]], "int32"), axis=1),
        op("gather", uniform(2, 3), ints([[1]]), axis=1),
        op("gather", uniform(1, 3), ints([[1], [1], [0]]), axis=1),
        op("gather_nd", uniform(2, 3, 2), ints([[[1, -1], [0, 1], [1, 2]]])),
        op("gather_nd", uniform(2, 3), ints([1, 2], "uint8")),
        op("gather_nd", uniform(3), ints([[], []])),
        op("lookup_table", uniform(4, 2), ints([[[1], [3]], [[1], [0]]]), padding_idx=-1),
        op("lookup_table", uniform(4, 2), ints([[2], [3], [2]], "int32"), padding_idx=-2),
        op("one_hot", ints([2, 0, 7]), uniform(1), uniform(1), depth=3, axis=0, dtype="float64"),
    ],
    "scatters": [
        *each("scatter_assign scatter_add", uniform(2, 4), uniform(2, 3), ints([3, 0, -1]), axis=1),
        *each("scatter_assign scatter_add", uniform(3), uniform(0), ints([])),
    ],
    "ordering": [
        op("sort", uniform(4, 3), axis=0, is_ascend=False),
        op("sort", uniform(5), axis=-1, is_ascend=True),
        op("sort", uniform(), axis=0, is_ascend=True),
        op("top_k", uniform(4, 3), k=2, axis=0, largest=True),
        op("top_k", uniform(2, 4), k=1, axis=-1, largest=False),
        op("top_k", uniform(), k=1, axis=0, largest=True),
        op("cumsum", uniform(2, 4)),
        op("cumsum", uniform(4, 2), axis=0, exclusive=True, reverse=True),
    ],
    "resize": [
        op("resize", uniform(1, 2, 3, 5), out_shape=[7, 2], mode="nearest"),
        op("resize", uniform(2, 1, 5, 3), out_shape=[3, 7], mode="bilinear"),
        op("resize", uniform(1, 1, 3, 5), out_shape=[5, 3], mode="bicubic"),
        op("resize", uniform(1, 1, 2, 3), out_shape=[2, 4], mode="bicubic"),
    ],
    "matrices": [
        op("matmul", uniform(2, 3), uniform(3, 4), alpha=-0.5),
        op("matmul", uniform(3, 2), uniform(4, 3), transpose_x=True, transpose_y=True),
        op("matmul", uniform(2, 0), uniform(0, 3)),
        op("mul", uniform(2, 2, 3), uniform(3, 2, 1), x_num_col_dims=-1),
        op("mul", uniform(2, 2, 3), uniform(4, 6), is_infer=True),
    ],
    "vectors": [
        op("matmul", uniform(3), uniform(3), transpose_x=True),
        op("matmul", uniform(3), uniform(2, 4, 3), transpose_y=True),
        op("matmul", uniform(2, 4, 3), uniform(3), transpose_y=True),
    ],
    "batches": [
        op("matmul", uniform(2, 2, 3), uniform(3, 4)),
        op("matmul", uniform(2, 1, 3, 2), uniform(3, 3, 2), transpose_x=True),
        op("matmul", uniform(1, 2, 3), uniform(2, 2, 1, 3), transpose_y=True),
    ],
    "cholesky": [cholesky(upper=False), cholesky(upper=True)],
    **{
        f"solve {left_side=}": [
            triangular_solve(left_side, *flags)
            for flags in itertools.product([False, True], repeat=2)
        ]
        for left_side in [False, True]
    },
    "convolution": [
        op("conv2d", uniform(2, 4, 4, 3), uniform(2, 2, 3, 2), groups=2, **STRIDED),
        op("depthwise_conv2d", uniform(1, 4, 3, 2), uniform(4, 3, 2, 1), **SAME_NHWC),
        op("conv", uniform(1, 2, 2, 2), uniform(3, 2, 1, 1)),
    ],
    "backward convolution": [
        op(
            "conv",
            uniform(2, 3, 2, 2),
            uniform(1, 2, 2, 2),
            conv_type="backward_data",
            output_shape=[1, 4, 3, 2],
            **SAME_NHWC,
        ),
        op(
            "conv",
            uniform(1, 2, 4, 3),
            uniform(1, 2, 2, 1),
            conv_type="backward_filter",
            output_shape=[2, 1, 3, 2],
            groups=2,
            **STRIDED,
        ),
    ],
    "max pooling": [
        pool(uniform(1, 2, 4, 3), "max", [3, 2], stride=[2, 1], padding=[1, 0]),
        pool(uniform(1, 3, 4, 2), "MAX", [2, 3], adaptive=True, data_format="NHWC"),
    ],
    "average pooling": [
        pool(uniform(1, 1, 4, 4), "avg", [3, 3], stride=[2, 2], padding=[1, 1], ceil_mode=True),
        pool(uniform(1, 1, 3, 3), "avg", [2, 2], padding=[1, 0], exclusive=False),
        pool(uniform(1, 2, 2, 2), "avg", [1, 1], global_pooling=True, data_format="NHWC"),
    ],
    "pooling gradients": [
        op(
            "pool2d_grad",
            uniform(1, 1, 3, 4),
            uniform(1, 1, 2, 3),
            uniform(1, 1, 2, 3),
            pooling_type=pooling_type,
            kernel_size=[2, 2],
        )
        for pooling_type in ["max", "avg"]
    ],
    "networks": [
        case("attention", attention, uniform(2, 2, 3), uniform(4, 3), uniform(4, 2)),
        case("cross-entropy", cross_entropy, uniform(3, 2), uniform(2, 4), ints([[3], [0], [3]])),
    ],
}
