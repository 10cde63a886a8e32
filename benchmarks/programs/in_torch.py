"""The programs in PyTorch, with its own op unless another spelling was measured to be faster."""

from collections.abc import Sequence
from itertools import chain

import torch
from torch import Tensor
from torch.nn import functional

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

_UPSCALE = 1 / (1 - DROPOUT_PROBABILITY)
_LATE_STEP = torch.tensor(1e6)  # By then Adam's bias correction is 1.


def add(x: Tensor, y: Tensor) -> list[Tensor]:
    return [x + y]


def dropout_infer(x: Tensor) -> list[Tensor]:
    return [x * 0.5]


def add_dropout_relu(x: Tensor, y: Tensor) -> list[Tensor]:
    kept = (x + y).mul_(0.9)
    return [functional.relu(kept), functional.relu6(kept)]


def bias_relu(x: Tensor, bias: Tensor) -> list[Tensor]:
    return [(x + bias).relu_()]


def bias_gelu(x: Tensor, bias: Tensor) -> list[Tensor]:
    return [functional.gelu(x + bias)]


def adam(parameter: Tensor, gradient: Tensor, m: Tensor, v: Tensor) -> list[Tensor]:
    m = torch.lerp(m, gradient, 1 - ADAM_BETA1)
    v = (v * ADAM_BETA2).addcmul_(gradient, gradient, value=1 - ADAM_BETA2)
    denominator = v.sqrt().add_(ADAM_EPSILON)
    return [torch.addcdiv(parameter, m, denominator, value=-ADAM_STEP_SIZE), m, v]


def scaled_softmax(x: Tensor) -> list[Tensor]:
    return [torch.softmax(SOFTMAX_SCALE * x, -1)]


def softmax_middle_axis(x: Tensor) -> list[Tensor]:
    return [torch.softmax(x, 1)]


def residual_layernorm(x: Tensor, residual: Tensor, weight: Tensor, bias: Tensor) -> list[Tensor]:
    return [functional.layer_norm(x + residual, weight.shape, weight, bias, NORM_EPSILON)]


def group_norm(x: Tensor, weight: Tensor, bias: Tensor) -> list[Tensor]:
    return [functional.group_norm(x, NORM_GROUPS, weight, bias, NORM_EPSILON)]


def rmsnorm(x: Tensor, weight: Tensor) -> list[Tensor]:
    return [functional.rms_norm(x, list(weight.shape), weight, RMS_EPSILON)]


def logsumexp(x: Tensor) -> list[Tensor]:
    return [torch.logsumexp(x, -1)]


def column_sum(x: Tensor) -> list[Tensor]:
    return [x.sum(0)]


def channel_moments(x: Tensor) -> list[Tensor]:
    return [x.sum((0, 2, 3)), (x * x).sum((0, 2, 3))]


def transpose_add(x: Tensor, y: Tensor) -> list[Tensor]:
    # A sum takes its first operand's layout, so this order needs no further copy.
    return [y + x.T]


def nchw_to_nhwc(x: Tensor) -> list[Tensor]:
    return [x.permute(0, 2, 3, 1).contiguous()]


def strided_product(x: Tensor) -> list[Tensor]:
    return [x[:, 0::2] * x[:, 1::2]]


def matmul(x: Tensor, y: Tensor) -> list[Tensor]:
    return [x @ y]


def mlp(x: Tensor, w1: Tensor, b1: Tensor, w2: Tensor, b2: Tensor) -> list[Tensor]:
    return [torch.addmm(b2, functional.gelu(torch.addmm(b1, x, w1)), w2)]


def attention(q: Tensor, k: Tensor, v: Tensor) -> list[Tensor]:
    # The fused kernel takes only four dimensions.
    return [
        functional.scaled_dot_product_attention(q[None], k[None], v[None], scale=SOFTMAX_SCALE)[0]
    ]


def attention_causal(q: Tensor, k: Tensor, v: Tensor) -> list[Tensor]:
    operands = q[None], k[None], v[None]
    return [
        functional.scaled_dot_product_attention(*operands, scale=SOFTMAX_SCALE, is_causal=True)[0]
    ]


def conv_relu(x: Tensor, w: Tensor) -> list[Tensor]:
    return [functional.conv2d(x, w, padding=1).relu_()]


def bias_dropout_residual(x: Tensor, bias: Tensor, residual: Tensor) -> list[Tensor]:
    return [torch.addcmul(residual, x + bias, _draw_mask(x), value=_UPSCALE)]


def layernorm_and_gradients(x: Tensor, dy: Tensor, weight: Tensor, bias: Tensor) -> list[Tensor]:
    # The two ops that autograd would call, without its bookkeeping.
    y, mean, inverse_deviation = torch.native_layer_norm(
        x, weight.shape, weight, bias, NORM_EPSILON
    )
    gradients = torch.ops.aten.native_layer_norm_backward(
        dy, x, weight.shape, mean, inverse_deviation, weight, bias, [True, True, True]
    )
    return [y, *gradients]


