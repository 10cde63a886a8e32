import pickle

import numpy as np
import pytest

import cinn
from cinn import _core

pytestmark = pytest.mark.cuda
onnx = pytest.importorskip("onnx")

MODEL = """<ir_version: 10, opset_import: ["" : 18]>
main (float[N, 4] x) => (float[N, 80] y) { p = MatMul(x, w) y = Relu(p) }"""


def test_model_and_its_pickle_compile_for_the_gpu(monkeypatch):
    rng = np.random.default_rng(0)
    x, w = rng.standard_normal((3, 4), np.float32), rng.standard_normal((4, 80), np.float32)
    message = onnx.parser.parse_model(MODEL)
    message.graph.initializer.append(onnx.numpy_helper.from_array(w, "w"))
    targets, compile = [], _core._compile
    monkeypatch.setattr(_core, "_compile", lambda *all: targets.append(all[-1]) or compile(*all))

    model = cinn.onnx.load(message, "cuda")
    for each in (model, pickle.loads(pickle.dumps(model))):
        (y,) = each.run(None, {"x": x})
        np.testing.assert_allclose(y, np.maximum(x.astype(np.float64) @ w, 0), atol=1e-5)
    assert [target.arch for target in targets] == [cinn.Target.Arch.NVGPU] * 2
