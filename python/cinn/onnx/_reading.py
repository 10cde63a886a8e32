"""From a file, its bytes or a message to a checked Graph."""

import io
import math
import os
from collections.abc import Iterable, Iterator, Sequence

from cinn._arguments import describe
from cinn._core import Target
from cinn.onnx import _wire
from cinn.onnx._graph import Graph
from cinn.onnx._library import DecodeError, onnx
from cinn.onnx._panels import WeightStore
from cinn.onnx._parsing import Parser, read_tensor


def read_model(source: str | os.PathLike[str] | bytes | onnx.ModelProto, target: Target) -> Graph:
    label = "the model"
    try:
        if isinstance(source, onnx.ModelProto):
            return _read_message(source, target)
        if isinstance(source, bytes):
            return _read_file(io.BytesIO(source), target, folder=None)
        if isinstance(source, str | os.PathLike):
            path = os.fsdecode(source)
            label = repr(path)
            with open(path, "rb") as file:
                return _read_file(file, target, os.path.dirname(os.path.abspath(path)))
    except (DecodeError, ValueError, onnx.checker.ValidationError) as error:
        raise ValueError(f"{label} is not valid ONNX: {str(error).strip()}") from None
    raise TypeError(
        f"'path_or_model' must be a path, bytes or an onnx.ModelProto, got {describe(source)}"
    )


def _read_message(model: onnx.ModelProto, target: Target) -> Graph:
    graph = _read_structure(model, model.graph.initializer, folder=None)
    store = WeightStore(graph, target)
    for tensor in model.graph.initializer:
        store.add(tensor.name, read_tensor(tensor, folder=None))
    return graph


def _read_file(file: io.BufferedIOBase, target: Target, folder: str | None) -> Graph:
    whole = range(file.seek(0, os.SEEK_END))
    if not whole:
        raise ValueError("it is empty")
    rest, graphs = _wire.set_aside(file, whole, onnx.ModelProto.GRAPH_FIELD_NUMBER)
    model = onnx.ModelProto.FromString(rest)
    weights = []
    for part in graphs:
        rest, tensors = _wire.set_aside(file, part, onnx.GraphProto.INITIALIZER_FIELD_NUMBER)
        model.graph.MergeFromString(rest)
        for span in tensors:
            rest, raw_data = _wire.set_aside(file, span, onnx.TensorProto.RAW_DATA_FIELD_NUMBER)
            weights.append((onnx.TensorProto.FromString(rest), raw_data[-1] if raw_data else None))

    graph = _read_structure(model, [tensor for tensor, _ in weights], folder)
    store = WeightStore(graph, target)
    # The largest first, since each is held twice for a moment.
    weights.sort(key=lambda weight: math.prod(weight[0].dims))
    while weights:
        tensor, raw = weights.pop()
        store.add(
            tensor.name, read_tensor(tensor, folder, None if raw is None else _wire.read(file, raw))
        )
    return graph


def _read_structure(
    model: onnx.ModelProto, weights: Sequence[onnx.TensorProto], folder: str | None
) -> Graph:
    """All but the elements of the main graph's initializers."""
    if not model.HasField("graph"):
        raise ValueError("it has no graph")
    if not model.opset_import:
        raise ValueError("it names no opset, and may be truncated")
    parser = Parser(model.functions, folder)
    for tensor in weights:
        parser.accepts(tensor.data_type)
    graph = parser.main_graph(model)
    parser.refuse_unsupported()
    onnx.checker.check_model(_outline(model, weights))
    return graph


def _outline(model: onnx.ModelProto, weights: Sequence[onnx.TensorProto]) -> onnx.ModelProto:
    """What ONNX's checker is given.

    It has no elements, since tensors are checked as they are read. It has the name and the shapes
    that the checker insists on, but that onnxruntime lets a model leave out.
    """
    names = [tensor.name for tensor in weights]
    if len(set(names)) < len(names):
        raise ValueError("two initializers have one name")
    inputs = [port.name for port in model.graph.input]
    inputs += sorted(set(names) - set(inputs), key=str)

    def ports(names: Sequence[str]) -> list[onnx.ValueInfoProto]:
        any_type = onnx.helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, [])
        return [onnx.ValueInfoProto(name=name, type=any_type) for name in names]

    graph = onnx.GraphProto(
        name="main",
        node=model.graph.node,
        input=ports(inputs),
        output=ports([port.name for port in model.graph.output]),
    )
    outline = onnx.ModelProto(
        ir_version=model.ir_version,
        opset_import=model.opset_import,
        functions=model.functions,
        graph=graph,
    )
    for holder in (outline.graph, *outline.functions):
        for tensor in _tensors_in(holder.node):
            tensor.CopyFrom(onnx.TensorProto(name=tensor.name, data_type=tensor.FLOAT, dims=[0]))
    return outline


def _tensors_in(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.TensorProto]:
    for node in nodes:
        for attribute in node.attribute:
            if attribute.HasField("t"):
                yield attribute.t
            yield from attribute.g.initializer
            yield from _tensors_in(attribute.g.node)
