"""Records Paddle's matrix products, convolutions, pooling and normalisations."""

import math
from collections.abc import Callable
from typing import Any

from cinn.frontend import NetBuilder, Variable
from cinn.testing._operators.conventions import HALVES, Ints, as_dtype, as_list, with_rank


def matmul(
    b: NetBuilder,
    x: Variable,
    y: Variable,
    *,
    transpose_X: bool = False,
    transpose_Y: bool = False,
    alpha: float = 1.0,
) -> Variable:
    product = b.matmul(x, y, transpose_X, transpose_Y, alpha)
    return with_rank(b, product, 0) if len(x.shape()) == len(y.shape()) == 1 else product


def matmul_v2(
    b: NetBuilder, x: Variable, y: Variable, *, trans_x: bool = False, trans_y: bool = False
) -> Variable:
    return matmul(b, x, y, transpose_X=trans_x, transpose_Y=trans_y)


def mul(
    b: NetBuilder, x: Variable, y: Variable, *, x_num_col_dims: int = 1, y_num_col_dims: int = 1
) -> Variable:
    return b.mul(x, y, x_num_col_dims, y_num_col_dims)


def triangular_solve(
    b: NetBuilder,
    x: Variable,
    y: Variable,
    *,
    upper: bool = True,
    transpose: bool = False,
    unitriangular: bool = False,
) -> Variable:
    return b.triangular_solve(x, y, True, upper, transpose, unitriangular)


def convolution(method: str) -> Callable[..., Variable]:
    def record(
        b: NetBuilder,
        x: Variable,
        w: Variable,
        *,
        strides: Ints = (1, 1),
        paddings: Ints = (0, 0),
        dilations: Ints = (1, 1),
        groups: int = 1,
        data_format: str = "NCHW",
        padding_algorithm: str = "EXPLICIT",
        fuse_relu_before_depthwise_conv: bool = False,
    ) -> Any:
        if fuse_relu_before_depthwise_conv:
            x = b.relu(x)
        channels_last = data_format == "NHWC"
        if channels_last:
            w = b.transpose(w, [0, 2, 3, 1])  # Paddle's weights are OIHW in both formats.
        if padding_algorithm != "EXPLICIT":
            paddings = (0, 0)
        if padding_algorithm == "SAME":
            dilations = (1, 1)  # Paddle drops them.
        if len(paddings) == 4:  # Top, bottom, left and right.
            x = b.pad(x, [0, 0, *paddings, 0, 0] if channels_last else [0, 0, 0, 0, *paddings])
            paddings = (0, 0)
        convolve = getattr(b, method)
        return convolve(x, w, strides, paddings, dilations, groups, data_format, padding_algorithm)

    return record


def pool2d(
    b: NetBuilder,
    x: Variable,
    *,
    pooling_type: str,
    ksize: Ints,
    strides: Ints = (1, 1),
    paddings: Ints = (0, 0),
    ceil_mode: bool = False,
    exclusive: bool = True,
    global_pooling: bool = False,
    data_format: str = "NCHW",
    adaptive: bool = False,
    padding_algorithm: str = "EXPLICIT",
) -> Variable:
    if len(paddings) == 4:
        top, bottom, left, right = paddings
        paddings = (top, left, bottom, right)
    return b.pool2d(
        x,
        pooling_type,
        as_list(ksize),
        strides,
        paddings,
        ceil_mode=ceil_mode,
        exclusive=exclusive,
        global_pooling=global_pooling,
        data_format=data_format,
        adaptive=adaptive,
        padding_algorithm=padding_algorithm,
    )


def softmax(
    b: NetBuilder, x: Variable, *, axis: int = -1, data_format: str = "AnyLayout"
) -> Variable:
    return b.softmax(x, [axis])


def layer_norm(
    b: NetBuilder,
    x: Variable,
    scale: Variable | None,
    bias: Variable | None,
    *,
    epsilon: float = 1e-5,
    begin_norm_axis: int = 1,
) -> tuple[Variable, Callable[[], Variable], Callable[[], Variable]]:
    def rows() -> Variable:
        wide = as_dtype(b, x, "float32") if x.type() in HALVES else x
        return b.reshape(wide, [math.prod(x.shape()[:begin_norm_axis]), -1])

    def variance() -> Variable:
        values = rows()
        centred = values - b.reduce_mean(values, [1], True)
        return b.reduce_mean(centred * centred, [1])

    y = b.layer_norm(x, scale, bias, epsilon, begin_norm_axis)
    return y, lambda: b.reduce_mean(rows(), [1]), variance


def batch_norm(
    b: NetBuilder,
    x: Variable,
    scale: Variable,
    bias: Variable,
    mean: Variable,
    variance: Variable,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    data_layout: str = "NCHW",
    is_test: bool = False,
    use_global_stats: bool = False,
    trainable_statistics: bool = False,
) -> tuple[Variable | Callable[[], Variable], ...]:
    is_frozen = use_global_stats or (is_test and not trainable_statistics)
    results = b.batchnorm(x, scale, bias, mean, variance, epsilon, momentum, data_layout, is_frozen)
    if is_frozen:
        return results[0], mean, variance
    y, batch_mean, batch_variance, new_mean, new_variance = results
    # Paddle's SavedVariance is the reciprocal of the standard deviation.
    return y, new_mean, new_variance, batch_mean, lambda: b.rsqrt(batch_variance + epsilon)
