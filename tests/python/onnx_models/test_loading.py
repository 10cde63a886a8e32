"""Files, external data, and what is refused."""

import random

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import cinn
from cinn.onnx import _parsing
from onnx_models.making import parse
from support.processes import run_python

W = np.arange(1200, dtype=np.float32).reshape(3, 400)
X = np.float32([[1, 0, 2]])


def product():
    return parse("(float[N, 3] x) => (float[N, 400] y) { y = MatMul(x, w) }", w=W)


def check_product(model):
    np.testing.assert_array_equal(model.run(None, {"x": X})[0], X @ W)


def test_loads_a_message_bytes_or_a_path(tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(product(), path)
    for source in (product(), path.read_bytes(), path, str(path)):
        check_product(cinn.onnx.load(source))


def test_model_keeps_nothing_of_the_message_or_the_file(tmp_path):
    message, path = product(), tmp_path / "model.onnx"
    onnx.save(message, path)
    models = [cinn.onnx.load(message), cinn.onnx.load(path)]
    assert message == product()
    message.Clear()
    path.write_bytes(b"")
    for model in models:
        check_product(model)


@pytest.mark.parametrize("raw", [True, False])
@pytest.mark.parametrize("name", ["BFLOAT16", "FLOAT16", "FLOAT8E4M3FN", "INT4", "UINT2", "BOOL"])
def test_weights_are_read_from_either_field(name, raw):
    number = getattr(TensorProto, name)
    ones = np.arange(301) % 3 == 0
    weights = ones.astype(helper.tensor_dtype_to_np_dtype(number))
    model = parse("() => (float[301] y) { y = Cast<to = 1>(w) }", opset=25)
    model.graph.initializer.append(helper.make_tensor("w", number, [301], weights, raw=raw))
    (y,) = cinn.onnx.load(model.SerializeToString()).run(None, {})
    np.testing.assert_array_equal(y, ones)


def test_loading_holds_each_weight_once(tmp_path):
    weights = {f"w{i}": np.full(2**20, i, np.float32) for i in range(16)}
    onnx.save(parse(f"() => (y) {{ y = Sum({', '.join(weights)}) }}", **weights), tmp_path / "m")
    onnx.save(product(), tmp_path / "small")
    script = """
import re, cinn
def peak(): return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
cinn.onnx.load("small")
before = peak()
model = cinn.onnx.load("m")
programs = [model.to_program() for _ in range(3)]
print((peak() - before) / 1024)
"""
    process = run_python("-c", script, cwd=tmp_path)
    assert process.returncode == 0, process.stdout
    assert 60 < float(process.stdout) < 64 * 1.5


def save_with_external_data(folder):
    folder.mkdir()
    path = folder / "model.onnx"
    onnx.save(product(), path, save_as_external_data=True, location="weights")
    return path


def edit_external_data(path, **entries):
    model = onnx.load(path, load_external_data=False)
    for entry in model.graph.initializer[0].external_data:
        entry.value = entries.get(entry.key, entry.value)
    path.write_bytes(model.SerializeToString())


def test_external_data_is_found_beside_the_model(tmp_path, monkeypatch):
    path = save_with_external_data(tmp_path / "model")
    assert path.stat().st_size < W.nbytes
    check_product(cinn.onnx.load(path))
    monkeypatch.chdir(path.parent)
    check_product(cinn.onnx.load("model.onnx"))
    with pytest.raises(ValueError, match=r"tensor 'w'.*load the model by its path"):
        cinn.onnx.load(path.read_bytes())


def test_external_data_of_a_constant_node(tmp_path):
    model = parse("(float[N, 3] x) => (y) { y = MatMul(x, w) }")
    model.graph.node.insert(
        0, helper.make_node("Constant", [], ["w"], value=numpy_helper.from_array(W))
    )
    onnx.save(
        model, tmp_path / "m", save_as_external_data=True, location="w", convert_attribute=True
    )
    assert (tmp_path / "m").stat().st_size < W.nbytes
    check_product(cinn.onnx.load(tmp_path / "m"))


@pytest.mark.parametrize("location", ["../outside", "{}/outside", "link", "up/outside"])
def test_external_data_cannot_leave_the_folder(tmp_path, location):
    path = save_with_external_data(tmp_path / "model")
    (tmp_path / "outside").write_bytes(W.tobytes())
    (path.parent / "link").symlink_to(tmp_path / "outside")
    (path.parent / "up").symlink_to(tmp_path)
    edit_external_data(path, location=location.format(tmp_path))
    with pytest.raises(ValueError, match="tensor 'w'"):
        cinn.onnx.load(path)


@pytest.mark.parametrize(
    "entry",
    [
        {"location": "absent"},
        {"length": "4"},
        {"length": str(2**60)},
        {"offset": "-1"},
        {"offset": "x"},
    ],
    ids=str,
)
def test_external_data_must_be_there(tmp_path, entry):
    path = save_with_external_data(tmp_path / "model")
    edit_external_data(path, **entry)
    with pytest.raises(ValueError, match=r"model.onnx' is not valid ONNX: tensor 'w'"):
        cinn.onnx.load(path)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "it is empty"),
        (b"<html>Not found</html>", "it is not a protobuf message"),
        (b"\x08\x08", "it has no graph"),
        (product().SerializeToString()[:2000], "truncated"),
    ],
    ids=["empty", "text", "no graph", "truncated"],
)
def test_broken_file_is_named(tmp_path, contents, cause):
    (tmp_path / "broken.onnx").write_bytes(contents)
    with pytest.raises(ValueError, match=f"broken.onnx' is not valid ONNX: .*{cause}"):
        cinn.onnx.load(tmp_path / "broken.onnx")