def training_step(x: Tensor, labels: Tensor, *state: Tensor) -> list[Tensor]:
    # The backward pass is spelled out, so that it can work in place and compiles as one graph.
    w1, b1, w2, b2 = state[:4]
    hidden = torch.addmm(b1, x, w1).relu_()
    mask = _draw_mask(hidden)
    hidden.mul_(mask)
    log_chances = torch.log_softmax(torch.addmm(b2, hidden, w2, alpha=_UPSCALE), 1)
    loss = functional.nll_loss(log_chances, labels)

    d_logits = log_chances.exp().sub_(functional.one_hot(labels, len(b2))).div_(len(x))
    upscaled = d_logits * _UPSCALE
    d_hidden = torch.ops.aten.threshold_backward(upscaled @ w2.T, hidden, 0)
    gradients = [x.T @ d_hidden, d_hidden.sum(0), hidden.T @ upscaled, d_logits.sum(0)]
    return [loss[None], *_adam_on_all(state, gradients), mask]


def lstm_cell(x: Tensor, h: Tensor, c: Tensor, *parameters: Tensor) -> list[Tensor]:
    return list(torch.lstm_cell(x, (h, c), *parameters))


def gru_cell(x: Tensor, h: Tensor, *parameters: Tensor) -> list[Tensor]:
    return [torch.gru_cell(x, h, *parameters)]


def swiglu(x: Tensor) -> list[Tensor]:
    gate, value = x.chunk(2, 1)
    return [functional.silu(gate).mul_(value)]


def rotary_embedding(x: Tensor, cos: Tensor, sin: Tensor) -> list[Tensor]:
    low, high = x.chunk(2, 2)
    halves = [(low * cos).addcmul_(high, sin, value=-1), (high * cos).addcmul_(low, sin)]
    return [torch.cat(halves, 2)]


def softmax_backward(y: Tensor, dy: Tensor) -> list[Tensor]:
    return [torch.ops.aten._softmax_backward_data(dy, y, -1, y.dtype)]


def bias_gelu_backward(x: Tensor, bias: Tensor, dy: Tensor) -> list[Tensor]:
    dx = torch.ops.aten.gelu_backward(dy, x + bias)
    return [dx, dx.sum(0)]


def batchnorm_and_gradients(x: Tensor, dy: Tensor, weight: Tensor, bias: Tensor) -> list[Tensor]:
    y, mean, inverse_deviation = torch.native_batch_norm(
        x, weight, bias, None, None, True, 0.0, NORM_EPSILON
    )
    gradients = torch.ops.aten.native_batch_norm_backward(
        dy, x, weight, None, None, mean, inverse_deviation, True, NORM_EPSILON, [True, True, True]
    )
    return [y, *gradients]


def linear_backward(x: Tensor, w: Tensor, dy: Tensor) -> list[Tensor]:
    return [dy @ w, dy.T @ x, dy.sum(0)]


def conv_backward(x: Tensor, w: Tensor, dy: Tensor) -> list[Tensor]:
    ones = [1, 1]  # The stride, the padding and the dilation.
    dx, dw, _ = torch.ops.aten.convolution_backward(
        dy, x, w, None, ones, ones, ones, False, [0, 0], 1, [True, True, False]
    )
    return [dx, dw]


def cross_entropy(logits: Tensor, labels: Tensor) -> list[Tensor]:
    return [functional.cross_entropy(logits, labels)[None]]


def binary_cross_entropy(logits: Tensor, targets: Tensor) -> list[Tensor]:
    return [functional.softplus(logits).addcmul_(logits, targets, value=-1).mean()[None]]


def point_distances(x: Tensor, y: Tensor) -> list[Tensor]:
    if torch.compiler.is_compiling():  # One loop, where `cdist` stays a product and more passes.
        return [torch.sqrt(sum((x[:, None, i] - y[:, i]) ** 2 for i in range(x.shape[1])))]
    return [torch.cdist(x, y)]


def cosine_similarity(x: Tensor, y: Tensor) -> list[Tensor]:
    # `cosine_similarity` stores both operands normalised.
    return [torch.linalg.vecdot(x, y) / (x.norm(dim=1) * y.norm(dim=1))]


def split_heads(x: Tensor) -> list[Tensor]:
    return [x.transpose(1, 2).contiguous()]


def images_to_planes(images: Tensor, mean: Tensor) -> list[Tensor]:
    planes = images.permute(0, 3, 1, 2).to(mean.dtype, memory_format=torch.contiguous_format)
    return [planes.mul_(1 / 255).sub_(mean[:, None, None])]


def upsample_concat(coarse: Tensor, fine: Tensor) -> list[Tensor]:
    return [torch.cat([functional.interpolate(coarse, scale_factor=2), fine], 1)]


