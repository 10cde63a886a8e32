"""The programs in NetBuilder. Each also takes the builder."""

import math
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
    QUANTIZE_SCALE,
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


def attention_causal(b: NetBuilder, q: Variable, k: Variable, v: Variable) -> list[Variable]:
    scores = b.matmul(q, k, transpose_y=True, alpha=SOFTMAX_SCALE)
    shape = scores.shape()
    query, key = (b.broadcast_to(b.arange(0, shape[i], 1, "int32"), shape, [i]) for i in (1, 2))
    hidden = b.fill_constant(shape, -math.inf, dtype="float32")
    return [b.matmul(b.softmax(b.select(key <= query, scores, hidden)), v)]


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


def lstm_cell(
    b: NetBuilder, x: Variable, h: Variable, c: Variable, *parameters: Variable
) -> list[Variable]:
    from_x, from_h = _gate_terms(b, x, h, *parameters)
    write, forget, candidate, read = b.split(from_x + from_h, [4], axis=1)
    c = b.sigmoid(forget) * c + b.sigmoid(write) * b.tanh(candidate)
    return [b.sigmoid(read) * b.tanh(c), c]


def gru_cell(b: NetBuilder, x: Variable, h: Variable, *parameters: Variable) -> list[Variable]:
    from_x, from_h = (b.split(terms, [3], axis=1) for terms in _gate_terms(b, x, h, *parameters))
    reset, keep = (b.sigmoid(from_x[i] + from_h[i]) for i in (0, 1))
    candidate = b.tanh(from_x[2] + reset * from_h[2])
    return [candidate + keep * (h - candidate)]


def swiglu(b: NetBuilder, x: Variable) -> list[Variable]:
    gate, value = b.split(x, [2], axis=1)
    return [b.silu(gate) * value]


def rotary_embedding(b: NetBuilder, x: Variable, cos: Variable, sin: Variable) -> list[Variable]:
    low, high = b.split(x, [2], axis=2)
    return [b.concat([low * cos - high * sin, high * cos + low * sin], axis=2)]


def softmax_backward(b: NetBuilder, y: Variable, dy: Variable) -> list[Variable]:
    return [y * (dy - b.reduce_sum(y * dy, [-1], keepdim=True))]


def bias_gelu_backward(b: NetBuilder, x: Variable, bias: Variable, dy: Variable) -> list[Variable]:
    return b.grad(bias_gelu(b, x, bias), [x, bias], [dy])


def batchnorm_and_gradients(
    b: NetBuilder, x: Variable, dy: Variable, weight: Variable, bias: Variable
) -> list[Variable]:
    unused = b.fill_constant(weight.shape(), 0, dtype="float32")  # The running statistics.
    y = b.batchnorm(x, weight, bias, unused, unused, NORM_EPSILON, is_test=False)[0]
    return [y, *b.grad([y], [x, weight, bias], [dy])]


def linear_backward(b: NetBuilder, x: Variable, w: Variable, dy: Variable) -> list[Variable]:
    return [*b.grad([b.matmul(x, w, transpose_y=True)], [x, w], [dy]), b.reduce_sum(dy, [0])]


def conv_backward(b: NetBuilder, x: Variable, w: Variable, dy: Variable) -> list[Variable]:
    return b.grad([b.conv2d(x, w, paddings=[1, 1])], [x, w], [dy])


def cross_entropy(b: NetBuilder, logits: Variable, labels: Variable) -> list[Variable]:
    picked = b.gather(b.log_softmax(logits), b.expand_dims(labels, [1]), axis=1)
    return [-b.reduce_mean(picked)]


def binary_cross_entropy(b: NetBuilder, logits: Variable, targets: Variable) -> list[Variable]:
    return [b.reduce_mean(b.softplus(logits) - logits * targets)]


def point_distances(b: NetBuilder, x: Variable, y: Variable) -> list[Variable]:
    offsets = b.expand_dims(x, [1]) - y
    return [b.sqrt(b.reduce_sum(offsets * offsets, [-1]))]


def cosine_similarity(b: NetBuilder, x: Variable, y: Variable) -> list[Variable]:
    xy, xx, yy = (b.reduce_sum(product, [-1]) for product in (x * y, x * x, y * y))
    return [xy * b.rsqrt(xx * yy)]


def split_heads(b: NetBuilder, x: Variable) -> list[Variable]:
    return [b.transpose(x, [0, 2, 1, 3])]


