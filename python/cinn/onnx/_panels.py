"""Stores a model's weight matrices as the compiler would pack them, so that they are held once."""

from cinn import _core
from cinn._core import Target
from cinn.onnx._dtypes import Array
from cinn.onnx._graph import Graph, Node, freeze
from cinn.onnx._values import MAX_FOLDED_ELEMENTS, Recorder, Value, record


def store_as_panels(graph: Graph, target: Target) -> None:
    factors = {node.inputs[1] for node in graph.nodes if _is_product(node)}
    defaults = {port.name for port in graph.inputs}
    for name in sorted((factors - defaults) & graph.constants.keys()):
        matrix = graph.constants[name]
        is_read_in_place = matrix.dtype.name in ("float32", "float64")
        if matrix.ndim != 2 or matrix.size <= MAX_FOLDED_ELEMENTS or not is_read_in_place:
            continue
        terms, columns = matrix.shape
        width = _core._panel_width(matrix.dtype.name, columns, target)
        if 0 < width < columns:
            graph.panels[name] = freeze(matrix.reshape(terms, -1, width).transpose(1, 0, 2))
            del graph.constants[name]


def matrix_of(recorder: Recorder, panels: Array) -> Value:
    """A view, which is right for any use on any machine."""
    count, terms, width = panels.shape
    by_rows = record("transpose", recorder.constant(panels), [1, 0, 2])
    return record("reshape", by_rows, [terms, count * width])


def _is_product(node: Node) -> bool:
    return (node.domain, node.op_type) == ("", "MatMul") and len(node.inputs) == 2
