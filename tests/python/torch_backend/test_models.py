"""Whole models, in which no op may be left to eager PyTorch."""

import copy

import pytest
import torch
from torch import nn

import torch_models
from torch_backend.comparison import check, compiled

pytestmark = pytest.mark.torch


def assert_matches(actual, expected):
    """Within 1e-4 of each tensor's largest element."""
    for ours, theirs in zip(actual, expected, strict=True):
        torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-4 * theirs.abs().max().item())


class Residual(nn.Module):
    """ResNet's block that halves an image."""

    def __init__(self, inputs, outputs):
        super().__init__()
        self.path = nn.Sequential(
            *(nn.Conv2d(inputs, outputs, 3, 2, 1, bias=False), nn.BatchNorm2d(outputs)),
            nn.ReLU(inplace=True),
            *(nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)),
        )
        self.shortcut = nn.Conv2d(inputs, outputs, 1, 2)

    def forward(self, x):
        y = self.path(x)
        y += self.shortcut(x)
        return y.relu_()


@pytest.mark.parametrize("training", [False, True], ids=["eval", "train"])
def test_small_resnet(training):
    theirs = nn.Sequential(
        *(nn.Conv2d(3, 8, 7, 2, 3), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1), Residual(8, 16)),
        *(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(16, 10)),
    ).train(training)
    ours, x = copy.deepcopy(theirs), torch.randn(2, 3, 32, 32)

    def observe(model, forward):
        with torch.set_grad_enabled(training):
            y = forward(x)
        gradients = torch.autograd.grad(y.square().sum(), model.parameters()) if training else ()
        return [y, *gradients, *model.buffers()]

    assert_matches(observe(ours, compiled(ours)), observe(theirs, theirs))


def test_small_transformer_trains_as_in_eager_mode():
    theirs = torch_models.SmallTransformer(
        words=50, length=12, width=16, heads=2, layers=2
    ).double()
    ours, tokens = copy.deepcopy(theirs), torch.randint(50, (3, 13))
    steps = [
        torch_models.bind(torch_models.Workload(model, tokens, trains=True), forward)
        for model, forward in ((ours, compiled(ours)), (theirs, theirs))
    ]
    for _ in range(3):
        torch.testing.assert_close(*(step() for step in steps))


def test_pytorch_s_own_transformer_layer():
    layer = nn.TransformerEncoderLayer(8, 2, 16, dropout=0, batch_first=True, dtype=torch.float64)
    padding = torch.arange(5) >= torch.tensor([[5], [3]])
    x = torch.randn(2, 5, 8, dtype=torch.float64, requires_grad=True)
    check(lambda x, padding: layer(x, src_key_padding_mask=padding), x, padding)


@pytest.mark.parametrize("foreach", [False, True], ids=["one by one", "foreach"])
def test_compiled_optimizer(foreach):
    def train(wrap):
        parameters = [torch.arange(n, dtype=torch.float64).requires_grad_() for n in (3, 4)]
        optimizer = torch.optim.AdamW(parameters, lr=0.1, foreach=foreach)
        step = wrap(lambda: optimizer.step())
        for _ in range(3):
            for parameter in parameters:
                parameter.grad = parameter.detach().cos()
            step()
        return parameters

    actual = train(lambda step: compiled(step, fullgraph=False))
    assert_matches(actual, train(lambda step: step))


@pytest.mark.models
@pytest.mark.parametrize("name", ["resnet18_batch1", "distilgpt2", "transformer_step"])
def test_benchmark_s_model(name):
    ours, theirs = torch_models.create(name), torch_models.create(name)
    actual = torch_models.bind(ours, compiled(ours.model))()
    assert_matches(actual, torch_models.bind(theirs, theirs.model)())


@pytest.mark.models
def test_distilgpt2_generates_from_a_padded_batch_with_its_cache():
    model = torch_models.create("distilgpt2").model.language_model
    tokens = torch.tensor([[464, 3139, 286, 4881, 318], [50256, 50256, 40, 588, 284]])
    options = {"attention_mask": (tokens != 50256).long(), "max_new_tokens": 4, "do_sample": False}
    expected = model.generate(tokens, **options)
    model.forward = compiled(model.forward)
    assert torch.equal(model.generate(tokens, **options), expected)