def test_wrong_arguments(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        cinn.onnx.load(tmp_path / "absent")
    with pytest.raises(TypeError, match="'path_or_model' must be a path"):
        cinn.onnx.load(3)
    with pytest.raises(ValueError, match="'target' must be"):
        cinn.onnx.load(product(), "gpu")


def varied():
    model = parse(
        """(float[N, 3] x, bool c) => (float[N, 3] y) {
            k = Constant<value = int64[1] {1}>()
            s = ReduceSum<keepdims = 1>(x, k)
            t = local.Scaled<by = 2.0>(s)
            y = If(c) <then_branch = a () => (p) { p = Add(t, w) },
                       else_branch = b () => (q) { q = SoftmaxCrossEntropyLoss(x, k) }>
        }""",
        functions="""<domain: "local", opset_import: ["" : 18]>
            Scaled <by> (x) => (y) { y = LeakyRelu<alpha: float = @by>(x) }""",
        w=X,
    )
    del model.opset_import[:]
    model.opset_import.extend([helper.make_opsetid("local", 1), helper.make_opsetid("", 18)])
    return model.SerializeToString()


def test_every_truncation_is_refused():
    whole = varied()
    for size in range(len(whole)):
        with pytest.raises((ValueError, NotImplementedError)):
            cinn.onnx.load(whole[:size])


def test_damaged_bytes_raise_only_the_documented_errors():
    whole, draw, runs = varied(), random.Random(0), 0
    for _ in range(1500):
        damaged = bytearray(whole)
        damaged[draw.randrange(len(whole))] = draw.choice([draw.randrange(256), draw.randrange(20)])
        try:
            cinn.onnx.load(bytes(damaged)).to_program({"x": X, "c": np.array(True)})
            runs += 1
        except (ValueError, NotImplementedError):
            pass
    assert 0 < runs < 1000


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        ("(float x) => (y) { y = Relu(z) }", "'z'"),
        ("(float x) => (y) { y = Relu(x, x) }", "input size 2"),
        ("(float x) => (y) { y = Relu<slope = 1>(x) }", "slope"),
        ("(float x) => (y) { y = Cast(x) }", "'to'"),
        ("(float x) => (y) { z = Relu(x) }", "'y'"),
        ("(x) => (y) { y = Relu(x) }", "no element type"),
        ("(float x) => (y) { y = other.Relu(x) }", "names no opset"),
    ],
)
def test_invalid_graph_is_refused(graph, cause):
    with pytest.raises(ValueError, match=f"(?s)the model is not valid ONNX: .*{cause}"):
        cinn.onnx.load(parse(graph))


def test_weight_of_the_wrong_size_is_refused():
    model = product()
    model.graph.initializer[0].dims[1] += 1
    for source in (model, model.SerializeToString()):
        with pytest.raises(ValueError, match="tensor 'w'"):
            cinn.onnx.load(source)


def test_recursive_function_is_refused():
    function = '<domain: "local", opset_import: ["local" : 1]> F (x) => (y) { y = local.F(x) }'
    with pytest.raises(ValueError, match="function 'F' is recursive"):
        cinn.onnx.load(parse("(float x) => (y) { y = local.F(x) }", functions=function))


def test_functions_that_multiply_are_refused(monkeypatch):
    monkeypatch.setattr(_parsing, "MAX_CALLS", 100)
    functions = "".join(
        f"""<domain: "local", opset_import: ["local" : 1]>
        F{i} (x) => (y) {{ a = local.F{i + 1}(x) y = local.F{i + 1}(a) }}"""
        for i in range(40)
    )
    with pytest.raises(NotImplementedError, match="calls its functions over 100 times"):
        cinn.onnx.load(parse("(float x) => (y) { y = local.F0(x) }", functions=functions))


def test_one_message_lists_all_that_is_unsupported():
    model = parse(
        """(float[2] x, bool c, complex64 z) => (a, b, d, e, f) {
            a = NonZero(x)
            b = If(c) <then_branch = t () => (p) { p = Unique(x) },
                       else_branch = e () => (q) { q = NonZero(x) }>
            d = local.Noisy(x)
            e = local.Undefined(x)
            f = Cast<to = 8>(x)
        }""",
        functions="""<domain: "local", opset_import: ["" : 18]>
            Noisy (x) => (y) { y = RandomNormalLike(x) }
            <domain: "local", opset_import: ["" : 18]>
            NeverCalled (x) => (y) { y = Bernoulli(x) }""",
    )
    with pytest.raises(NotImplementedError) as refusal:
        cinn.onnx.load(model)
    assert str(refusal.value) == (
        "the model has unsupported operators: NonZero, RandomNormalLike, Unique, local.Undefined; "
        "and types: complex64, string"
    )


@pytest.mark.parametrize("opset", [9, 1000])
def test_operator_of_another_opset_is_refused(opset):
    model = parse("(float[2] x) => (y) { y = Softmax(x) }", opset)
    with pytest.raises(
        NotImplementedError, match=rf"outside opsets 11 to .*Softmax \(opset {opset}"
    ):
        cinn.onnx.load(model)


def test_old_opset_runs_where_it_means_the_same():
    model = cinn.onnx.load(parse("(float[1, 3] x) => (y) { y = Mul(x, x) }", opset=7))
    np.testing.assert_array_equal(model.run(None, {"x": X})[0], X * X)


def test_onnx_is_imported_on_use_and_its_absence_names_the_extra():
    script = """
import sys, cinn
assert cinn.onnx.load and "onnx" not in sys.modules
sys.modules["onnx"] = sys.modules["ml_dtypes"] = None
cinn.onnx.load("model.onnx")
"""
    last_line = run_python("-c", script).stdout.splitlines()[-1]
    assert last_line.startswith("ModuleNotFoundError: cinn.onnx needs the onnx package")
    assert "cinn[onnx]" in last_line
