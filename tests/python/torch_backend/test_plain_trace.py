"""Which graphs skip AOTAutograd, and that mutation is right on both sides of that line."""

import pytest
import torch
import torch.nn.functional as F

import cinn._torch
from torch_backend.comparison import check, compiled, normal, weight

pytestmark = pytest.mark.torch


@pytest.fixture
def full_traces(monkeypatch):
    seen, aot_autograd = [], cinn._torch.aot_autograd
    monkeypatch.setattr(
        cinn._torch, "aot_autograd", lambda **k: seen.append(k) or aot_autograd(**k)
    )
    return seen


def temporary(x):
    y = x * 2
    before = y + 1
    y += before
    y.pow_(3).clamp_(max=9).div_(2, rounding_mode="floor")
    return before, y.relu_(), y, y[0]


def view_whose_base_is_done_with(x):
    return F.linear(x[None], x).relu_()


def view_whose_base_is_read(x):
    y = x * 2
    y[0].relu_()
    return y


def base_whose_view_is_read(x):
    y = x * 2
    _, row = y.split([2, 1])
    y.neg_()
    return row + 1


def view_of_an_input(x):
    return x.T.relu_() + 1


def wider_operand(x):
    return x.half().mul_(x * 1e3)


def copy_that_is_no_copy(x):
    y = x * 2
    same = y.contiguous().to(y.dtype).detach()
    y.relu_()
    return same


def gradient_mode(x):
    with torch.no_grad():
        return x * 2


@pytest.mark.parametrize(
    ("function", "is_plain"),
    [
        (temporary, True),
        (view_whose_base_is_done_with, True),
        (view_whose_base_is_read, False),
        (base_whose_view_is_read, False),
        (view_of_an_input, False),
        (wider_operand, False),
        (copy_that_is_no_copy, False),
        (gradient_mode, False),
    ],
)
def test_mutation(function, is_plain, full_traces):
    check(function, normal(3, 4))
    assert len(full_traces) == (0 if is_plain else 1)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_parameters_need_no_gradient_in_inference(mode, full_traces):
    def function(x, w):
        return F.batch_norm(F.linear(x, w), w[:, 0], w[:, 1].exp()).relu_()

    x, w = normal(3, 4), weight(5, 4)
    with mode():
        torch.testing.assert_close(compiled(function)(x, w), function(x, w))
    assert not full_traces


def test_autocast_around_the_call():
    x = normal(3, 3, dtype=torch.float32)
    with torch.autocast("cpu", torch.bfloat16):
        check(lambda x: (x @ x, x + 1), x)
