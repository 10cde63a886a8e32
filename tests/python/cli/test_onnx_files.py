"""Dynamic axes, and the way from an ONNX file to a saved program."""

import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest

import cinn
from cinn.frontend import Program


def save_model(graph):
    header = '<ir_version: 9, opset_import: ["" : 18]>'
    onnx.save(onnx.parser.parse_model(f"{header} {graph}"), "model.onnx")


@pytest.fixture
def masked():
    """Writes model.onnx and feeds.npz, and returns the feeds and the output."""
    save_model("""
        masked (float[2] bias, float[batch, length, 2] x, bool[batch, length, 1] keep) => (y)
        <float[2] scale = {2, 3}> {
            scaled = Mul(x, scale)
            y = Where(keep, scaled, bias)
        }""")
    random = np.random.default_rng(0)
    x = random.standard_normal((3, 5, 2), np.float32)
    feeds = {"bias": np.float32([7, 8]), "x": x, "keep": random.random((3, 5, 1)) < 0.5}
    np.savez("feeds.npz", **feeds)
    return feeds, np.where(feeds["keep"], x * np.float32([2, 3]), feeds["bias"])


def test_run_takes_the_shapes_of_its_arrays(succeeds, masked):
    succeeds("run", "model.onnx", "feeds.npz", "-o", "out.npz")
    with np.load("out.npz") as saved:
        np.testing.assert_array_equal(saved["y"], masked[1], strict=True)


def test_saved_program_computes_the_same(succeeds, masked):
    out = succeeds("save", "model.onnx", "--shape", "3,5,2", "-o", "model.cinn")
    assert out.splitlines()[-1].split(maxsplit=2) == ["output", "y", "float32[3, 5, 2]"]
    program = Program.load("model.cinn")
    (result,) = cinn.compile(program, program.get_inputs(), program.get_outputs())(**masked[0])
    np.testing.assert_array_equal(result, masked[1], strict=True)


def test_content_tells_the_formats_apart(succeeds, masked):
    shutil.copy("model.onnx", "onnx.cinn")
    succeeds("save", "onnx.cinn", "feeds.npz", "-o", "saved.onnx")
    succeeds("run", "saved.onnx", "feeds.npz", "-o", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), masked[1])


@pytest.mark.parametrize(
    "given", ["--shape=3,5,2", "--shape=x=3x5x2", "--shape=keep=[3,5,1]", "x=feeds.npz"]
)
def test_axes_of_one_name_follow_each_other(succeeds, masked, given):
    out = succeeds("bench", "model.onnx", given, "--seconds=0")
    assert "x     float32[3, 5, 2]" in out
    assert "keep  bool[3, 5, 1]" in out


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (
            "",
            "'x' is float32[batch, length, 2]; give it an array or a shape, as in --shape x=N,N,2",
        ),
        ("--shape x=3,5", "input 'x' must be float32[batch, length, 2], got [3, 5]"),
        ("--shape z=1", "there is no input 'z'; the model takes 'bias', 'x', 'keep'"),
        ("feeds.npz --shape x=3,5,2", "input 'x' has a shape already"),
        ("feeds.npz --shape 3,5,2", "every input has a shape already"),
    ],
)
def test_bad_shapes_get_one_line(fails, masked, given, message):
    assert message in fails("explain", "model.onnx", *given.split())


def test_input_that_decides_a_shape_needs_an_array(succeeds, fails):
    save_model("reshape (float[6] x, int64[2] to) => (y) { y = Reshape(x, to) }")
    np.savez("feeds.npz", x=np.arange(6, dtype=np.float32), to=np.int64([3, 2]))
    assert "'to' decides a shape" in fails("bench", "model.onnx")
    assert succeeds("run", "model.onnx", "feeds.npz") == "y  float32[3, 2]  0, 1, 2, 3, 4, 5\n"


def test_unsupported_operators_share_one_line(fails):
    save_model("odd (float[6] x) => (y, z) { y = NonZero(x)  z = Unique(x) }")
    message = fails("explain", "model.onnx")
    assert "NonZero" in message
    assert "Unique" in message


@pytest.mark.parametrize("content", [b"", b"version https://git-lfs\n"])
def test_other_content_is_refused(fails, content):
    Path("model.onnx").write_bytes(content)
    assert "'model.onnx' is not valid ONNX" in fails("explain", "model.onnx")
