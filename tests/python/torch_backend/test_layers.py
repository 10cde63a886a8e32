"""The ops of neural networks, each with its gradients."""

import pytest
import torch
import torch.nn.functional as F

from torch_backend.comparison import INF, NAN, check, integers, normal, weight

pytestmark = pytest.mark.torch


def test_products():
    def function(x, w, bias):
        plain = F.linear(x, w, bias), x @ x.mT, w @ w[0], w[0] @ w[1], x[..., :0] @ w.T[:0]
        return plain, torch.addmm(bias, x[0], w.T, beta=0.5, alpha=-2)

    check(function, weight(2, 3, 5), weight(4, 5), weight(4))


def test_bias_is_not_read_with_a_beta_of_0():
    bias = torch.full((2, 3, 3), NAN, dtype=torch.float64)
    check(lambda bias, x: torch.baddbmm(bias, x, x, beta=0), bias, normal(2, 3, 3))


@pytest.mark.parametrize(
    ("convolve", "x_shape", "w_shape", "options"),
    [
        (F.conv2d, (2, 4, 9, 8), (6, 4, 3, 2), {"stride": (2, 1), "padding": (1, 2)}),
        (F.conv2d, (4, 9, 8), (6, 2, 3, 3), {"dilation": 2, "groups": 2, "padding": "same"}),
        (F.conv1d, (2, 3, 11), (6, 1, 4), {"stride": 3, "padding": 2, "groups": 3}),
        (
            F.conv_transpose2d,
            (2, 4, 5, 4),
            (4, 3, 3, 3),
            {"stride": 2, "output_padding": 1, "groups": 2},
        ),
        (F.conv_transpose1d, (1, 2, 7), (2, 6, 3), {"stride": 2, "padding": 1, "dilation": 2}),
    ],
    ids=["strided", "grouped", "depthwise 1-D", "transposed", "transposed 1-D"],
)
def test_convolution(convolve, x_shape, w_shape, options):
    inputs = weight(*x_shape), weight(*w_shape), weight(6)
    check(lambda x, w, bias: convolve(x, w, bias, **options), *inputs)


@pytest.mark.parametrize(
    "options",
    [
        {"kernel_size": 2},
        {"kernel_size": (3, 2), "stride": (2, 1), "padding": (1, 0)},
        # The rows' last window would start in the padding.
        {"kernel_size": (2, 3), "stride": 2, "padding": 1, "ceil_mode": True},
    ],
    ids=["plain", "padded", "rounding up"],
)
def test_pooling(options):
    def function(x):
        averages = (
            F.avg_pool2d(x, **options),
            F.avg_pool2d(x[0], **options, count_include_pad=False),
        )
        return averages, F.max_pool2d(x, **options, return_indices=True)

    check(function, integers(0, 4, 2, 2, 5, 6, dtype=torch.float64).requires_grad_())


def test_position_of_a_maximum_that_is_nan_or_minus_infinity():
    x = torch.tensor([[[-INF, -INF, NAN, 1], [-INF, -INF, NAN, 2]]])
    check(lambda x: F.max_pool2d(x, 2, padding=1, return_indices=True), x)


def test_adaptive_pooling_and_resizing():
    def function(x):
        pooled = (
            F.adaptive_avg_pool2d(x, (3, 4)),
            F.adaptive_avg_pool2d(x, 1),
            F.max_pool1d(x[0], 2),
        )
        return pooled, F.interpolate(x, scale_factor=2), F.interpolate(x, (4, 9), mode="bilinear")

    check(function, weight(2, 2, 5, 6))


def test_softmax():
    def function(x):
        return x.softmax(1), x.log_softmax(-1), x[0, 0, 0].softmax(0)

    check(function, (normal(2, 3, 7) * 30).requires_grad_())


