"""From ONNX's messages to Graphs, with a note of all that is not supported."""

from collections.abc import Iterable, Mapping, MutableSequence
from typing import Any

import numpy as np

from cinn.onnx import _dtypes
from cinn.onnx._dtypes import Array
from cinn.onnx._graph import Graph, Node, Port, freeze
from cinn.onnx._library import onnx
from cinn.onnx._operators import CONVERTERS, EXPANDED, unsupported_use
from cinn.onnx._patterns import restore_log_softmax
from cinn.onnx._schemas import NEWEST_OPSET, OLDEST_OPSET, is_in_range, schema_of

_TYPE_ATTRIBUTES = frozenset({"to", "dtype", "output_dtype"})
_LITERALS = {
    "value_float": np.float32,
    "value_floats": np.float32,
    "value_int": np.int64,
    "value_ints": np.int64,
}
_MAX_CALL_DEPTH = 64
# Functions that call others twice double it at each level.
MAX_CALLS = 2**16


class Parser:
    def __init__(self, functions: Iterable[onnx.FunctionProto] = (), folder: str | None = None):
        self._functions = {(f.domain, f.name, f.overload): f for f in functions}
        self._folder = folder
        self._calls = self._call_depth = 0
        self._operators: set[str] = set()
        self._versions: set[str] = set()
        self._types: set[str] = set()

    def main_graph(self, model: onnx.ModelProto) -> Graph:
        """Without its initializers."""
        for info in (*model.graph.input, *model.graph.output):
            kind = info.type.WhichOneof("value")
            if kind not in (None, "tensor_type"):
                self._types.add(f"{kind.removesuffix('_type')} as an input or output")
            elif not info.type.tensor_type.elem_type and info in model.graph.input:
                raise ValueError(f"input {info.name!r} has no element type")
        return self._graph(model.graph, _opsets(model))

    def call(
        self,
        function: onnx.FunctionProto,
        given: Iterable[onnx.AttributeProto],
        opsets: Mapping[str, int],
    ) -> Graph:
        """The function's body, with these attributes in place of its references to them."""
        if self._call_depth == _MAX_CALL_DEPTH:
            raise ValueError(f"function '{function.name}' is recursive, or nested too deeply")
        self._calls += 1
        if self._calls > MAX_CALLS:
            raise NotImplementedError(f"the model calls its functions over {MAX_CALLS} times")
        body = onnx.GraphProto(
            node=function.node,
            input=[onnx.ValueInfoProto(name=name) for name in function.input],
            output=[onnx.ValueInfoProto(name=name) for name in function.output],
        )
        _bind(body.node, {a.name: a for a in (*function.attribute_proto, *given)})
        self._call_depth += 1
        graph = self._graph(body, {**opsets, **_opsets(function)})
        self._call_depth -= 1
        return graph

    def accepts(self, element_type: int) -> bool:
        """Whether tensors may have this type. If not, it is noted."""
        if element_type == onnx.TensorProto.UNDEFINED:
            raise ValueError("a tensor has no element type")
        if element_type not in _dtypes.SUPPORTED:
            self._types.add(_dtypes.element_name(element_type))
        return element_type in _dtypes.SUPPORTED

    def refuse_unsupported(self) -> None:
        groups = {
            "operators": self._operators,
            f"operators outside opsets {OLDEST_OPSET} to {NEWEST_OPSET}": self._versions,
            "types": self._types,
        }
        lists = [f"{kind}: {', '.join(sorted(found))}" for kind, found in groups.items() if found]
        if lists:
            raise NotImplementedError(f"the model has unsupported {'; and '.join(lists)}")

    def _graph(self, proto: onnx.GraphProto, opsets: Mapping[str, int]) -> Graph:
        if proto.sparse_initializer:
            self._types.add("sparse tensor")
        graph = Graph(
            inputs=[self._port(info) for info in proto.input],
            outputs=[self._port(info) for info in proto.output],
            nodes=[],
            constants={},
        )
        for source in proto.node:
            node = self._node(source, opsets)
            if (node.domain, node.op_type) == ("", "Constant"):
                graph.constants[node.outputs[0]] = self._constant(node)
            else:
                graph.nodes.append(node)
        restore_log_softmax(graph)
        return graph

    def _port(self, info: onnx.ValueInfoProto) -> Port:
        tensor = info.type.tensor_type
        if tensor.elem_type != onnx.TensorProto.UNDEFINED:
            self.accepts(tensor.elem_type)
        dtype = _dtypes.SUPPORTED.get(tensor.elem_type)
        return Port(
            name=_text(info.name),
            shape=[_extent(dimension) for dimension in tensor.shape.dim],
            type="" if dtype is None else _dtypes.TYPE_NAMES[dtype],
            _dtype=dtype,
            _has_rank=tensor.HasField("shape"),
        )

    def _node(self, proto: onnx.NodeProto, opsets: Mapping[str, int]) -> Node:
        domain, op_type = _domain(proto), _text(proto.op_type)
        name = f"{domain}.{op_type}" if domain else op_type
        if domain not in opsets:
            raise ValueError(f"it uses {name}, but names no opset for that domain")
        opset = opsets[domain]
        outputs = tuple(proto.output)
        if not outputs:
            raise ValueError(f"a {name} node has no output")
        attributes = {a.name: self._attribute(a, opsets) for a in proto.attribute}
        body = serialized = None

        function = self._functions.get((proto.domain, op_type, proto.overload))
        if function is not None:
            body = self.call(function, proto.attribute, opsets)
            attributes = {}
        elif name not in CONVERTERS and name not in EXPANDED and name != "Constant":
            self._operators.add(name)
        elif not is_in_range(domain, op_type, opset):
            self._versions.add(f"{name} (opset {opset})")
        else:
            for key, default in schema_of(domain, op_type, opset).defaults.items():
                if key not in attributes:
                    attributes[key] = self._attribute(default, opsets)
            for key in _TYPE_ATTRIBUTES & attributes.keys():
                if isinstance(attributes[key], int) and attributes[key]:
                    self.accepts(attributes[key])
            if name in EXPANDED:
                serialized = proto.SerializeToString()
        label = f"{name} node {proto.name or outputs[0]!r}"
        node = Node(
            label,
            domain,
            op_type,
            opsets,
            tuple(proto.input),
            outputs,
            attributes,
            body,
            serialized,
        )
        if use := unsupported_use(node):
            self._operators.add(f"{name} ({use})")
        return node

    def _attribute(self, attribute: onnx.AttributeProto, opsets: Mapping[str, int]) -> Any:
        match attribute.type:
            case attribute.TENSOR:
                return self._tensor(attribute.t)
            case attribute.GRAPH:
                graph = self._graph(attribute.g, opsets)
                graph.constants.update({t.name: self._tensor(t) for t in attribute.g.initializer})
                return graph
            case attribute.STRING:
                return attribute.s.decode(errors="replace")
            case attribute.STRINGS:
                return [text.decode(errors="replace") for text in attribute.strings]
            case attribute.INT | attribute.INTS | attribute.FLOAT | attribute.FLOATS:
                return onnx.helper.get_attribute_value(attribute)
        return None  # No operator that is supported has another kind.

    def _tensor(self, tensor: onnx.TensorProto) -> Array:
        if not self.accepts(tensor.data_type):
            return np.empty(0)
        return freeze(read_tensor(tensor, self._folder))

    def _constant(self, node: Node) -> Array:
        if len(node.attributes) != 1:
            raise ValueError(f"{node.label} must have exactly one attribute")
        ((key, value),) = node.attributes.items()
        if key in _LITERALS and value is not None:
            return np.array(value, _LITERALS[key])
        if isinstance(value, np.ndarray):
            return value
        if key == "sparse_value":
            self._types.add("sparse tensor")
        elif key in ("value_string", "value_strings"):
            self._types.add("string")
        else:
            raise ValueError(f"{node.label} has no value")
        return np.empty(0)


