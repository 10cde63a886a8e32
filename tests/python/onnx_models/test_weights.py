"""Weights that are stored as panels, in memory and in a pickle of the first format."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from onnx import numpy_helper

import cinn
from onnx_models.making import assert_close, one_node, parse, run_onnxruntime
from support.processes import status_bytes
from support.samples import whole_numbers

# It holds `sample()`, and is never rewritten.
FIXTURE = Path(__file__).with_name("fixtures") / "v1_model.pickle"

FEEDS = {"x": whole_numbers("float32", [5, 8]), "flag": np.array(True)}


def sample():
    """It has each kind of node, and reads its matrix in other ways too."""
    graph = """
        (float[rows, 8] x, bool flag) => (float[rows, 128] y, float[2, 128] some, float[8, 128] w) {
            product = MatMul(x, w)
            doubled = local.twice(product)
            y = If(flag) <
                then_branch = a() => (float[rows, 128] t) { t = HardSwish(doubled) },
                else_branch = b() => (float[rows, 128] e) { e = MatMul(x, w) }
            >
            picks = Constant<value = int64[2] {7, 0}>()
            some = Gather<axis = 0>(w, picks)
        }"""
    function = '<domain: "local", opset_import: ["" : 18]> twice(a) => (b) { b = Add(a, a) }'
    matrix = np.arange(1024, dtype=np.float32).reshape(8, 128) % 13 - 6
    return parse(graph, functions=function, w=matrix)


def check(model):
    for flag in (True, False):
        feeds = {**FEEDS, "flag": np.array(flag)}
        assert_close(model.run(None, feeds), run_onnxruntime(sample(), feeds))


def test_a_matrix_that_is_stored_as_panels_serves_every_use():
    model = cinn.onnx.load(sample())
    assert list(model._graph.panels) == ["w"]
    check(model)


FILTERED = {
    "3x3": ("Conv", [2, 5, 9, 8], [128, 5, 3, 3], {"pads": [1, 1, 1, 1]}),
    "1x1": ("Conv", [2, 7, 4, 5], [128, 7, 1, 1], {}),
    "one_panel": ("Conv", [1, 5, 9, 8], [7, 5, 3, 3], {}),
    "groups": ("Conv", [1, 6, 7, 7], [192, 2, 3, 2], {"group": 3}),
    "1-D": ("Conv", [2, 6, 11], [64, 6, 3], {}),
    "3-D": ("Conv", [1, 2, 5, 4, 6], [64, 2, 3, 2, 3], {}),
    "linear": ("Gemm", [5, 9], [128, 9], {"transB": 1}),
}


@pytest.mark.parametrize("name", FILTERED)
def test_filters_are_held_only_as_panels(name):
    op_type, x_shape, w_shape, attributes = FILTERED[name]
    x, w = whole_numbers("float32", x_shape), whole_numbers("float32", w_shape, seed=1)
    proto, feeds = one_node(op_type, 18, [x, w], **attributes)
    expected = run_onnxruntime(proto, feeds)
    proto.graph.initializer.append(numpy_helper.from_array(feeds.pop("x1"), "x1"))
    del proto.graph.input[1]

    model = cinn.onnx.load(proto)
    assert (list(model._graph.filters), model._graph.constants) == (["x1"], {})
    for loaded in (model, pickle.loads(pickle.dumps(model))):
        assert_close(loaded.run(None, feeds), expected, rtol=0, atol=0)


def test_running_a_convolution_makes_no_copy_of_its_filters():
    graph = "(float[1, 1024, 3, 5] x) => (float[1, 1024, 1, 3] y) { y = Conv(x, w) }"
    w = np.ones((1024, 1024, 3, 3), np.float32)
    model = cinn.onnx.load(parse(graph, w=w))
    cinn.onnx.load(sample()).run(None, FEEDS)  # Starts the compiler.
    before = status_bytes("VmRSS")
    (y,) = model.run(None, {"x": np.ones((1, 1024, 3, 5), np.float32)})
    assert (y == 1024 * 9).all()
    assert status_bytes("VmRSS") - before < w.nbytes / 2


def test_a_pickle_of_the_first_format_still_runs():
    check(pickle.loads(FIXTURE.read_bytes()))