@pytest.mark.parametrize(
    "norm",
    [
        pytest.param(lambda x, w, b: F.layer_norm(x.mT, [4], w, b), id="layer"),
        pytest.param(lambda x, w, b: F.layer_norm(x, [3, 4, 5], eps=0.1), id="layer, no weights"),
        pytest.param(lambda x, w, b: F.group_norm(x, 2, w, b), id="group"),
        pytest.param(lambda x, w, b: F.instance_norm(x, weight=w, bias=b), id="instance"),
        pytest.param(lambda x, w, b: F.rms_norm(x.mT.contiguous(), [4], w), id="rms"),
    ],
)
def test_norm(norm):
    check(norm, weight(3, 4, 5), weight(4), weight(4))


@pytest.mark.parametrize("shape", [(6, 4), (2, 4, 3, 5)], ids=str)
@pytest.mark.parametrize("training", [False, True], ids=["eval", "train"])
def test_batch_norm_and_its_running_statistics(shape, training):
    def function(x, w, b, mean, variance):
        return F.batch_norm(x, mean, variance, w, b, training, momentum=0.3)

    check(function, weight(*shape), weight(4), weight(4), normal(4), normal(4).exp())


@pytest.mark.parametrize("reduction", ["none", "mean", "sum"])
def test_cross_entropy(reduction):
    def function(x, target, class_weights):
        options = {"reduction": reduction, "ignore_index": 2}
        batch = F.cross_entropy(x, target, class_weights, **options)
        return batch, F.cross_entropy(x, target, **options), F.nll_loss(x[0], target[0], **options)

    check(function, weight(5, 4), torch.tensor([1, 2, 0, 3, 3]), normal(4).exp())


@pytest.mark.parametrize(
    "options", [{}, {"is_causal": True, "scale": 0.3}], ids=["plain", "causal"]
)
@pytest.mark.parametrize("key_heads", [4, 2])
def test_attention(options, key_heads):
    def function(q, k, v):
        return F.scaled_dot_product_attention(q, k, v, enable_gqa=True, **options)

    check(function, weight(2, 4, 5, 8), weight(2, key_heads, 7, 8), weight(2, key_heads, 7, 8))


@pytest.mark.parametrize("features", [8, 3], ids=["fused in PyTorch", "composite"])
def test_attention_gives_zeros_for_a_query_that_is_all_masked(features):
    mask = normal(5, 7) > 0
    mask[1] = False
    inputs = weight(2, 2, 5, 8), weight(2, 2, 7, 8), weight(2, 2, 7, features)
    check(lambda *inputs: F.scaled_dot_product_attention(*inputs), *inputs, mask)


@pytest.mark.parametrize("is_causal", [False, True])
@pytest.mark.parametrize("key_heads", [4, 2])
def test_long_attention_without_gradients(is_causal, key_heads):
    def function(*operands):
        q, k, v = (x.transpose(1, 2) for x in operands)
        return F.scaled_dot_product_attention(q, k, v, is_causal=is_causal, enable_gqa=True)

    check(function, normal(2, 300, 4, 8), *(normal(2, 300, key_heads, 8) for _ in "kv"))


@pytest.mark.parametrize(("queries", "keys"), [(512, 512), (801, 801), (801, 300), (530, 900)])
def test_long_causal_attention_with_gradients(queries, keys):
    def function(q, k, v):
        return F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)

    check(function, weight(1, 4, queries, 8), weight(1, 2, keys, 8), weight(1, 2, keys, 8))


def test_attention_without_gradients_gives_zeros_for_a_query_that_is_all_masked():
    mask = normal(20, 30) > 0
    mask[1] = False
    inputs = normal(2, 2, 20, 8), normal(2, 2, 30, 8), normal(2, 2, 30, 8)
    check(lambda *inputs: F.scaled_dot_product_attention(*inputs), *inputs, mask)


def test_autocast():
    def function(x, w):
        with torch.autocast("cpu", torch.bfloat16):
            return F.layer_norm(F.linear(x, w), [4], w[:, 0]).softmax(-1)

    check(function, normal(3, 5, dtype=torch.float32), normal(4, 5, dtype=torch.float32))
