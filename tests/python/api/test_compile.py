"""`cinn.compile`, `cinn.explain`, and the arguments of a call."""

import numpy as np
import pytest

import cinn
from cinn.frontend import NetBuilder

X = np.arange(6, dtype=np.float32).reshape(2, 3)
Y = np.ones((2, 3), np.float32)


@pytest.fixture
def signature(builder, x, y):
    out = x - y
    return {"program": builder.build(), "inputs": [x, y], "outputs": [out], "target": "host"}


@pytest.fixture
def subtract(signature):
    return cinn.compile(**signature)


def test_executable_describes_itself(subtract):
    assert isinstance(subtract, cinn.Executable)
    assert (subtract.input_names, subtract.num_kernels) == (["x", "y"], 1)
    assert subtract.workspace_bytes == 0
    assert repr(subtract) == (
        "<cinn.Executable (x: float32[2, 3], y: float32[2, 3]) -> (float32[2, 3])>"
    )


def test_executable_comes_only_from_compile():
    with pytest.raises(TypeError):
        cinn.Executable()
    with pytest.raises(TypeError):
        object.__new__(cinn.Executable)


def test_inputs_go_by_position_or_by_name(subtract):
    for results in (subtract(X, Y), subtract(X, y=Y), subtract(y=Y, x=X), subtract.__call__(X, Y)):
        assert type(results) is tuple
        np.testing.assert_array_equal(results[0], X - Y, strict=True)


def test_inputs_are_in_the_order_given_to_compile(signature):
    signature["inputs"].reverse()
    np.testing.assert_array_equal(cinn.compile(**signature)(Y, X)[0], X - Y)


@pytest.mark.parametrize(
    "name", ["self", "a b", "名前", "%s {0}", 'quote"\n', "nul\0after"], ids=ascii
)
def test_any_text_is_a_name(builder, name):
    x = builder.create_input("float32", [2, 3], name)
    out = -x
    executable = cinn.compile(builder.build(), [x], [out])
    assert executable.input_names == [name]
    np.testing.assert_array_equal(executable(**{name: X})[0], -X)


def test_hundreds_of_inputs_and_outputs(builder):
    inputs = [builder.create_input("int32", [1], f"x{i}") for i in range(200)]
    outputs = [x + 1 for x in inputs]
    results = cinn.compile(builder.build(), inputs, outputs)(*np.int32(range(200))[:, None])
    assert np.concatenate(results).tolist() == list(range(1, 201))


@pytest.mark.parametrize(
    ("arguments", "keywords", "error", "message"),
    [
        ((X,), {}, TypeError, "input 'y' is missing"),
        ((), {"y": Y}, TypeError, "input 'x' is missing"),
        ((X, Y, Y), {}, TypeError, r"expected 2 inputs, got 3.*\(x, y\)"),
        ((X,), {"x": X}, TypeError, "input 'x' is given twice"),
        ((X, Y), {"z": Y}, TypeError, "no input 'z'"),
        ((X, None), {}, TypeError, "input 'y' must be a NumPy array or .*, got NoneType"),
        ((X, [[1], [1, 2]]), {}, TypeError, "input 'y' must be a NumPy array or .*, got list"),
        ((X, Y.T), {}, ValueError, r"input 'y' must be float32\[2, 3\], got float32\[3, 2\]"),
        ((X[None], Y), {}, ValueError, r"input 'x' .* got float32\[1, 2, 3\]"),
        ((X, Y.view(np.int32)), {}, ValueError, r"input 'y' .* got int32\[2, 3\]"),
        ((X, Y.astype(object)), {}, ValueError, r"input 'y' .* got object\[2, 3\]"),
        ((X, 1.0), {}, ValueError, r"input 'y' .* got float64\[\]"),
    ],
)
def test_wrong_call_names_the_input_and_the_next_one_works(
    subtract, arguments, keywords, error, message
):
    with pytest.raises(error, match=message):
        subtract(*arguments, **keywords)
    np.testing.assert_array_equal(subtract(X, Y)[0], X - Y)


def test_output_too_large_for_memory_is_a_memory_error(builder):
    out = builder.fill_constant([2**47], 1.0)
    with pytest.raises(MemoryError):
        cinn.compile(builder.build(), [], [out])()


@pytest.mark.parametrize("function", [cinn.compile, cinn.explain])
@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("program", NetBuilder(), TypeError),
        ("inputs", ["x", "y"], TypeError),
        ("outputs", None, TypeError),
        ("target", "gpu", ValueError),
    ],
)
def test_wrong_argument_is_named(signature, function, name, value, error):
    with pytest.raises(error, match=f"'{name}'"):
        function(**signature | {name: value})


def test_needed_input_must_be_listed(signature, x):
    with pytest.raises(ValueError, match="'y'"):
        cinn.compile(**signature | {"inputs": [x]})


def test_each_stage_has_its_own_text(signature):
    stages = ("primitives", "kernels", "schedule", "ir", "llvm", "asm")
    texts = {stage: cinn.explain(**signature, stage=stage) for stage in stages}
    assert len(set(texts.values())) == len(stages)
    assert "fsub" in texts["llvm"]
    assert cinn.explain(**signature) == texts["ir"]


def test_unknown_stage_lists_the_known_ones(signature):
    with pytest.raises(ValueError, match=r"primitives.*ptx"):
        cinn.explain(**signature, stage="ptx")