def images_to_planes(b: NetBuilder, images: Variable, mean: Variable) -> list[Variable]:
    return [b.transpose(b.cast(images, "float32") * (1 / 255) - mean, [0, 3, 1, 2])]


def upsample_concat(b: NetBuilder, coarse: Variable, fine: Variable) -> list[Variable]:
    return [b.concat([b.repeat(b.repeat(coarse, 2, 2), 2, 3), fine], axis=1)]


def embedding_lookup(b: NetBuilder, table: Variable, ids: Variable) -> list[Variable]:
    return [b.lookup_table(table, b.expand_dims(ids, [-1]), -1)]


def sum_middle_axis(b: NetBuilder, x: Variable) -> list[Variable]:
    return [b.reduce_sum(x, [1])]


def max_outer_axes(b: NetBuilder, x: Variable) -> list[Variable]:
    return [b.reduce_max(x, [0, 2])]


def row_sum(b: NetBuilder, x: Variable) -> list[Variable]:
    return [b.reduce_sum(x, [-1])]


def vector_norm(b: NetBuilder, x: Variable) -> list[Variable]:
    return [b.sqrt(b.reduce_sum(x * x))]


def argmax_rows(b: NetBuilder, x: Variable) -> list[Variable]:
    return [b.argmax(x, 1)]


def cumsum_rows(b: NetBuilder, x: Variable) -> list[Variable]:
    return [b.cumsum(x, 1)]


def linear(b: NetBuilder, x: Variable, w: Variable, bias: Variable) -> list[Variable]:
    return [b.matmul(x, w, transpose_y=True) + bias]


def conv_7x7_stride_2(b: NetBuilder, x: Variable, w: Variable) -> list[Variable]:
    return [b.conv2d(x, w, strides=[2, 2], paddings=[3, 3])]


def conv_1x1(b: NetBuilder, x: Variable, w: Variable) -> list[Variable]:
    return [b.conv2d(x, w)]


def conv_nhwc(b: NetBuilder, x: Variable, w: Variable) -> list[Variable]:
    return [b.conv2d(x, w, paddings=[1, 1], data_format="NHWC")]


def depthwise_conv(b: NetBuilder, x: Variable, w: Variable) -> list[Variable]:
    return [b.depthwise_conv2d(x, w, paddings=[1, 1])]


def depthwise_conv_nhwc(b: NetBuilder, x: Variable, w: Variable) -> list[Variable]:
    return [b.conv2d(x, w, paddings=[1, 1], groups=w.shape()[0], data_format="NHWC")]


def conv_dilated(b: NetBuilder, x: Variable, w: Variable) -> list[Variable]:
    return [b.conv2d(x, w, paddings=[6, 6], dilations=[6, 6])]


def max_pool(b: NetBuilder, x: Variable) -> list[Variable]:
    return [b.pool2d(x, "max", [3, 3], stride=[2, 2], padding=[1, 1])]


def average_pool_nhwc(b: NetBuilder, x: Variable) -> list[Variable]:
    return [b.pool2d(x, "avg", [2, 2], stride=[2, 2], data_format="NHWC")]


def global_average_pool(b: NetBuilder, x: Variable) -> list[Variable]:
    return [b.pool2d(x, "avg", [1, 1], global_pooling=True)]


def native_rmsnorm(b: NetBuilder, x: Variable, weight: Variable) -> list[Variable]:
    return [b.rms_norm(x, weight, RMS_EPSILON)]


def quantize_int8(b: NetBuilder, x: Variable) -> list[Variable]:
    return [b.quantize(x, QUANTIZE_SCALE)]


def linear_int8_weights(
    b: NetBuilder, x: Variable, w: Variable, scales: Variable
) -> list[Variable]:
    return [b.matmul(x, b.cast(w, "float32"), transpose_y=True) * scales]


def _gate_terms(b: NetBuilder, x: Variable, h: Variable, *parameters: Variable) -> list[Variable]:
    w_x, w_h, bias_x, bias_h = parameters
    return [*linear(b, x, w_x, bias_x), *linear(b, h, w_h, bias_h)]


def _row_mean(b: NetBuilder, x: Variable) -> Variable:
    return b.reduce_sum(x, [-1], keepdim=True) / x.shape()[-1]


def _standardize_rows(b: NetBuilder, x: Variable) -> Variable:
    centered = x - _row_mean(b, x)
    return centered * b.rsqrt(_row_mean(b, centered * centered) + NORM_EPSILON)
