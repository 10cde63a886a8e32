"""Real models, from the Hugging Face hub."""

from pathlib import Path

import numpy as np
import pytest

import cinn
from onnx_models.making import run_onnxruntime
from support.processes import run_python

pytestmark = pytest.mark.models

EXAMPLE = Path(__file__).parents[3] / "examples" / "sentence_similarity.py"


def check(path, all_feeds):
    model = cinn.onnx.load(path)
    for feeds in all_feeds:
        (result,), (expected,) = model.run(None, feeds), run_onnxruntime(path, feeds)
        np.testing.assert_allclose(result, expected, 0, 1e-4 * abs(expected).max(), strict=True)


def test_minilm_matches_onnxruntime():
    from huggingface_hub import hf_hub_download

    rng = np.random.default_rng(0)

    def feeds(batch, length):
        return {
            "input_ids": rng.integers(0, 30522, (batch, length)),
            "attention_mask": np.int64(np.arange(length) <= rng.integers(0, length, (batch, 1))),
            "token_type_ids": rng.integers(0, 2, (batch, length)),
        }

    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    check(path, [feeds(1, 128), feeds(8, 128), feeds(3, 7)])


def test_resnet18_matches_onnxruntime(tmp_path):
    import timm
    import torch

    network = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    path, example = tmp_path / "resnet18.onnx", (torch.zeros(2, 3, 224, 224),)
    torch.onnx.export(network, example, path, input_names=["images"], dynamic_shapes=[{0: "batch"}])
    rng = np.random.default_rng(0)
    check(path, [{"images": rng.standard_normal((n, 3, 224, 224), np.float32)} for n in (1, 8)])


def test_example_ranks_the_paraphrase_first():
    process = run_python(EXAMPLE)
    assert process.returncode == 0, process.stdout
    ranked = [line for line in process.stdout.splitlines() if line.startswith("  ")]
    assert "forgot my login" in ranked[0]
