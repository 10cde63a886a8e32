"""The programs in PyTorch, with its own op wherever it has one."""

import torch
from torch import Tensor
from torch.nn import functional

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


def conv_relu(x: Tensor, w: Tensor) -> list[Tensor]:
    return [functional.conv2d(x, w, padding=1).relu_()]
