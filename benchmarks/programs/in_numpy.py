"""The programs in NumPy. Run in float64, they are the reference for every engine."""

import math

import numpy as np

from programs import (
    ADAM_BETA1,
    ADAM_BETA2,
    ADAM_EPSILON,
    ADAM_STEP_SIZE,
    NORM_EPSILON,
    NORM_GROUPS,
    RMS_EPSILON,
    SOFTMAX_SCALE,
)
from workloads import Array


def add(x: Array, y: Array) -> list[Array]:
    return [x + y]


def dropout_infer(x: Array) -> list[Array]:
    return [x * 0.5]


def add_dropout_relu(x: Array, y: Array) -> list[Array]:
    kept = (x + y) * 0.9
    return [np.maximum(kept, 0), np.clip(kept, 0, 6)]


def bias_relu(x: Array, bias: Array) -> list[Array]:
    return [np.maximum(x + bias, 0)]


def bias_gelu(x: Array, bias: Array) -> list[Array]:
    erf = np.vectorize(math.erf, otypes=[np.float64])
    biased = x + bias
    return [biased / 2 * (1 + erf(biased / math.sqrt(2)))]


def adam(parameter: Array, gradient: Array, m: Array, v: Array) -> list[Array]:
    m = ADAM_BETA1 * m + (1 - ADAM_BETA1) * gradient
    v = ADAM_BETA2 * v + (1 - ADAM_BETA2) * gradient * gradient
    return [parameter - ADAM_STEP_SIZE * m / (np.sqrt(v) + ADAM_EPSILON), m, v]


def scaled_softmax(x: Array) -> list[Array]:
    return [_softmax(SOFTMAX_SCALE * x, axis=-1)]


def softmax_middle_axis(x: Array) -> list[Array]:
    return [_softmax(x, axis=1)]


def residual_layernorm(x: Array, residual: Array, weight: Array, bias: Array) -> list[Array]:
    return [_standardize_rows(x + residual) * weight + bias]


def group_norm(x: Array, weight: Array, bias: Array) -> list[Array]:
    groups = _standardize_rows(x.reshape(len(x), NORM_GROUPS, -1))
    return [groups.reshape(x.shape) * weight[:, None, None] + bias[:, None, None]]


def rmsnorm(x: Array, weight: Array) -> list[Array]:
    return [x / np.sqrt((x * x).mean(-1, keepdims=True) + RMS_EPSILON) * weight]


def logsumexp(x: Array) -> list[Array]:
    return [np.log(np.exp(x).sum(-1))]


def column_sum(x: Array) -> list[Array]:
    return [x.sum(0)]


def channel_moments(x: Array) -> list[Array]:
    return [x.sum((0, 2, 3)), (x * x).sum((0, 2, 3))]


def transpose_add(x: Array, y: Array) -> list[Array]:
    return [x.T + y]


def nchw_to_nhwc(x: Array) -> list[Array]:
    return [x.transpose(0, 2, 3, 1)]


def strided_product(x: Array) -> list[Array]:
    return [x[:, 0::2] * x[:, 1::2]]


def matmul(x: Array, y: Array) -> list[Array]:
    return [x @ y]


def mlp(x: Array, w1: Array, b1: Array, w2: Array, b2: Array) -> list[Array]:
    (hidden,) = bias_gelu(x @ w1, b1)
    return [hidden @ w2 + b2]


def attention(q: Array, k: Array, v: Array) -> list[Array]:
    return [_softmax(SOFTMAX_SCALE * q @ k.swapaxes(-1, -2), -1) @ v]


def conv_relu(x: Array, w: Array) -> list[Array]:
    padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, w.shape[2:], axis=(2, 3))
    return [np.maximum(np.einsum("ncyxij,ocij->noyx", windows, w, optimize=True), 0)]


def _softmax(x: Array, axis: int) -> Array:
    """Standard normal inputs cannot overflow float64, so there is no need to shift them."""
    weights: Array = np.exp(x) / np.exp(x).sum(axis, keepdims=True)
    return weights


def _standardize_rows(x: Array) -> Array:
    deviation = np.sqrt(x.var(-1, keepdims=True) + NORM_EPSILON)
    standardized: Array = (x - x.mean(-1, keepdims=True)) / deviation
    return standardized
