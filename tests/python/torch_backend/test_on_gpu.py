import pytest
import torch
import torch.nn.functional as F

from support.emulator import is_emulated
from torch_backend.comparison import compiled

pytestmark = [
    pytest.mark.torch,
    pytest.mark.cuda,
    pytest.mark.peers,
    pytest.mark.skipif(is_emulated(), reason="PyTorch opens the real driver"),
]


def test_training_on_a_busy_stream():
    def function(x, w, factor):
        y = F.layer_norm(F.gelu(F.linear(x.mT, w)), [6]) * factor
        return y.mT * 2, y.bfloat16(), torch.arange(5, device=x.device)

    def observe(function):
        x, w = (torch.arange(n, device="cuda").double().sin().view(-1, 4) for n in (16, 24))
        torch.cuda._sleep(10**8)  # Cycles. A call on another stream would miss the addition.
        results = function(x + 1, w.requires_grad_(), torch.tensor(0.5))
        return results, torch.autograd.grad(results[0].sin().sum(), w)

    with torch.cuda.stream(torch.cuda.Stream()):
        through = compiled(function)
        observe(through)
        torch.testing.assert_close(observe(through), observe(function), check_stride=True)


def test_program_without_inputs_gives_tensors_on_the_gpu():
    def function():
        return torch.arange(5, device="cuda") * 2

    torch.testing.assert_close(compiled(function)(), function())
