"""Reads the `op_type`, `inputs`, `attrs` and `outputs` that a declarative test sets."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cinn.testing._bfloat16 import as_numbers
from cinn.testing._frameworks import to_numpy
from cinn.testing._operators.conventions import FLOATS, dtype_name
from cinn.testing._operators.definition import check_names
from cinn.testing._operators.program import PaddleProgram, find_operator


@dataclass(frozen=True)
class Declared:
    """One tensor of `inputs` or `outputs`."""

    slot: str
    name: str  # The slot's, unless the slot holds a list of (name, value).
    key: str  # Unique among the inputs and outputs, as `name` need not be.
    value: Any


@dataclass(frozen=True)
class DeclaredOp:
    op_type: str
    inputs: list[Declared]
    attrs: Mapping[str, Any]
    outputs: list[Declared]

    @classmethod
    def of(cls, test: Any) -> Self:
        for name in ("op_type", "outputs"):
            if not getattr(test, name, None):
                raise ValueError(f"{type(test).__name__} must set '{name}' before it is checked")
        op_type, outputs = test.op_type, test.outputs
        operator = find_operator(op_type)
        inputs, attrs = getattr(test, "inputs", None) or {}, getattr(test, "attrs", None) or {}
        check_names(op_type, "input", inputs, [*operator.inputs, *operator.attribute_inputs])
        check_names(op_type, "output", outputs, operator.outputs)
        arrays = _as_arrays(_tensors(op_type, "input", inputs), operands=operator.inputs)
        return cls(op_type, arrays, attrs, _tensors(op_type, "output", outputs))

    def feed(self) -> dict[str, NDArray[Any]]:
        return {tensor.key: tensor.value for tensor in self.inputs}

    def record(self, wanted: Collection[Declared], repeatable: bool = False) -> PaddleProgram:
        program = PaddleProgram(self.feed(), repeatable)
        inputs, outputs = _keys_by_slot(self.inputs), _keys_by_slot(self.outputs)
        program.append(self.op_type, inputs, outputs, self.attrs, [x.key for x in wanted])
        return program

    def in_float64(self) -> Self:
        """Return the op on float64 copies of its floats, with no cast to a narrower one."""
        inputs = [
            replace(x, value=np.array(as_numbers(x.value), np.float64, order="C"))
            if dtype_name(x.value.dtype) in FLOATS
            else x
            for x in self.inputs
        ]
        widened = {
            name: "float64"
            for name, value in self.attrs.items()
            if name.endswith("dtype") and value not in (None, -1) and dtype_name(value) in FLOATS
        }
        return replace(self, inputs=inputs, attrs={**self.attrs, **widened})

    def select(self, kind: str, names: str | Iterable[str]) -> list[Declared]:
        """Return the inputs or the outputs with these names. A slot's name stands for all in it."""
        tensors = self.inputs if kind == "input" else self.outputs
        if isinstance(names, str):
            names = [names]
        listed = sorted(names) if isinstance(names, set | frozenset) else list(names)
        known = dict.fromkeys(name for x in tensors for name in (x.slot, x.name))
        check_names(self.op_type, kind, listed, known)
        return [x for name in listed for x in tensors if name in (x.slot, x.name)]


def _tensors(op_type: str, kind: str, slots: Mapping[str, Any]) -> list[Declared]:
    tensors = []
    for slot, value in slots.items():
        if _is_list_of_pairs(value):
            tensors += [
                Declared(slot, name, f"{kind} {slot}[{position}]", element)
                for position, (name, element) in enumerate(value)
            ]
        elif value is not None or kind == "output":
            tensors.append(Declared(slot, slot, f"{kind} {slot}", value))
    for tensor in tensors:
        if isinstance(tensor.value, tuple):
            raise ValueError(
                f"{op_type}: {kind} '{tensor.name}' is a tuple, but a tensor with a LoD is not"
                " supported; give an array, or a list of (name, array)"
            )
    return tensors


def _as_arrays(inputs: Sequence[Declared], operands: Collection[str]) -> list[Declared]:
    """An operand that is a Python float takes the dtype of the first array of floats."""
    dtypes = [x.value.dtype for x in inputs if isinstance(x.value, np.ndarray | np.generic)]
    dtype = next((dtype for dtype in dtypes if dtype.kind == "f"), None)
    return [
        replace(x, value=np.asarray(x.value, dtype))
        if type(x.value) is float and x.slot in operands
        else replace(x, value=to_numpy(x.value))
        for x in inputs
    ]


def _is_list_of_pairs(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[0], str)
        for pair in value
    )


def _keys_by_slot(tensors: Iterable[Declared]) -> dict[str, list[str]]:
    slots: dict[str, list[str]] = {}
    for tensor in tensors:
        slots.setdefault(tensor.slot, []).append(tensor.key)
    return slots