def read_tensor(
    tensor: onnx.TensorProto, folder: str | None, raw_data: Array | None = None
) -> Array:
    """`raw_data` stands for the field of that name, and `folder` holds any external data."""
    try:
        dtype = _dtypes.from_number(tensor.data_type)
        if any(extent < 0 for extent in tensor.dims):
            raise ValueError(f"its shape is {list(tensor.dims)}")
        if tensor.data_location == tensor.EXTERNAL:
            if folder is None:
                raise ValueError("its data is in another file, so load the model by its path")
        elif raw_data is not None:
            if dtype not in _dtypes.NARROW:
                return raw_data.view(dtype).reshape(tensor.dims)
            tensor.raw_data = raw_data.tobytes()  # Packed, several elements to a byte.
        # It refuses a location that leads out of the folder, and a range that leaves the file.
        array: Array = onnx.numpy_helper.to_array(tensor, folder)
        return array
    except (ValueError, OverflowError, onnx.checker.ValidationError) as error:
        raise ValueError(f"tensor {tensor.name!r}: {error}") from None


def _bind(nodes: MutableSequence[onnx.NodeProto], given: Mapping[str, onnx.AttributeProto]) -> None:
    for node in nodes:
        for position in reversed(range(len(node.attribute))):
            attribute = node.attribute[position]
            name, reference = attribute.name, attribute.ref_attr_name
            if not reference:
                _bind(attribute.g.node, given)
            elif reference in given:
                attribute.CopyFrom(given[reference])
                attribute.name = name
            else:
                del node.attribute[position]


def _opsets(proto: onnx.ModelProto | onnx.FunctionProto) -> dict[str, int]:
    opsets = {_domain(entry): entry.version for entry in proto.opset_import}
    if not all(0 < version < 2**31 for version in opsets.values()):
        raise ValueError(f"its opsets are {opsets}")
    return opsets


def _domain(proto: onnx.NodeProto | onnx.OperatorSetIdProto) -> str:
    return "" if proto.domain == "ai.onnx" else _text(proto.domain)


def _text(field: str | bytes) -> str:
    """Protobuf gives bytes for a string that it cannot decode."""
    if isinstance(field, bytes):
        raise ValueError(f"the name {field!r} is not UTF-8")
    return field


def _extent(dimension: onnx.TensorShapeProto.Dimension) -> int | str | None:
    if dimension.HasField("dim_value") and dimension.dim_value >= 0:
        return int(dimension.dim_value)
    return _text(dimension.dim_param) or None
