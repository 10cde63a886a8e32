"""The training example, and the example in the documentation."""

import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import cinn
from cinn.frontend import NetBuilder
from support.compare import Tolerance, assert_matches
from support.processes import run_python

pytestmark = pytest.mark.host_only

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "examples" / "train_classifier.py"


def test_documented_example_runs():
    page = (ROOT / "docs" / "gradients.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, re.S)
    exec(example, {})


def test_classifier_reaches_its_accuracy():
    process = run_python(EXAMPLE)
    assert process.returncode == 0, process.stdout
    assert float(re.search(r"unseen points: ([\d.]+)%", process.stdout)[1]) >= 95


@pytest.mark.peers
def test_gradients_and_updates_are_those_of_pytorch():
    import torch

    example = SimpleNamespace(**runpy.run_path(EXAMPLE))
    builder = NetBuilder()
    step = example.record_training_step(builder)
    outputs = [step.loss, step.mask, *step.gradients, *step.new_state]
    run_step = cinn.compile(builder.build(), inputs=step.inputs, outputs=outputs, target="host")

    rng = np.random.default_rng(0)
    parameters = example.initial_parameters(rng)
    state = parameters + 2 * [np.zeros_like(parameter) for parameter in parameters]
    tensors = [torch.tensor(p, dtype=torch.float64, requires_grad=True) for p in parameters]
    w1, b1, w2, b2 = tensors
    betas = (example.BETA1, example.BETA2)
    adam = torch.optim.Adam(tensors, example.LEARNING_RATE, betas, example.EPSILON)

    def assert_close(ours, theirs, label):
        expected = theirs.detach().float().numpy()
        assert_matches(ours, expected, Tolerance(rtol=1e-5, atol=1e-7), label)

    for number in (1, 2, 3):
        points, labels = example.make_data(rng, example.BATCH)
        loss, mask, *rest = run_step(points, labels, np.array(number, np.float32), *state)
        gradients, state = rest[: len(tensors)], rest[len(tensors) :]

        hidden = torch.relu(torch.tensor(points).double() @ w1 + b1)
        logits = (hidden * torch.tensor(mask) / (1 - example.DROPOUT)) @ w2 + b2
        their_loss = torch.nn.functional.cross_entropy(logits, torch.tensor(labels[:, 0]))
        assert_close(loss, their_loss[None], "loss")
        their_gradients = torch.autograd.grad(their_loss, tensors)
        for ours, theirs, tensor in zip(gradients, their_gradients, tensors, strict=True):
            assert_close(ours, theirs, f"gradient in step {number}")
            # Adam magnifies the rounding of a gradient near 0, so both take the same one.
            tensor.grad = torch.tensor(ours).double()
        adam.step()
        for ours, theirs in zip(state[: len(tensors)], tensors, strict=True):
            assert_close(ours, theirs, f"parameter after step {number}")
