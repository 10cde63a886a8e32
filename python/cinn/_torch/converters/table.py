"""What a converter is, and the table in which each family lists its own."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import torch

from cinn._torch.layout import Layout, Shape
from cinn._torch.recorder import Operand, Recorder, computed_as
from cinn.frontend import Variable

aten = torch.ops.aten
prims = torch.ops.prims


@dataclass
class Results:
    """What PyTorch says an op gives, which settles its type promotion and its shapes."""

    layouts: Sequence[Layout | None]
    used: Container[int]

    def __getitem__(self, position: int) -> Layout:
        layout = self.layouts[position]
        assert layout is not None
        return layout

    @property
    def shape(self) -> Shape:
        return self[0].shape

    @property
    def dtype(self) -> str:
        return self[0].dtype


# It takes a Recorder, the Results, and then every argument of the op's schema, in order. It gives a
# Variable for each result that is used, in the right shape. Its caller casts them.
Converter = Callable[..., Variable | Sequence[Variable | None]]
_Converter = TypeVar("_Converter", bound=Converter)


class Table(dict[Any, Converter]):
    def converts(self, *ops: Any) -> Callable[[_Converter], _Converter]:
        def add(converter: _Converter) -> _Converter:
            self.update(dict.fromkeys(ops, converter))
            return converter

        return add


def promoted(r: Recorder, x: Operand, dtype: str) -> Variable:
    """An operand of an op that gives `dtype`, ready to compute with."""
    # Like PyTorch, this does not round a number to a half first.
    is_number = not isinstance(x, Variable) or not x.shape()
    if is_number and dtype != "bool":
        return r.cast(x, computed_as(dtype))
    return r.widen(r.cast(x, dtype))
