"""Running a model: feeds, specialisation, threads, programs and pickles."""

import gc
import pickle
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import pytest

import cinn
from cinn import _core
from cinn.onnx import _model
from onnx_models.making import assert_close, parse, run_onnxruntime
from support.processes import run_python

RNG = np.random.default_rng(0)
W = RNG.standard_normal((4, 100), np.float32)


def floats(*shape):
    return RNG.standard_normal(shape, np.float32)


def layer():
    return parse(
        """(float[N, 4] x, int64[?] k) => (float[N, 100] y, int64[?] twice) {
            p = MatMul(x, w)
            y = Relu(p)
            twice = Add(k, k)
        }""",
        w=W,
    )


def feeds(batch=2):
    return {"x": floats(batch, 4), "k": np.arange(3)}


def check_layer(model, given):
    expected = [np.maximum(given["x"].astype(np.float64) @ W, 0).astype(np.float32), given["k"] * 2]
    assert_close(model.run(None, given), expected)


def reshaping():
    return parse("(float[N] x, int64[2] shape) => (y) { r = Reshape(x, shape) y = Neg(r) }")


def op_types(program):
    return [program[i].get_op_type() for i in range(program.size())]


def test_ports_are_described_as_by_onnxruntime():
    model, session = (
        cinn.onnx.load(layer()),
        onnxruntime.InferenceSession(layer().SerializeToString()),
    )
    for ours, theirs in zip(
        model.get_inputs() + model.get_outputs(),
        session.get_inputs() + session.get_outputs(),
        strict=True,
    ):
        assert (ours.name, ours.shape, ours.type) == (theirs.name, theirs.shape, theirs.type)
    model.get_inputs()[0].shape.clear()
    assert "x: float32['N', 4]" in repr(model)


def test_outputs_come_in_the_order_asked():
    model, given = cinn.onnx.load(layer()), feeds()
    y, twice = model.run(None, given)
    assert_close(model.run([], given), [y, twice])
    assert_close(model.run(("twice", "y", "twice"), given), [twice, y, twice])


def test_outputs_are_new_arrays():
    model = cinn.onnx.load(parse("(float[4] x) => (x, a, w) { a = Identity(x) }", w=W))
    x = floats(4)
    for result in model.run(None, {"x": x}):
        result[...] = 0
    assert_close(model.run(None, {"x": x}), [x, x, W], atol=0)
    assert x.all()


def test_feeds_may_be_lists_strided_or_byte_swapped():
    model, x = cinn.onnx.load(layer()), floats(4, 2).T
    expected = model.run(None, {"x": x.copy(), "k": np.array([1, 2])})
    for given in (x, x.tolist(), x.astype(">f4")):
        assert_close(model.run(None, {"k": [1, 2], "x": given}), expected, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"k": ...}, ValueError, "the feeds lack 'k'"),
        ({"z": floats(1)}, ValueError, "there is no input 'z'; the inputs are 'x', 'k'"),
        ({"w": W}, ValueError, "there is no input 'w'"),
        ({"x": np.ones((2, 4))}, ValueError, "input 'x' must be float32, got float64"),
        ({"x": floats(2, 5)}, ValueError, r"input 'x' must have shape \['N', 4\], got \[2, 5\]"),
        ({"x": floats(4)}, ValueError, r"input 'x' must have shape \['N', 4\], got \[4\]"),
        ({"k": [0.5]}, ValueError, "input 'k' must be int64, got float64"),
        ({"k": [2**63]}, ValueError, "input 'k' cannot be"),
        ({"x": [[1], [1, 2]]}, ValueError, "input 'x' cannot be"),
        ({"x": None}, TypeError, "input 'x' must be an array of numbers, got None"),
    ],
)
def test_wrong_feed_is_named_and_the_next_call_works(change, error, message):
    model = cinn.onnx.load(layer())
    check_layer(model, feeds())
    with pytest.raises(error, match=message):
        model.run(None, {name: x for name, x in (feeds() | change).items() if x is not ...})
    check_layer(model, feeds())


def test_wrong_arguments():
    model = cinn.onnx.load(layer())
    with pytest.raises(ValueError, match="there is no output 'p'; the outputs are 'y', 'twice'"):
        model.run(["p"], feeds())
    with pytest.raises(TypeError, match="'output_names' must be a list"):
        model.run("y", feeds())
    with pytest.raises(TypeError, match="'feeds' must be a dict"):
        model.run(None, [floats(2, 4)])


def test_initializer_that_is_an_input_is_its_default():
    model = cinn.onnx.load(parse("(float[4] x, float[4] b) => (y) { y = Add(x, b) }", b=W[:, 0]))
    x = floats(4)
    assert [port.name for port in model.get_inputs()] == ["x"]
    assert_close(model.run(None, {"x": x}), [x + W[:, 0]])
    assert_close(model.run(None, {"x": x, "b": x}), [x + x])


