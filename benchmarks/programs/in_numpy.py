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
    QUANTIZE_SCALE,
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
    return [(x + bias) * _normal_cdf(x + bias)]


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


def attention_causal(q: Array, k: Array, v: Array) -> list[Array]:
    scores = np.where(np.tri(q.shape[1]), SOFTMAX_SCALE * q @ k.swapaxes(-1, -2), -np.inf)
    return [_softmax(scores, -1) @ v]


def conv_relu(x: Array, w: Array) -> list[Array]:
    return [np.maximum(_convolve(x, w), 0)]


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


def lstm_cell(x: Array, h: Array, c: Array, *parameters: Array) -> list[Array]:
    w_x, w_h, bias_x, bias_h = parameters
    write, forget, candidate, read = np.hsplit(x @ w_x.T + bias_x + h @ w_h.T + bias_h, 4)
    c = _sigmoid(forget) * c + _sigmoid(write) * np.tanh(candidate)
    return [_sigmoid(read) * np.tanh(c), c]


def gru_cell(x: Array, h: Array, *parameters: Array) -> list[Array]:
    w_x, w_h, bias_x, bias_h = parameters
    from_x, from_h = np.hsplit(x @ w_x.T + bias_x, 3), np.hsplit(h @ w_h.T + bias_h, 3)
    reset, keep = (_sigmoid(from_x[i] + from_h[i]) for i in (0, 1))
    return [(1 - keep) * np.tanh(from_x[2] + reset * from_h[2]) + keep * h]


def swiglu(x: Array) -> list[Array]:
    gate, value = np.hsplit(x, 2)
    return [gate * _sigmoid(gate) * value]


def rotary_embedding(x: Array, cos: Array, sin: Array) -> list[Array]:
    low, high = np.split(x, 2, axis=2)
    turned = (low + 1j * high) * (cos + 1j * sin)
    return [np.concatenate([turned.real, turned.imag], axis=2)]


def softmax_backward(y: Array, dy: Array) -> list[Array]:
    return [y * (dy - (y * dy).sum(-1, keepdims=True))]


def bias_gelu_backward(x: Array, bias: Array, dy: Array) -> list[Array]:
    biased = x + bias
    density = np.exp(-(biased**2) / 2) / math.sqrt(2 * math.pi)
    dx = dy * (_normal_cdf(biased) + biased * density)
    return [dx, dx.sum(0)]


def batchnorm_and_gradients(x: Array, dy: Array, weight: Array, bias: Array) -> list[Array]:
    axes = (0, 2, 3)
    deviation = np.sqrt(x.var(axes, keepdims=True) + NORM_EPSILON)
    standardized = (x - x.mean(axes, keepdims=True)) / deviation
    through_variance = standardized * (dy * standardized).mean(axes, keepdims=True)
    dx = (dy - dy.mean(axes, keepdims=True) - through_variance) * weight[:, None, None] / deviation
    y = standardized * weight[:, None, None] + bias[:, None, None]
    return [y, dx, (dy * standardized).sum(axes), dy.sum(axes)]


def linear_backward(x: Array, w: Array, dy: Array) -> list[Array]:
    return [dy @ w, dy.T @ x, dy.sum(0)]


def conv_backward(x: Array, w: Array, dy: Array) -> list[Array]:
    dw = np.einsum("ncyxij,noyx->ocij", _windows(x, w.shape[-1]), dy, optimize=True)
    return [_convolve(dy, np.flip(w, (2, 3)).swapaxes(0, 1)), dw]


def cross_entropy(logits: Array, labels: Array) -> list[Array]:
    return [-np.log(_softmax(logits, 1)[np.arange(len(labels)), labels]).mean(keepdims=True)]


def binary_cross_entropy(logits: Array, targets: Array) -> list[Array]:
    chances = _sigmoid(logits)
    return [-np.log(np.where(targets, chances, 1 - chances)).mean()[None]]


def point_distances(x: Array, y: Array) -> list[Array]:
    return [np.linalg.norm(x[:, None] - y, axis=-1)]


def cosine_similarity(x: Array, y: Array) -> list[Array]:
    return [(x * y).sum(-1) / np.linalg.norm(x, axis=-1) / np.linalg.norm(y, axis=-1)]


def split_heads(x: Array) -> list[Array]:
    return [x.transpose(0, 2, 1, 3)]


