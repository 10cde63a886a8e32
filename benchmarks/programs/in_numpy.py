"""The programs in NumPy. Run in float64, they are the reference for every engine.

A random one first takes the mask that the engine drew. Its `mask_of_` function finds that.
"""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from programs import (
    ADAM_BETA1,
    ADAM_BETA2,
    ADAM_EPSILON,
    ADAM_STEP_SIZE,
    DROPOUT_PROBABILITY,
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


def bias_dropout_residual(mask: Array, x: Array, bias: Array, residual: Array) -> list[Array]:
    return [(x + bias) * mask / (1 - DROPOUT_PROBABILITY) + residual]


def mask_of_bias_dropout_residual(inputs: Sequence[Array], outputs: Sequence[Array]) -> Array:
    mask: Array = outputs[0] != inputs[2]
    return mask


def layernorm_and_gradients(x: Array, dy: Array, weight: Array, bias: Array) -> list[Array]:
    standardized = _standardize_rows(x)
    scaled = dy * weight
    through_variance = standardized * (scaled * standardized).mean(-1, keepdims=True)
    dx = scaled - scaled.mean(-1, keepdims=True) - through_variance
    dx /= np.sqrt(x.var(-1, keepdims=True) + NORM_EPSILON)
    return [standardized * weight + bias, dx, (dy * standardized).sum(0), dy.sum(0)]


def training_step(mask: Array, x: Array, labels: Array, *state: Array) -> list[Array]:
    w1, b1, w2, b2 = state[:4]
    linear = x @ w1 + b1
    gate = (linear > 0) * mask / (1 - DROPOUT_PROBABILITY)
    hidden = linear * gate
    chances = _softmax(hidden @ w2 + b2, axis=1)
    is_label = labels[:, None] == np.arange(len(b2))
    loss = -np.log(chances[is_label]).mean(keepdims=True)

    d_logits = (chances - is_label) / len(x)
    d_linear = d_logits @ w2.T * gate
    gradients = [x.T @ d_linear, d_linear.sum(0), hidden.T @ d_logits, d_logits.sum(0)]
    updates = map(adam, state[:4], gradients, state[4:8], state[8:])
    return [loss, *chain(*zip(*updates, strict=True)), mask]


def mask_of_training_step(inputs: Sequence[Array], outputs: Sequence[Array]) -> Array:
    mask: Array = outputs[-1] != 0
    return mask


def _softmax(x: Array, axis: int) -> Array:
    """Standard normal inputs cannot overflow float64, so there is no need to shift them."""
    weights: Array = np.exp(x) / np.exp(x).sum(axis, keepdims=True)
    return weights


def _standardize_rows(x: Array) -> Array:
    deviation = np.sqrt(x.var(-1, keepdims=True) + NORM_EPSILON)
    standardized: Array = (x - x.mean(-1, keepdims=True)) / deviation
    return standardized
