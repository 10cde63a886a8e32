import numpy as np
import pytest

from cinn.onnx._operators import CONVERTERS
from onnx_models.random_nodes.checks import DRAWS, compare, spoil

SEEDS = range(15)


@pytest.mark.parametrize("name", DRAWS)
def test_node_matches_onnxruntime_or_the_reference(name):
    oracles = [compare(name, seed) for seed in SEEDS]
    assert None not in oracles


def test_spoiled_nodes_raise_only_the_documented_errors():
    errors = [spoil(name, seed) for name in DRAWS for seed in SEEDS]
    # Many changes leave a node valid, but the draws must reach the checks.
    assert sum(error is not None for error in errors) > len(errors) / 2


def test_comparison_sees_a_planted_fault(monkeypatch):
    convert = CONVERTERS["Conv"]
    monkeypatch.setitem(CONVERTERS, "Conv", lambda *given: convert(*given) * np.float32(1.001))
    with pytest.raises(AssertionError, match="onnxruntime: "):
        compare("convolution", 0)
