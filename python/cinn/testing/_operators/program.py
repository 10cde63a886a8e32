"""Records a list of Paddle's operators as a program."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import cinn
from cinn.common import Target
from cinn.frontend import NetBuilder, Variable
from cinn.testing._bfloat16 import as_numbers
from cinn.testing._operators.conventions import dtype_name
from cinn.testing._operators.definition import Operator, check_names
from cinn.testing._operators.table import OPERATORS

# For each input or output of an operator, the names of its tensors.
Slots = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class RecordedOp:
    op_type: str
    positions: range  # Of its instructions in the program.


def find_operator(op_type: str) -> Operator:
    if op_type not in OPERATORS:
        known = ", ".join(sorted(OPERATORS))
        raise ValueError(f"unknown op type {op_type!r}; the known ones are: {known}")
    return OPERATORS[op_type]


class PaddleProgram:
    """A builder, and its variables by a test's names for them.

    With `repeatable`, a random op draws the same values in every run.
    """

    def __init__(self, feed: Mapping[str, NDArray[Any]], repeatable: bool = False) -> None:
        self.builder = NetBuilder("test")
        self.ops: list[RecordedOp] = []
        self._feed = feed
        self._repeatable = repeatable
        self.inputs = {
            name: self.builder.create_input(dtype_name(array.dtype), array.shape, "")
            for name, array in feed.items()
        }
        self._variables: dict[str, Variable] = dict(self.inputs)
        self._not_computed: dict[str, str] = {}

    def variable(self, name: str) -> Variable:
        if name in self._variables:
            return self._variables[name]
        if name in self._not_computed:
            raise ValueError(f"{self._not_computed[name]} is not computed, so it cannot be used")
        raise ValueError(f"no tensor is named {name!r}; there are: {', '.join(self._variables)}")

    def compile(self, outputs: Sequence[Variable], target: Target) -> cinn.Executable:
        """The result takes the arrays of the feed, in order."""
        return cinn.compile(self.builder.build(), list(self.inputs.values()), outputs, target)

    def append(
        self,
        op_type: str,
        inputs: Slots,
        outputs: Slots,
        attrs: Mapping[str, Any],
        wanted: Collection[str],
    ) -> None:
        """Record one operator. Outputs that take further ops are left out unless `wanted`."""
        operator = find_operator(op_type)
        check_names(op_type, "input", inputs, [*operator.inputs, *operator.attribute_inputs])
        check_names(op_type, "output", outputs, operator.outputs)
        operands = [self._operand(op_type, slot, inputs.get(slot, ())) for slot in operator.inputs]
        attrs = {**attrs, **self._attributes_from_inputs(op_type, inputs)}
        if op_type == "dropout":
            attrs |= self._seeding(attrs, has_seed_input=bool(inputs.get("Seed")))
        attrs = operator.checked_attributes(op_type, attrs)

        try:
            results = operator.record(self.builder, *operands, **attrs)
        except (TypeError, ValueError) as error:
            error.add_note(f"while recording Paddle's operator {op_type} with attributes {attrs}")
            raise
        results = results if isinstance(results, tuple) else (results,)
        computed = dict(zip(operator.outputs, results, strict=False))
        for slot, names in outputs.items():
            result = computed.get(slot)
            if callable(result):
                result = result() if any(name in wanted for name in names) else None
            self._name_results(f"{op_type}: output '{slot}'", names, result)
        start = self.ops[-1].positions.stop if self.ops else 0
        self.ops.append(RecordedOp(op_type, range(start, self.builder.build().size())))

    def _operand(
        self, op_type: str, slot: str, names: Sequence[str]
    ) -> Variable | list[Variable] | None:
        operator = OPERATORS[op_type]
        if not names:
            if slot in operator.optional:
                return None
            raise ValueError(f"{op_type}: input '{slot}' is required")
        if slot in operator.lists:
            return [self.variable(name) for name in names]
        if len(names) > 1:
            raise ValueError(f"{op_type}: input '{slot}' takes one tensor, got {len(names)}")
        return self.variable(names[0])

    def _attributes_from_inputs(self, op_type: str, inputs: Slots) -> dict[str, Any]:
        attrs = {}
        for slot, attribute in OPERATORS[op_type].attribute_inputs.items():
            if not (names := inputs.get(slot)):
                continue
            if any(self.variable(name) is not self.inputs.get(name) for name in names):
                raise ValueError(
                    f"{op_type}: input '{slot}' sets attribute '{attribute}', so it must be given"
                    " as data and not computed by another op"
                )
            values = np.concatenate([as_numbers(self._feed[name]).ravel() for name in names])
            attrs[attribute] = values.item() if values.size == 1 else values.tolist()
        return attrs

    def _seeding(self, attrs: Mapping[str, Any], has_seed_input: bool) -> dict[str, Any]:
        if has_seed_input or attrs.get("fix_seed"):
            return {"fix_seed": True}
        return {"fix_seed": True, "seed": len(self.ops) + 1} if self._repeatable else {}

    def _name_results(
        self, label: str, names: Sequence[str], result: Variable | list[Variable] | None
    ) -> None:
        if result is None:
            self._not_computed.update(dict.fromkeys(names, label))
            return
        variables = result if isinstance(result, list) else [result]
        if names and len(names) != len(variables):
            raise ValueError(f"{label} has {len(variables)} tensors, but {len(names)} are named")
        self._variables.update(zip(names, variables, strict=False))