def embedding_lookup(table: Tensor, ids: Tensor) -> list[Tensor]:
    return [functional.embedding(ids, table)]


def sum_middle_axis(x: Tensor) -> list[Tensor]:
    return [x.sum(1)]


def max_outer_axes(x: Tensor) -> list[Tensor]:
    return [x.amax(0).amax(1)]


def row_sum(x: Tensor) -> list[Tensor]:
    return [x.sum(-1)]


def vector_norm(x: Tensor) -> list[Tensor]:
    return [torch.linalg.vector_norm(x, keepdim=True)]


def argmax_rows(x: Tensor) -> list[Tensor]:
    return [x.argmax(1) if torch.compiler.is_compiling() else x.max(1).indices]


def cumsum_rows(x: Tensor) -> list[Tensor]:
    return [x.cumsum(1)]


def linear(x: Tensor, w: Tensor, bias: Tensor) -> list[Tensor]:
    return [functional.linear(x, w, bias)]


def conv_7x7_stride_2(x: Tensor, w: Tensor) -> list[Tensor]:
    return [functional.conv2d(x, w, stride=2, padding=3)]


def conv_1x1(x: Tensor, w: Tensor) -> list[Tensor]:
    return [functional.conv2d(x, w)]


def conv_nhwc(x: Tensor, w: Tensor) -> list[Tensor]:
    y = functional.conv2d(_as_channels_last(x), _as_channels_last(w), padding=1)
    return nchw_to_nhwc(y)


def depthwise_conv(x: Tensor, w: Tensor) -> list[Tensor]:
    return [functional.conv2d(x, w, padding=1, groups=len(w))]


def depthwise_conv_nhwc(x: Tensor, w: Tensor) -> list[Tensor]:
    y = functional.conv2d(_as_channels_last(x), _as_channels_last(w), padding=1, groups=len(w))
    return nchw_to_nhwc(y)


def conv_dilated(x: Tensor, w: Tensor) -> list[Tensor]:
    return [functional.conv2d(x, w, padding=6, dilation=6)]


def max_pool(x: Tensor) -> list[Tensor]:
    if torch.compiler.is_compiling() or x.is_cuda:
        return [functional.max_pool2d(x, 3, stride=2, padding=1)]
    # Several times as fast as the NCHW kernel, with both conversions.
    return [functional.max_pool2d(x.to_mkldnn(), 3, stride=2, padding=1).to_dense()]


def average_pool_nhwc(x: Tensor) -> list[Tensor]:
    return nchw_to_nhwc(functional.avg_pool2d(_as_channels_last(x), 2))


def global_average_pool(x: Tensor) -> list[Tensor]:
    return [functional.adaptive_avg_pool2d(x, 1)]


native_rmsnorm = rmsnorm


def quantize_int8(x: Tensor) -> list[Tensor]:
    return [(x * QUANTIZE_SCALE).round_().clamp_(-128, 127).to(torch.int8)]


def linear_int8_weights(x: Tensor, w: Tensor, scales: Tensor) -> list[Tensor]:
    if torch.compiler.is_compiling():  # One loop, which stores no float32 weights.
        return [(x[:, None] * w).sum(2) * scales]
    # In float32, this is faster than `_weight_int8pack_mm`.
    return [functional.linear(x, w.to(x.dtype)).mul_(scales)]


def _as_channels_last(nhwc: Tensor) -> Tensor:
    """A view. Ops keep its layout, so their results return to NHWC without a copy."""
    return nhwc.permute(0, 3, 1, 2)


def _fill_with_random_words(count: int) -> Tensor:
    return torch.empty(count, dtype=torch.int64).random_(-(2**63), None)


# torch.compile cannot trace `random_`, but can call it as an op.
_random_words = torch.library.custom_op(
    "race::random_words", _fill_with_random_words, mutates_args=()
)
_random_words.register_fake(lambda count: torch.empty(count, dtype=torch.int64))


def _draw_mask(x: Tensor) -> Tensor:
    """Faster on a CPU than `dropout`, `bernoulli` or `rand`, compiled or not."""
    bits = _random_words(x.numel() // 2).view(torch.int32).view(x.shape)
    return bits >= round((DROPOUT_PROBABILITY - 0.5) * 2**32)


def _adam_on_all(state: Sequence[Tensor], gradients: Sequence[Tensor]) -> list[Tensor]:
    if torch.compiler.is_compiling():
        updates = map(adam, state[:4], gradients, state[4:8], state[8:])
        return list(chain(*zip(*updates, strict=True)))
    new = [tensor.clone() for tensor in state]
    torch._fused_adam_(
        *(new[:4], gradients, new[4:8], new[8:], [], 4 * [_LATE_STEP]),
        lr=ADAM_STEP_SIZE,
        beta1=ADAM_BETA1,
        beta2=ADAM_BETA2,
        weight_decay=0,
        eps=ADAM_EPSILON,
        amsgrad=False,
        maximize=False,
    )
    return new