@pytest.mark.parametrize("name", ["bfloat16", "float8_e5m2", "int4"])
def test_dtypes_of_ml_dtypes_go_in_and_come_out(name):
    x = np.arange(-3, 3).reshape(2, 3).astype(getattr(ml_dtypes, name))
    graph = f"({name.replace('_', '')}[2, 3] x) => (y) {{ y = Transpose(x) }}"
    (y,) = cinn.onnx.load(parse(graph, opset=21)).run(None, {"x": x})
    assert (y.dtype, y.tolist()) == (x.dtype, x.T.tolist())


@pytest.mark.parametrize(
    ("graph", "error", "message"),
    [
        ("y = Add(x, k)", ValueError, r"Add node 'y': input 'B' must be a tensor\(float\)"),
        ("y = Sqrt(k)", ValueError, r"Sqrt node 'y': input 'X' cannot be a tensor\(int64\)"),
        ("y = MatMul(x, x)", ValueError, r"MatMul node 'y': .*float32\[2, 4\]"),
        ("y = Neg(k)", ValueError, r"output 'y' is declared as a tensor\(float\)"),
        ("y = Gather(x, k)", IndexError, "2"),
    ],
)
def test_failure_names_its_node(graph, error, message):
    model = cinn.onnx.load(parse(f"(float[N, 4] x, int64[?] k) => (float[?] y) {{ {graph} }}"))
    with pytest.raises(error, match=message):
        model.run(None, feeds())


def count_compilations(monkeypatch):
    programs, compile = [], _core._compile
    monkeypatch.setattr(
        _core, "_compile", lambda *given: programs.append(given[0]) or compile(*given)
    )
    return programs


def test_each_shape_compiles_once_until_it_is_the_least_recent(monkeypatch):
    monkeypatch.setattr(_model, "MAX_EXECUTABLES", 2)
    model, programs = cinn.onnx.load(layer()), count_compilations(monkeypatch)
    for batch, total in [(1, 1), (0, 2), (1, 2), (3, 3), (1, 3), (0, 4)]:
        check_layer(model, feeds(batch))
        assert len(programs) == total


def test_only_an_input_that_decides_a_shape_is_specialised_on(monkeypatch):
    model, programs = cinn.onnx.load(reshaping()), count_compilations(monkeypatch)
    shape = np.zeros(2, np.int64)
    for shape[:], total in [([2, 3], 1), ([3, 2], 2), ([2, 3], 2)]:
        x = floats(6)
        assert_close(model.run(None, {"x": x, "shape": shape}), [-x.reshape(shape)], atol=0)
        assert len(programs) == total
    assert [variable.id() for variable in programs[0].get_inputs()] == ["x"]


def test_shape_that_depends_on_data_is_refused():
    model = cinn.onnx.load(
        parse("(int64[N] mask) => (y) { n = ReduceSum(mask) y = ConstantOfShape(n) }")
    )
    assert model.run(None, {"mask": np.array([1, 0, 1])})[0].shape == (2,)
    with pytest.raises(
        NotImplementedError, match=r"ConstantOfShape .* 300 elements of input 'mask'"
    ):
        model.run(None, {"mask": np.ones(300, np.int64)})


def test_shape_arithmetic_folds_away():
    model = parse(
        """(float[N, C, 6] x) => (y) {
            shape = Shape(x)
            n = Gather(shape, zero)
            size = ReduceProd(shape)
            rest = Div(size, n)
            new = Concat<axis = 0>(n, rest)
            y = Reshape(x, new)
        }""",
        zero=np.array([0]),
    )
    assert op_types(cinn.onnx.load(model).to_program({"x": [2, 5, 6]})) == ["reshape"]


def test_shape_from_an_operator_that_numpy_does_not_fold():
    model = parse(
        "(float[6] x) => (y) { s = CumSum(w, a) y = Reshape(x, s) }",
        w=np.array([2, 1]),
        a=np.array(0),
    )
    assert cinn.onnx.load(model).run(None, {"x": floats(6)})[0].shape == (2, 3)


def test_spelled_out_attention_is_one_kernel():
    model = parse(
        """(float[2, 3, 64, 16] q, float[2, 3, 16, 64] k, float[2, 1, 1, 64] mask) => (y) {
            a = MatMul(q, k)
            b = Div(a, scale)
            c = Add(b, mask)
            d = Softmax<axis = 3>(c)
            y = MatMul(d, q)
        }""",
        opset=11,
        scale=np.float32(4),
    )
    program = cinn.onnx.load(model).to_program()
    assert cinn.compile(program, program.get_inputs(), program.get_outputs()).num_kernels == 1
    given = {"q": floats(2, 3, 64, 16), "k": floats(2, 3, 16, 64), "mask": floats(2, 1, 1, 64)}
    assert_close(cinn.onnx.load(model).run(None, given), run_onnxruntime(model, given))


