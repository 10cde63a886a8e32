"""What a converter is given.

A converter takes a Call and then the node's inputs, with None for those left out. Their dtypes
have been checked against the schema. It returns a Value, or a list with one for each output.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from cinn.onnx._graph import Graph, Node
from cinn.onnx._values import Recorder, Value, ValueList

Item: TypeAlias = Value | ValueList
Converter: TypeAlias = Callable[..., Item | Sequence[Item]]


@dataclass(slots=True)
class Call:
    node: Node
    version: int  # The opset that last changed the operator.
    recorder: Recorder
    run: Callable[[Graph, Sequence[Item]], list[Item]]  # Records a subgraph in the node's scope.

    def __getitem__(self, name: str) -> Any:
        """An attribute that is required, or that has a default in every version."""
        return self.node.attributes[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self.node.attributes.get(name, default)

    def choice(self, name: str, choices: Collection[str], default: str | None = None) -> str:
        chosen: str = self.get(name, default)
        if chosen not in choices:
            raise ValueError(f"'{name}' must be one of {', '.join(choices)}, got {chosen!r}")
        return chosen

    def ints(self, name: str, given: Value | None) -> list[int] | None:
        """What older versions take as the attribute `name`, and newer ones as an input."""
        return self.node.attributes.get(name) if given is None else given.ints()

    def positive(self, name: str) -> int:
        if self[name] < 1:
            raise ValueError(f"'{name}' must be positive, got {self[name]}")
        return int(self[name])

    def wants(self, output: int) -> bool:
        return any(self.node.outputs[output : output + 1])


def check_rank(name: str, x: Value, least: int, most: int | None = None) -> None:
    if x.rank < least or (most is not None and x.rank > most):
        wanted = least if least == most else f"{least} to {most}" if most else f"at least {least}"
        raise ValueError(f"'{name}' must have {wanted} dimensions, got shape {list(x.shape)}")


def check_shape(name: str, x: Value, shape: Sequence[int]) -> None:
    if x.shape != tuple(shape):
        raise ValueError(f"'{name}' must have shape {list(shape)}, got {list(x.shape)}")
