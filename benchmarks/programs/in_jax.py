"""The programs in JAX, with its own function wherever it has one.

A random one first takes a seed, which differs from call to call.
"""

from collections.abc import Sequence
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


def _draw_mask(seed: Array, shape: tuple[int, ...]) -> Array:
    # On a CPU, this generator is several times as fast as the default and as "rbg".
    bits = jax.random.bits(jax.random.key(seed, impl="philox2x32"), shape, jnp.uint32)
    return bits >= jnp.uint32(DROPOUT_PROBABILITY * 2**32)


def _dropout(x: Array, mask: Array) -> Array:
    return jnp.where(mask, x * (1 / (1 - DROPOUT_PROBABILITY)), 0)
