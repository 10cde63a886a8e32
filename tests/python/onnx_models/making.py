"""Small models, and what onnxruntime makes of them."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

IR_VERSION = 10


def parse(graph, opset=18, functions="", **weights):
    """A model from ONNX's text syntax. Its own functions are in the domain `local`."""
    header = f'<ir_version: {IR_VERSION}, opset_import: ["" : {opset}, "local" : 1]>'
    model = onnx.parser.parse_model(f"{header}\nmain {graph}\n{functions}")
    model.graph.initializer.extend(numpy_helper.from_array(x, name) for name, x in weights.items())
    return model


def port(name, array):
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
    )


def one_node(op_type, opset, inputs, num_outputs=1, as_constants=False, **attributes):
    """A model and its feeds. An input of None is left out."""
    names = ["" if x is None else f"x{i}" for i, x in enumerate(inputs)]
    arrays = {name: np.asarray(x) for name, x in zip(names, inputs, strict=True) if name}
    outputs = [f"y{i}" for i in range(num_outputs)]
    feeds, weights = ({}, arrays) if as_constants else (arrays, {})
    graph = helper.make_graph(
        [helper.make_node(op_type, names, outputs, **attributes)],
        "node",
        [port(name, x) for name, x in feeds.items()],
        [onnx.ValueInfoProto(name=name) for name in outputs],
        [numpy_helper.from_array(x, name) for name, x in weights.items()],
    )
    opsets = [helper.make_opsetid("", opset)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION), feeds


def run_onnxruntime(model, feeds):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    return onnxruntime.InferenceSession(source, options).run(None, feeds)


def assert_close(results, expected, rtol=1e-5, atol=1e-5):
    """Only floats may differ."""
    assert len(results) == len(expected)
    for result, wanted in zip(results, map(np.asarray, expected), strict=True):
        if wanted.dtype.kind == "f":
            np.testing.assert_allclose(result, wanted, rtol, atol, strict=True)
        else:
            np.testing.assert_array_equal(result, wanted, strict=True)
