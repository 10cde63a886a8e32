import math

import pytest
import torch
import torch.nn.functional as F
from torch.utils.checkpoint import checkpoint

import cinn
from torch_backend.comparison import compiled

pytestmark = pytest.mark.torch

COUNT = 40_000


def assert_mean(values, mean, deviation):
    assert abs(values.double().mean() - mean) < 6 * deviation / math.sqrt(values.numel())


def assert_rate(events, chance):
    assert_mean(events, chance, math.sqrt(chance * (1 - chance)))


def test_dropout_draws_anew_and_follows_pytorch_s_seed_alone():
    through, x = compiled(lambda x: (F.dropout(x, 0.25), F.dropout(x, 0.25))), torch.ones(COUNT)
    torch.manual_seed(5)
    cinn.runtime.clear_seed()
    (first, beside), (later, _) = through(x), through(x)
    assert first.unique().tolist() == pytest.approx([0, 4 / 3])
    assert_rate(first == 0, 0.25)
    for other in (beside, later):
        assert_rate((first == 0) & (other == 0), 0.25**2)

    torch.manual_seed(5)
    assert torch.equal(through(x)[0], first)
    assert torch.equal(through(x)[0], later)
    assert cinn.runtime.seed() == 0


@pytest.mark.parametrize("recomputes", [False, True], ids=["saved", "checkpointed"])
def test_backward_pass_drops_what_the_forward_pass_did(recomputes):
    through = compiled(lambda x: F.dropout(x, 0.5))
    x = torch.ones(COUNT, requires_grad=True)
    y = checkpoint(through, x, use_reentrant=False) if recomputes else through(x)
    y.sum().backward()
    assert torch.equal(x.grad, y)


def test_program_without_random_ops_leaves_the_generator_alone():
    through, x = compiled(F.scaled_dot_product_attention), torch.ones(1, 1, 2, 4)
    state = torch.get_rng_state()
    through(x, x, x)
    assert torch.equal(torch.get_rng_state(), state)


def test_distributions():
    def function(x):
        uniform = torch.rand(COUNT), torch.rand_like(x, dtype=torch.bfloat16)
        return *uniform, torch.randn_like(x), torch.randint(3, 7, x.shape), torch.bernoulli(x)

    uniform, half, gaussian, whole, coins = compiled(function)(torch.full([COUNT], 0.3))
    assert_mean(uniform, 0.5, math.sqrt(1 / 12))
    assert (half.min(), half.max()) == (0, 1 - 2**-8)
    assert_mean(gaussian, 0, 1)
    assert_mean(gaussian**2, 1, math.sqrt(2))
    assert whole.unique().tolist() == [3, 4, 5, 6]
    assert_rate(coins, 0.3)
