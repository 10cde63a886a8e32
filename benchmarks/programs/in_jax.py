"""The programs in JAX, with its own function wherever it has one."""

import jax
import jax.numpy as jnp
from jax import Array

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


def conv_relu(x: Array, w: Array) -> list[Array]:
    return [jax.nn.relu(jax.lax.conv(x, w, window_strides=(1, 1), padding="SAME"))]
