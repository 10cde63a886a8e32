"""Records a Graph in a NetBuilder, for given shapes."""

import functools
import itertools
from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from cinn._core import Program, Variable
from cinn.onnx._dtypes import Array, DType
from cinn.onnx._graph import Graph, Node
from cinn.onnx._library import onnx
from cinn.onnx._operators import CONVERTERS
from cinn.onnx._operators.call import Call, Item
from cinn.onnx._panels import stored_weights
from cinn.onnx._parsing import Parser
from cinn.onnx._schemas import NEWEST_OPSET, definition_of, schema_of
from cinn.onnx._values import Recorder, Shape, Value

Scope: TypeAlias = ChainMap[str, Item | None]
_InputType: TypeAlias = tuple[DType, Shape] | None

FAILURES = (ValueError, IndexError, NotImplementedError)


def convert(
    graph: Graph,
    shapes: Mapping[str, Shape],
    fixed: Mapping[str, Array],
    output_names: Sequence[str],
) -> tuple[Program, list[Variable], list[DType]]:
    """The program, its outputs and their dtypes. The `fixed` inputs become constants."""
    recorder = Recorder()
    given: dict[str, Item | None] = {}
    for port in graph.inputs:
        if port.name in fixed:
            given[port.name] = recorder.constant(fixed[port.name])
        elif port.name in shapes:
            assert port._dtype is not None
            given[port.name] = recorder.input(port.name, port._dtype, shapes[port.name])
    with np.errstate(all="ignore"):  # Folding overflows as quietly as a kernel does.
        results = _outputs(graph, _run_graph(recorder, graph, given, ChainMap()))

    outputs = {}
    for port, result in zip(graph.outputs, results, strict=True):
        if not isinstance(result, Value) or port.type not in ("", result.type_name):
            raise ValueError(
                f"output {port.name!r} is declared as a {port.type or 'tensor'}, but is computed "
                f"as a {result.type_name}"
            )
        outputs[port.name] = result
    named: dict[str, Variable] = {}
    used = set(recorder.inputs.values())
    for name in dict.fromkeys(output_names):
        variable = outputs[name].variable
        # Each gets memory of its own, even if it equals an input or another output.
        named[name] = recorder.builder.identity(variable) if variable in used else variable
        used.add(variable)
    program = recorder.builder.build(outputs=named)
    return program, [named[n] for n in output_names], [outputs[n].dtype for n in output_names]


def _run_graph(
    recorder: Recorder, graph: Graph, given: Mapping[str, Item | None], outer: Scope
) -> Scope:
    constants = {name: recorder.constant(array) for name, array in graph.constants.items()}
    constants |= stored_weights(recorder, graph)
    scope = outer.new_child({**constants, **given})
    for node in graph.nodes:
        try:
            results = _run_node(recorder, node, scope)
        except FAILURES as error:
            kind = next(kind for kind in FAILURES if isinstance(error, kind))
            raise kind(f"{node.label}: {error}") from error
        if any(node.outputs[len(results) :]):
            raise ValueError(f"{node.label} has {len(results)} outputs, but names more")
        scope.update(zip(node.outputs, results, strict=False))
    return scope


def _outputs(graph: Graph, scope: Scope) -> list[Item]:
    items = []
    for port in graph.outputs:
        if (item := scope.get(port.name)) is None:
            raise ValueError(f"output {port.name!r} has no value")
        items.append(item)
    return items


def _run_node(recorder: Recorder, node: Node, scope: Scope) -> Sequence[Item | None]:
    try:
        inputs = [scope[name] if name else None for name in node.inputs]
    except KeyError as error:
        raise ValueError(f"input {error} is not defined where it is used") from None
    if node.body is not None:
        return _run_function(recorder, node.body, inputs)
    schema = schema_of(node.domain, node.op_type, node.opset)
    schema.check_inputs([None if item is None else item.type_name for item in inputs])
    if node.serialized is not None:
        types = tuple((x.dtype, x.shape) if isinstance(x, Value) else None for x in inputs)
        body = _expand(node.serialized, tuple(node.opsets.items()), types)
        return _run_function(recorder, body, inputs)

    def run_subgraph(graph: Graph, arguments: Sequence[Item]) -> list[Item]:
        if len(arguments) != len(graph.inputs):
            raise ValueError(f"its graph must take {len(arguments)} inputs")
        names = [port.name for port in graph.inputs]
        given = dict(zip(names, arguments, strict=True))
        return _outputs(graph, _run_graph(recorder, graph, given, scope))

    results = CONVERTERS[node.op_type](Call(node, schema.version, recorder, run_subgraph), *inputs)
    return results if isinstance(results, Sequence) else [results]


def _run_function(
    recorder: Recorder, body: Graph, inputs: Sequence[Item | None]
) -> list[Item | None]:
    if len(inputs) > len(body.inputs):
        raise ValueError(f"it takes {len(body.inputs)} inputs, got {len(inputs)}")
    # An input that the caller leaves out is left out of each node that uses it.
    given = dict(itertools.zip_longest([port.name for port in body.inputs], inputs))
    scope = _run_graph(recorder, body, given, ChainMap())
    # ONNX's definitions do not compute the outputs that a node leaves out.
    return [scope.get(port.name) for port in body.outputs]


@functools.lru_cache(maxsize=64)
def _expand(
    serialized: bytes, versions: tuple[tuple[str, int], ...], input_types: tuple[_InputType, ...]
) -> Graph:
    node, opsets = onnx.NodeProto.FromString(serialized), {"": NEWEST_OPSET, **dict(versions)}
    opset = opsets[node.domain]
    function = definition_of(node, opset, [_type_proto(kind) for kind in input_types])
    parser = Parser()
    defaults = schema_of(node.domain, node.op_type, opset).defaults.values()
    body = parser.call(function, [*defaults, *node.attribute], opsets)
    parser.refuse_unsupported()
    return body


def _type_proto(kind: _InputType) -> onnx.TypeProto:
    if kind is None:
        return onnx.TypeProto()
    dtype, shape = kind
    return onnx.helper.make_tensor_type_proto(onnx.helper.np_dtype_to_tensor_dtype(dtype), shape)