def images_to_planes(images: Array, mean: Array) -> list[Array]:
    return [(images / 255 - mean).transpose(0, 3, 1, 2)]


def upsample_concat(coarse: Array, fine: Array) -> list[Array]:
    return [np.concatenate([coarse.repeat(2, 2).repeat(2, 3), fine], axis=1)]


def embedding_lookup(table: Array, ids: Array) -> list[Array]:
    return [table[ids]]


def sum_middle_axis(x: Array) -> list[Array]:
    return [x.sum(1)]


def max_outer_axes(x: Array) -> list[Array]:
    return [x.max((0, 2))]


def row_sum(x: Array) -> list[Array]:
    return [x.sum(-1)]


def vector_norm(x: Array) -> list[Array]:
    return [np.linalg.norm(x, axis=0, keepdims=True)]


def argmax_rows(x: Array) -> list[Array]:
    return [x.argmax(1)]


def cumsum_rows(x: Array) -> list[Array]:
    return [x.cumsum(1)]


def linear(x: Array, w: Array, bias: Array) -> list[Array]:
    return [x @ w.T + bias]


def conv_7x7_stride_2(x: Array, w: Array) -> list[Array]:
    return [_convolve(x, w, stride=2)]


def conv_1x1(x: Array, w: Array) -> list[Array]:
    return [_convolve(x, w)]


def conv_nhwc(x: Array, w: Array) -> list[Array]:
    return nchw_to_nhwc(_convolve(x.transpose(0, 3, 1, 2), w.transpose(0, 3, 1, 2)))


def depthwise_conv(x: Array, w: Array) -> list[Array]:
    return [np.einsum("ncyxij,cij->ncyx", _windows(x, w.shape[-1]), w[:, 0])]


def depthwise_conv_nhwc(x: Array, w: Array) -> list[Array]:
    return nchw_to_nhwc(*depthwise_conv(x.transpose(0, 3, 1, 2), w.transpose(0, 3, 1, 2)))


def conv_dilated(x: Array, w: Array) -> list[Array]:
    return [np.einsum("ncyxij,ocij->noyx", _windows(x, 13)[..., ::6, ::6], w, optimize=True)]


def max_pool(x: Array) -> list[Array]:
    return [_windows(x, 3, stride=2, padding=-math.inf).max((-2, -1))]


def average_pool_nhwc(x: Array) -> list[Array]:
    batch, height, width, channels = x.shape
    return [x.reshape(batch, height // 2, 2, width // 2, 2, channels).mean((2, 4))]


def global_average_pool(x: Array) -> list[Array]:
    return [x.mean((2, 3), keepdims=True)]


native_rmsnorm = rmsnorm


def quantize_int8(x: Array) -> list[Array]:
    return [np.rint(x * QUANTIZE_SCALE).clip(-128, 127)]


def linear_int8_weights(x: Array, w: Array, scales: Array) -> list[Array]:
    return [x @ w.T * scales]


def _windows(x: Array, size: int, stride: int = 1, padding: float = 0) -> Array:
    """The square of odd `size` around every `stride`th pixel, in two more dimensions."""
    widths = 2 * [(0, 0)] + 2 * [(size // 2, size // 2)]
    padded = np.pad(x, widths, constant_values=padding)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (size, size), axis=(2, 3))
    return windows[:, :, ::stride, ::stride]


def _convolve(x: Array, w: Array, stride: int = 1) -> Array:
    y: Array = np.einsum("ncyxij,ocij->noyx", _windows(x, w.shape[-1], stride), w, optimize=True)
    return y


def _sigmoid(x: Array) -> Array:
    chances: Array = 1 / (1 + np.exp(-x))
    return chances


def _normal_cdf(x: Array) -> Array:
    chances: Array = (1 + np.vectorize(math.erf, otypes=[np.float64])(x / math.sqrt(2))) / 2
    return chances


def _softmax(x: Array, axis: int) -> Array:
    """Standard normal inputs cannot overflow float64, so there is no need to shift them."""
    weights: Array = np.exp(x) / np.exp(x).sum(axis, keepdims=True)
    return weights


def _standardize_rows(x: Array) -> Array:
    deviation = np.sqrt(x.var(-1, keepdims=True) + NORM_EPSILON)
    standardized: Array = (x - x.mean(-1, keepdims=True)) / deviation
    return standardized
