"""Stores a model's weights as the compiler would pack them, so that they are held once.

What the converters get is a view, which is right for any use on any machine.
"""

from cinn import _core
from cinn._core import Target
from cinn.onnx._arrays import move_axis, reshape
from cinn.onnx._dtypes import Array
from cinn.onnx._graph import Graph, Node, freeze
from cinn.onnx._values import MAX_FOLDED_ELEMENTS, Recorder, Value


class WeightStore:
    """Takes the constants of a main graph, starting with the results of its Constant nodes."""

    def __init__(self, graph: Graph, target: Target) -> None:
        self._graph, self._target = graph, target
        self._users = {node.inputs[1]: node for node in reversed(graph.nodes) if _has_weights(node)}
        for port in graph.inputs:
            self._users.pop(port.name, None)
        for name in list(graph.constants):
            self.add(name, graph.constants.pop(name))

    def add(self, name: str, array: Array) -> None:
        user = self._users.get(name)
        if user is None or not _can_be_read_in_place(array):
            packed = None
        elif user.op_type == "Conv" or user.attributes.get("transB"):
            groups = user.attributes.get("group", 1)
            arrays, packed = self._graph.filters, _pack_filters(array, groups, self._target)
        else:
            arrays, packed = self._graph.panels, _pack_matrix(array, self._target)
        if packed is None:
            self._graph.constants[name] = freeze(array)
        else:
            arrays[name] = freeze(packed)


def stored_weights(recorder: Recorder, graph: Graph) -> dict[str, Value]:
    values = {}
    for name, panels in graph.panels.items():
        count, terms, width = panels.shape
        values[name] = reshape(move_axis(recorder.constant(panels), 0, 1), [terms, count * width])
    for name, panels in graph.filters.items():
        count, *terms, width = panels.shape
        by_filter = move_axis(recorder.constant(panels), panels.ndim - 1, 1)
        values[name] = reshape(by_filter, [count * width, *terms])
    return values


def _has_weights(node: Node) -> bool:
    return not node.domain and node.op_type in ("Conv", "Gemm", "MatMul") and len(node.inputs) > 1


def _can_be_read_in_place(weights: Array) -> bool:
    return weights.dtype.name in ("float32", "float64") and weights.size > MAX_FOLDED_ELEMENTS


def _pack_matrix(matrix: Array, target: Target) -> Array | None:
    if matrix.ndim != 2:
        return None
    terms, columns = matrix.shape
    width = _core._panel_width(matrix.dtype.name, columns, False, target)
    return matrix.reshape(terms, -1, width).transpose(1, 0, 2) if 0 < width < columns else None


def _pack_filters(filters: Array, groups: int, target: Target) -> Array | None:
    count, *terms = filters.shape
    if not 1 <= len(terms) <= 4 or groups < 1 or count % groups != 0:
        return None
    has_taps = sum(extent > 1 for extent in terms) > 1
    width = _core._panel_width(filters.dtype.name, count // groups, has_taps, target)
    if width <= 1:
        return None
    return filters.reshape(-1, width, *terms).transpose(0, *range(2, filters.ndim + 1), 1)
