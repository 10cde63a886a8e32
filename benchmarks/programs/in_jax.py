"""The programs in JAX, with its own function unless another spelling was measured to be faster.

A random one first takes a seed, which differs from call to call.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import chain

import jax
import jax.numpy as jnp
from jax import Array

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


def add(x: Array, y: Array) -> list[Array]:
    return [x + y]


def dropout_infer(x: Array) -> list[Array]:
    return [x * 0.5]


def add_dropout_relu(x: Array, y: Array) -> list[Array]:
    kept = (x + y) * 0.9
    return [jax.nn.relu(kept), jax.nn.relu6(kept)]


def bias_relu(x: Array, bias: Array) -> list[Array]:
    return [jax.nn.relu(x + bias)]


def bias_gelu(x: Array, bias: Array) -> list[Array]:
    return [jax.nn.gelu(x + bias, approximate=False)]


def adam(parameter: Array, gradient: Array, m: Array, v: Array) -> list[Array]:
    m = ADAM_BETA1 * m + (1 - ADAM_BETA1) * gradient
    v = ADAM_BETA2 * v + (1 - ADAM_BETA2) * gradient * gradient
    return [parameter - ADAM_STEP_SIZE * m / (jnp.sqrt(v) + ADAM_EPSILON), m, v]


def scaled_softmax(x: Array) -> list[Array]:
    return [jax.nn.softmax(SOFTMAX_SCALE * x, axis=-1)]


def softmax_middle_axis(x: Array) -> list[Array]:
    return [jax.nn.softmax(x, axis=1)]


def residual_layernorm(x: Array, residual: Array, weight: Array, bias: Array) -> list[Array]:
    return [jax.nn.standardize(x + residual, epsilon=NORM_EPSILON) * weight + bias]


def group_norm(x: Array, weight: Array, bias: Array) -> list[Array]:
    groups = jax.nn.standardize(x.reshape(len(x), NORM_GROUPS, -1), epsilon=NORM_EPSILON)
    return [groups.reshape(x.shape) * weight[:, None, None] + bias[:, None, None]]


def rmsnorm(x: Array, weight: Array) -> list[Array]:
    return [x * jax.lax.rsqrt((x * x).mean(-1, keepdims=True) + RMS_EPSILON) * weight]


def logsumexp(x: Array) -> list[Array]:
    return [jax.nn.logsumexp(x, axis=-1)]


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
    return [jax.nn.gelu(x @ w1 + b1, approximate=False) @ w2 + b2]


def attention(q: Array, k: Array, v: Array) -> list[Array]:
    # jax.nn.dot_product_attention is the same on a CPU, but wants the heads after the positions.
    return [jax.nn.softmax(SOFTMAX_SCALE * (q @ k.mT)) @ v]


def attention_causal(q: Array, k: Array, v: Array) -> list[Array]:
    scores = jnp.where(jnp.tri(q.shape[1], dtype=bool), SOFTMAX_SCALE * (q @ k.mT), -jnp.inf)
    return [jax.nn.softmax(scores) @ v]


def conv_relu(x: Array, w: Array) -> list[Array]:
    return [jax.nn.relu(jax.lax.conv(x, w, window_strides=(1, 1), padding="SAME"))]


def bias_dropout_residual(seed: Array, x: Array, bias: Array, residual: Array) -> list[Array]:
    return [_dropout(x + bias, _draw_mask(seed, x.shape)) + residual]


def layernorm_and_gradients(x: Array, dy: Array, weight: Array, bias: Array) -> list[Array]:
    def layernorm(x: Array, weight: Array, bias: Array) -> Array:
        return jax.nn.standardize(x, epsilon=NORM_EPSILON) * weight + bias

    y, backward = jax.vjp(layernorm, x, weight, bias)
    return [y, *backward(dy)]


def training_step(seed: Array, x: Array, labels: Array, *state: Array) -> list[Array]:
    mask = _draw_mask(seed, (len(x), len(state[1])))

    def loss_of(parameters: Sequence[Array]) -> Array:
        w1, b1, w2, b2 = parameters
        log_chances = jax.nn.log_softmax(_dropout(jax.nn.relu(x @ w1 + b1), mask) @ w2 + b2)
        return -jnp.take_along_axis(log_chances, labels[:, None], axis=1).mean()

    loss, gradients = jax.value_and_grad(loss_of)(state[:4])
    updates = map(adam, state[:4], gradients, state[4:8], state[8:])
    return [loss[None], *chain(*zip(*updates, strict=True)), mask]


def lstm_cell(x: Array, h: Array, c: Array, *parameters: Array) -> list[Array]:
    from_x, from_h = _gate_terms(x, h, *parameters)
    write, forget, candidate, read = jnp.split(from_x + from_h, 4, axis=1)
    c = jax.nn.sigmoid(forget) * c + jax.nn.sigmoid(write) * jnp.tanh(candidate)
    return [jax.nn.sigmoid(read) * jnp.tanh(c), c]


def gru_cell(x: Array, h: Array, *parameters: Array) -> list[Array]:
    from_x, from_h = (jnp.split(terms, 3, axis=1) for terms in _gate_terms(x, h, *parameters))
    reset, keep = (jax.nn.sigmoid(from_x[i] + from_h[i]) for i in (0, 1))
    candidate = jnp.tanh(from_x[2] + reset * from_h[2])
    return [candidate + keep * (h - candidate)]


def swiglu(x: Array) -> list[Array]:
    gate, value = jnp.split(x, 2, axis=1)
    return [jax.nn.silu(gate) * value]


def rotary_embedding(x: Array, cos: Array, sin: Array) -> list[Array]:
    low, high = jnp.split(x, 2, axis=2)
    return [jnp.concatenate([low * cos - high * sin, high * cos + low * sin], axis=2)]


def softmax_backward(y: Array, dy: Array) -> list[Array]:
    return [y * (dy - (y * dy).sum(-1, keepdims=True))]


def bias_gelu_backward(x: Array, bias: Array, dy: Array) -> list[Array]:
    return list(jax.vjp(bias_gelu, x, bias)[1]([dy]))


def batchnorm_and_gradients(x: Array, dy: Array, weight: Array, bias: Array) -> list[Array]:
    def batchnorm(x: Array, weight: Array, bias: Array) -> Array:
        standardized = jax.nn.standardize(x, (0, 2, 3), epsilon=NORM_EPSILON)
        return standardized * weight[:, None, None] + bias[:, None, None]

    y, backward = jax.vjp(batchnorm, x, weight, bias)
    return [y, *backward(dy)]


def linear_backward(x: Array, w: Array, dy: Array) -> list[Array]:
    return [dy @ w, dy.T @ x, dy.sum(0)]


def conv_backward(x: Array, w: Array, dy: Array) -> list[Array]:
    return list(jax.vjp(lambda x, w: jax.lax.conv(x, w, (1, 1), "SAME"), x, w)[1](dy))


def cross_entropy(logits: Array, labels: Array) -> list[Array]:
    picked = jnp.take_along_axis(logits, labels[:, None], axis=1)[:, 0]
    return [(jax.nn.logsumexp(logits, axis=1) - picked).mean(keepdims=True)]


def binary_cross_entropy(logits: Array, targets: Array) -> list[Array]:
    return [(jax.nn.softplus(logits) - logits * targets).mean()[None]]


def point_distances(x: Array, y: Array) -> list[Array]:
    return [jnp.sqrt(sum((x[:, None, i] - y[:, i]) ** 2 for i in range(x.shape[1])))]


def cosine_similarity(x: Array, y: Array) -> list[Array]:
    return [(x * y).sum(-1) * jax.lax.rsqrt((x * x).sum(-1) * (y * y).sum(-1))]


def split_heads(x: Array) -> list[Array]:
    return [x.transpose(0, 2, 1, 3)]


def images_to_planes(images: Array, mean: Array) -> list[Array]:
    return [images.transpose(0, 3, 1, 2).astype(jnp.float32) * (1 / 255) - mean[:, None, None]]


def upsample_concat(coarse: Array, fine: Array) -> list[Array]:
    return [jnp.concatenate([coarse.repeat(2, 2).repeat(2, 3), fine], axis=1)]


def embedding_lookup(table: Array, ids: Array) -> list[Array]:
    return [table[ids]]


def sum_middle_axis(x: Array) -> list[Array]:
    return [x.sum(1)]


def max_outer_axes(x: Array) -> list[Array]:
    return [x.max((0, 2))]


def row_sum(x: Array) -> list[Array]:
    return [x.sum(-1)]


def vector_norm(x: Array) -> list[Array]:
    return [jnp.linalg.norm(x, keepdims=True)]


def argmax_rows(x: Array) -> list[Array]:
    columns = jnp.arange(x.shape[1], dtype=jnp.int32)
    return [jnp.where(x == x.max(1, keepdims=True), columns, len(columns)).min(1)]


def cumsum_rows(x: Array) -> list[Array]:
    return [x.cumsum(1)]


def linear(x: Array, w: Array, bias: Array) -> list[Array]:
    return [jnp.inner(x, w) + bias]


def conv_7x7_stride_2(x: Array, w: Array) -> list[Array]:
    return [jax.lax.conv(x, w, window_strides=(2, 2), padding=[(3, 3), (3, 3)])]


def conv_1x1(x: Array, w: Array) -> list[Array]:
    batch, channels, *image = x.shape
    weights = jnp.broadcast_to(w[:, :, 0, 0], (batch, len(w), channels))
    return [(weights @ x.reshape(batch, channels, -1)).reshape(batch, len(w), *image)]


def conv_nhwc(x: Array, w: Array) -> list[Array]:
    layouts = ("NHWC", "OHWI", "NHWC")
    return [jax.lax.conv_general_dilated(x, w, (1, 1), "SAME", dimension_numbers=layouts)]


def depthwise_conv(x: Array, w: Array) -> list[Array]:
    # Tens of times as fast on a CPU as a convolution with `feature_group_count`.
    taps = w.reshape(len(w), -1).T[..., None, None]
    return [sum(map(jnp.multiply, _shifted_3x3(x, stride=1, padding=0), taps))]


def depthwise_conv_nhwc(x: Array, w: Array) -> list[Array]:
    padded, (height, width) = jnp.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)]), x.shape[1:3]
    shifted = [padded[:, i : i + height, j : j + width] for i in range(3) for j in range(3)]
    return [sum(map(jnp.multiply, shifted, w.reshape(len(w), -1).T))]


def conv_dilated(x: Array, w: Array) -> list[Array]:
    return [jax.lax.conv_general_dilated(x, w, (1, 1), "SAME", rhs_dilation=(6, 6))]


def max_pool(x: Array) -> list[Array]:
    return [reduce(jnp.maximum, _shifted_3x3(x, stride=2, padding=-jnp.inf))]


def average_pool_nhwc(x: Array) -> list[Array]:
    window = (1, 2, 2, 1)
    return [jax.lax.reduce_window(x, 0.0, jax.lax.add, window, window, "VALID") / 4]


def global_average_pool(x: Array) -> list[Array]:
    return [x.mean((2, 3), keepdims=True)]


def native_rmsnorm(x: Array, weight: Array) -> list[Array]:
    (y,) = rmsnorm(x.astype(jnp.float32), weight)
    return [y.astype(x.dtype)]


def quantize_int8(x: Array) -> list[Array]:
    return [jnp.rint(x * QUANTIZE_SCALE).clip(-128, 127).astype(jnp.int8)]


def linear_int8_weights(x: Array, w: Array, scales: Array) -> list[Array]:
    return [((x * w).sum(1) * scales)[None]]  # x is one row.


def _shifted_3x3(x: Array, stride: int, padding: float) -> list[Array]:
    """What each cell of a 3x3 window sees."""
    height, width = x.shape[2:]
    padded = jnp.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=padding)
    return [
        padded[:, :, i : i + height : stride, j : j + width : stride]
        for i in range(3)
        for j in range(3)
    ]


def _gate_terms(x: Array, h: Array, *parameters: Array) -> list[Array]:
    w_x, w_h, bias_x, bias_h = parameters
    return [*linear(x, w_x, bias_x), *linear(h, w_h, bias_h)]


def _draw_mask(seed: Array, shape: tuple[int, ...]) -> Array:
    # On a CPU, this generator is several times as fast as the default and as "rbg".
    bits = jax.random.bits(jax.random.key(seed, impl="philox2x32"), shape, jnp.uint32)
    return bits >= jnp.uint32(DROPOUT_PROBABILITY * 2**32)


def _dropout(x: Array, mask: Array) -> Array:
    return jnp.where(mask, x * (1 / (1 - DROPOUT_PROBABILITY)), 0)
