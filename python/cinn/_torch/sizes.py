"""The symbolic sizes of a graph with dynamic shapes, and their values in one call."""

from collections.abc import Sequence
from typing import Any

import sympy
import torch

from cinn._torch.layout import DTYPE_NAMES, Layout, Unsupported


class Symbols:
    """Where a call's arguments give the value of each symbolic expression in the graph's inputs."""

    def __init__(self, examples: Sequence[Any]) -> None:
        # An argument's position, then "size" or "stride" and an axis, unless it is a number.
        self._places: dict[sympy.Expr, tuple[int, str | None, int]] = {}
        self._hints: dict[sympy.Expr, int | None] = {}
        for position, example in enumerate(examples):
            self._add(example, (position, None, 0))
        # Strides come last, since a saved-tensor hook may change them.
        for method in ("size", "stride"):
            for position, example in enumerate(examples):
                if isinstance(example, torch.Tensor) and example.layout == torch.strided:
                    for axis, number in enumerate(getattr(example, method)()):
                        self._add(number, (position, method, axis))

    def _add(self, number: Any, place: tuple[int, str | None, int]) -> None:
        if not isinstance(number, torch.SymInt):
            return
        expression = number.node.expr
        # Nothing is gained from an expression whose symbols are all known.
        if expression not in self._places and not expression.free_symbols <= self._places.keys():
            self._places[expression] = place
            self._hints[expression] = number.node.hint

    def values_in(self, arguments: Sequence[Any]) -> tuple[int, ...]:
        return tuple(
            arguments[position] if method is None else getattr(arguments[position], method)(axis)
            for position, method, axis in self._places.values()
        )

    def traced_values(self) -> tuple[int | None, ...]:
        """Those of the call that was traced. One that depends on data is None."""
        return tuple(self._hints.values())

    def bind(self, values: Sequence[int | None]) -> "Sizes":
        pairs = zip(self._places, values, strict=True)
        return Sizes({key: sympy.Integer(value) for key, value in pairs if value is not None})


class Sizes:
    """Evaluates sizes for one set of values, without adding guards to PyTorch's."""

    def __init__(self, values: dict[sympy.Expr, sympy.Integer]) -> None:
        self._values = values

    def evaluate(self, number: Any) -> int | None:
        """None if it depends on data."""
        if isinstance(number, int):
            return number
        expression = number.node.expr
        if expression not in self._values:
            self._values[expression] = expression.xreplace(self._values)
        value = self._values[expression]
        return int(value) if value.is_Integer else None

    def layout(self, example: Any) -> Layout:
        """Raises Unsupported unless cinn can hold such a tensor."""
        if not isinstance(example, torch.Tensor):
            raise Unsupported("a number that depends on data")
        if example.dtype not in DTYPE_NAMES:
            raise Unsupported(str(example.dtype))
        if example.device.type not in ("cpu", "cuda"):
            raise Unsupported(f"device {example.device.type}")
        if example.layout != torch.strided or example.is_nested or example.is_neg():
            raise Unsupported("not a plain tensor")
        shape, strides = self._all(example.shape), self._all(example.stride())
        return Layout(DTYPE_NAMES[example.dtype], shape, strides, example.device)

    def _all(self, numbers: Sequence[Any]) -> tuple[int, ...]:
        values = tuple(value for value in map(self.evaluate, numbers) if value is not None)
        if len(values) < len(numbers):
            raise Unsupported("a shape that depends on data")
        return values
