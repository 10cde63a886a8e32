"""The programs in NetBuilder. Each also takes the builder."""

from itertools import chain

from cinn.frontend import NetBuilder, Variable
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


def add(b: NetBuilder, x: Variable, y: Variable) -> list[Variable]:
    return [x + y]


def dropout_infer(b: NetBuilder, x: Variable) -> list[Variable]:
    return [b.dropout_infer(x, 0.5, "downgrade_in_infer")]


def add_dropout_relu(b: NetBuilder, x: Variable, y: Variable) -> list[Variable]:
    kept = b.dropout_infer(x + y, 0.1, "downgrade_in_infer")
    return [b.relu(kept), b.relu6(kept)]


def bias_relu(b: NetBuilder, x: Variable, bias: Variable) -> list[Variable]:
    return [b.relu(x + bias)]


def bias_gelu(b: NetBuilder, x: Variable, bias: Variable) -> list[Variable]:
    return [b.gelu(x + bias)]


def adam(
    b: NetBuilder, parameter: Variable, gradient: Variable, m: Variable, v: Variable
) -> list[Variable]:
    m = ADAM_BETA1 * m + (1 - ADAM_BETA1) * gradient
    v = ADAM_BETA2 * v + (1 - ADAM_BETA2) * gradient * gradient
    return [parameter - ADAM_STEP_SIZE * m / (b.sqrt(v) + ADAM_EPSILON), m, v]


def scaled_softmax(b: NetBuilder, x: Variable) -> list[Variable]:
    return [b.softmax(SOFTMAX_SCALE * x, [-1])]


def softmax_middle_axis(b: NetBuilder, x: Variable) -> list[Variable]:
    return [b.softmax(x, [1])]


def residual_layernorm(
    b: NetBuilder, x: Variable, residual: Variable, weight: Variable, bias: Variable
) -> list[Variable]:
    return [_standardize_rows(b, x + residual) * weight + bias]


def group_norm(b: NetBuilder, x: Variable, weight: Variable, bias: Variable) -> list[Variable]:
    groups = _standardize_rows(b, b.reshape(x, [0, NORM_GROUPS, -1]))
    scaled = b.multiply(b.reshape(groups, x.shape()), weight, axis=1)
    return [b.add(scaled, bias, axis=1)]


def rmsnorm(b: NetBuilder, x: Variable, weight: Variable) -> list[Variable]:
    return [x * b.rsqrt(_row_mean(b, x * x) + RMS_EPSILON) * weight]


def logsumexp(b: NetBuilder, x: Variable) -> list[Variable]:
    peak = b.reduce_max(x, [-1])
    total = b.reduce_sum(b.exp(x - b.expand_dims(peak, [-1])), [-1])
    return [b.log(total) + peak]


def column_sum(b: NetBuilder, x: Variable) -> list[Variable]:
    return [b.reduce_sum(x, [0])]


def channel_moments(b: NetBuilder, x: Variable) -> list[Variable]:
    return [b.reduce_sum(x, [0, 2, 3]), b.reduce_sum(x * x, [0, 2, 3])]


def transpose_add(b: NetBuilder, x: Variable, y: Variable) -> list[Variable]:
    return [b.transpose(x, [1, 0]) + y]


def nchw_to_nhwc(b: NetBuilder, x: Variable) -> list[Variable]:
    return [b.transpose(x, [0, 2, 3, 1])]


def strided_product(b: NetBuilder, x: Variable) -> list[Variable]:
    width = x.shape()[1]
    even, odd = (b.slice(x, [1], [start], [width], strides=[2]) for start in (0, 1))
    return [even * odd]


def matmul(b: NetBuilder, x: Variable, y: Variable) -> list[Variable]:
    return [b.matmul(x, y)]


def mlp(
    b: NetBuilder, x: Variable, w1: Variable, b1: Variable, w2: Variable, b2: Variable
) -> list[Variable]:
    return [b.matmul(b.gelu(b.matmul(x, w1) + b1), w2) + b2]


def attention(b: NetBuilder, q: Variable, k: Variable, v: Variable) -> list[Variable]:
    scores = b.matmul(q, k, transpose_y=True, alpha=SOFTMAX_SCALE)
    return [b.matmul(b.softmax(scores), v)]


def conv_relu(b: NetBuilder, x: Variable, w: Variable) -> list[Variable]:
    return [b.relu(b.conv2d(x, w, paddings=[1, 1]))]


def bias_dropout_residual(
    b: NetBuilder, x: Variable, bias: Variable, residual: Variable
) -> list[Variable]:
    kept, _ = b.dropout(x + bias, DROPOUT_PROBABILITY, "upscale_in_train")
    return [kept + residual]


def layernorm_and_gradients(
    b: NetBuilder, x: Variable, dy: Variable, weight: Variable, bias: Variable
) -> list[Variable]:
    y = b.layer_norm(x, weight, bias, NORM_EPSILON)
    return [y, *b.grad([y], [x, weight, bias], [dy])]


def training_step(b: NetBuilder, x: Variable, labels: Variable, *state: Variable) -> list[Variable]:
    w1, b1, w2, b2 = parameters = state[:4]
    hidden, mask = b.dropout(b.relu(b.matmul(x, w1) + b1), DROPOUT_PROBABILITY, "upscale_in_train")
    log_chances = b.log_softmax(b.matmul(hidden, w2) + b2)
    one, zero = (b.fill_constant([1], value, dtype="float32") for value in (1, 0))
    is_label = b.one_hot(labels, one, zero, log_chances.shape()[1])
    loss = b.reduce_sum(log_chances * is_label) / -x.shape()[0]
    steps = zip(parameters, b.grad([loss], parameters), state[4:8], state[8:], strict=True)
    updates = [adam(b, *step) for step in steps]
    return [loss, *chain(*zip(*updates, strict=True)), mask]


def _row_mean(b: NetBuilder, x: Variable) -> Variable:
    return b.reduce_sum(x, [-1], keepdim=True) / x.shape()[-1]


def _standardize_rows(b: NetBuilder, x: Variable) -> Variable:
    centered = x - _row_mean(b, x)
    return centered * b.rsqrt(_row_mean(b, centered * centered) + NORM_EPSILON)
