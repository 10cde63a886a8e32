"""A model as plain data, which holds no part of its protobuf message.

Users' pickles name these classes and their fields. Keep the names, and give a new field a default
in `__setstate__`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from cinn import _core
from cinn.onnx._dtypes import Array, DType, as_stored


@dataclass(frozen=True)
class Port:
    """An input or an output. Each extent is a number, the name of a dynamic axis, or None."""

    name: str
    shape: list[int | str | None]
    type: str
    _dtype: DType | None = field(repr=False)
    _has_rank: bool = field(repr=False)


@dataclass(frozen=True)
class Node:
    label: str
    domain: str
    op_type: str
    opsets: Mapping[str, int]  # By domain.
    inputs: tuple[str, ...]  # An empty name is an optional one that is left out.
    outputs: tuple[str, ...]
    attributes: dict[str, Any]  # With the defaults.
    # For a call of one of the model's functions.
    body: "Graph | None" = None
    # For an operator that ONNX defines by others, in a way that may depend on its inputs' types.
    serialized: bytes | None = None

    @property
    def opset(self) -> int:
        return self.opsets[self.domain]


@dataclass
class Graph:
    inputs: list[Port]
    outputs: list[Port]
    nodes: list[Node]
    # Initializers and the results of Constant nodes. One that is also an input is its default.
    constants: dict[str, Array]
    # Further constants: matrices [K, N] that are stored as [N / width, K, width].
    panels: dict[str, Array] = field(default_factory=dict)
    # And filters [N, ...] that are stored as [N / width, ..., width].
    filters: dict[str, Array] = field(default_factory=dict)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"filters": {}, **state})
        for arrays in (self.constants, self.panels, self.filters):
            for name, array in arrays.items():
                arrays[name] = freeze(array)


def freeze(array: Array) -> Array:
    """A read-only copy, which all the programs that have it as a constant share."""
    return _core._freeze(as_stored(array)).view(array.dtype)