def test_threads_share_a_model(monkeypatch):
    monkeypatch.setattr(_model, "MAX_EXECUTABLES", 3)
    model, x = cinn.onnx.load(reshaping()), floats(6)
    shapes = [np.array([rows, 6 // rows]) for rows in RNG.choice([1, 2, 3, 6], 60)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda shape: model.run(None, {"x": x, "shape": shape}), shapes))
    for shape, result in zip(shapes, results, strict=True):
        assert_close(result, [-x.reshape(shape)], atol=0)


def test_threads_that_meet_a_shape_together_compile_it_once(monkeypatch):
    model, programs, given = cinn.onnx.load(layer()), count_compilations(monkeypatch), feeds()
    together = threading.Barrier(6)

    def run(_):
        together.wait()
        check_layer(model, given)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(run, range(6)))
    assert len(programs) == 1


def test_weights_go_with_the_last_reference():
    gc.disable()
    try:
        model = cinn.onnx.load(layer())
        model.run(None, feeds())
        weights = weakref.ref(model._graph.constants["w"])
        del model
        assert weights() is None
    finally:
        gc.enable()


def test_program_has_the_names_of_the_model():
    model, given = cinn.onnx.load(layer()), feeds()
    program = model.to_program({"k": (3,), "x": given["x"]})
    assert program.get_output_names() == ["y", "twice"]
    executable = cinn.compile(program, program.get_inputs(), program.get_outputs())
    assert executable.input_names == ["x", "k"]
    assert_close(executable(**given), model.run(None, given), atol=0)


def test_program_needs_dynamic_shapes_and_deciding_values():
    model = cinn.onnx.load(reshaping())
    with pytest.raises(ValueError, match=r"input 'x' has the dynamic shape \['N'\]"):
        model.to_program()
    with pytest.raises(ValueError, match="input 'x' needs an array or a shape"):
        model.to_program({"x": [-1]})
    with pytest.raises(ValueError, match="the value of input 'shape' decides a shape"):
        model.to_program({"x": [6]})
    program = model.to_program({"x": [6], "shape": np.array([3, 2])})
    assert [variable.id() for variable in program.get_inputs()] == ["x"]
    assert program.get_outputs()[0].shape() == [3, 2]


def test_pickle_runs_in_a_process_without_the_files(tmp_path):
    onnx.save(layer(), tmp_path / "m", save_as_external_data=True, location="weights")
    model, given = cinn.onnx.load(tmp_path / "m"), feeds()
    check_layer(model, given)
    for name in ("m", "weights"):
        (tmp_path / name).unlink()
    (tmp_path / "job").write_bytes(pickle.dumps((model, given)))
    script = """
import pickle, numpy
model, feeds = pickle.load(open("job", "rb"))
numpy.save("y", model.run(["y"], feeds)[0])
"""
    process = run_python("-c", script, cwd=tmp_path)
    assert process.returncode == 0, process.stdout
    assert_close([np.load(tmp_path / "y.npy")], model.run(["y"], given))


@pytest.mark.parametrize("protocol", [2, 5])
def test_unpickled_weights_are_frozen_again(protocol):
    model = pickle.loads(pickle.dumps(cinn.onnx.load(layer()), protocol))
    check_layer(model, feeds())
    # Only a frozen array is read-only over memory that NumPy does not own.
    with pytest.raises(ValueError, match="WRITEABLE"):
        model._graph.constants["w"].flags.writeable = True


def test_backend_takes_lists_dicts_and_nodes():
    backend, given = cinn.onnx.Backend, feeds()
    assert issubclass(backend, onnx.backend.base.Backend)
    outputs = backend.prepare(layer()).run(given)
    assert_close(backend.run_model(layer(), list(given.values())), [outputs["y"], outputs.twice])
    with pytest.raises(ValueError, match=r"an array for each of \['x', 'k'\], got 1"):
        backend.run_model(layer(), given["x"])

    x = np.zeros((1, 2, 2), np.float32)
    node = onnx.helper.make_node("Softmax", ["x"], ["y"])
    assert_close(backend.run_node(node, [x]), [x + 0.5])
    assert_close(backend.run_node(node, [x], opset_version=11), [x + 0.25])


def test_backend_says_what_it_supports():
    backend = cinn.onnx.Backend
    assert backend.supports_device("CPU")
    assert not backend.supports_device("TPU")
    assert backend.is_compatible(layer())
    assert not backend.is_compatible(parse("(float[2] x) => (y) { y = NonZero(x) }"))
    with pytest.raises(ValueError, match="'device' must be"):
        backend.prepare(layer(), "TPU")
