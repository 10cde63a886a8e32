"""What ONNX's schemas say of each operator."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cinn.onnx._library import onnx

OLDEST_OPSET = 11
# The newest whose changes the converters were checked against.
NEWEST_OPSET = 29


@dataclass(frozen=True)
class Parameter:
    name: str
    types: frozenset[str]
    type_variable: str | None  # Those that share one have one type.
    is_optional: bool


@dataclass(frozen=True)
class Schema:
    version: int
    parameters: list[Parameter]  # The last one may repeat.
    defaults: dict[str, onnx.AttributeProto]

    def check_inputs(self, types: Sequence[str | None]) -> None:
        """`types` has a name such as "tensor(float)" for each input that is given."""
        bound: dict[str, str] = {}
        for position, given in enumerate(types):
            parameter = self.parameters[min(position, len(self.parameters) - 1)]
            if given is None:
                if not parameter.is_optional:
                    raise ValueError(f"input '{parameter.name}' is missing")
            elif given not in parameter.types:
                raise ValueError(f"input '{parameter.name}' cannot be a {given}")
            elif parameter.type_variable:
                expected = bound.setdefault(parameter.type_variable, given)
                if given != expected:
                    raise ValueError(f"input '{parameter.name}' must be a {expected}, got {given}")


def is_in_range(domain: str, op_type: str, opset: int) -> bool:
    """Whether the operator means at `opset` what it means at one of those that are supported."""
    if not onnx.defs.has(op_type, opset, domain):
        return False
    version = schema_of(domain, op_type, opset).version
    if domain:
        return version == 1
    if opset < OLDEST_OPSET:
        return version == schema_of(domain, op_type, OLDEST_OPSET).version
    return version <= NEWEST_OPSET and opset <= onnx.defs.onnx_opset_version()


@functools.cache
def schema_of(domain: str, op_type: str, opset: int) -> Schema:
    schema = onnx.defs.get_schema(op_type, opset, domain)
    defaults = {name: attribute.default_value for name, attribute in schema.attributes.items()}
    return Schema(
        version=schema.since_version,
        parameters=[_parameter(formal) for formal in schema.inputs],
        defaults={name: default for name, default in defaults.items() if default.type},
    )


def _parameter(formal: Any) -> Parameter:
    return Parameter(
        name=formal.name,
        types=frozenset(formal.types),
        type_variable=formal.type_str if formal.is_homogeneous else None,
        is_optional=formal.option == onnx.defs.OpSchema.FormalParameterOption.Optional,
    )


def definition_of(
    node: onnx.NodeProto, opset: int, input_types: Sequence[onnx.TypeProto]
) -> onnx.FunctionProto:
    """The function by which ONNX defines an operator."""
    schema = onnx.defs.get_schema(node.op_type, opset, node.domain)
    versions = schema.all_function_opset_versions
    version = max((v for v in versions if v <= opset), default=min(versions))
    if version in schema.function_opset_versions:
        serialized = schema.get_function_with_opset_version(version)
    else:
        serialized = schema.get_context_dependent_function_with_opset_version(
            version, node.SerializeToString(), [kind.SerializeToString() for kind in input_types]
        )
    function = onnx.FunctionProto.FromString(serialized)
    if not function.node:
        raise ValueError("ONNX does not define it for these inputs and attributes")
    return function
