"""Weights that are stored as panels, in memory and in a pickle of the first format."""

import pickle
from pathlib import Path

import numpy as np

import cinn
from onnx_models.making import assert_close, parse, run_onnxruntime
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


def test_a_pickle_of_the_first_format_still_runs():
    check(pickle.loads(FIXTURE.read_bytes()))
