"""Gives the instructions that passes leave their names in Paddle."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from cinn.frontend import Program
from cinn.testing._operators.program import RecordedOp
from cinn.testing._operators.table import OPERATORS

_TABLE_NAMES = {row.instruction: name for name, row in OPERATORS.items() if row.instruction}


@dataclass(frozen=True)
class _Step:
    """An instruction, with its variables as ids."""

    op_type: str
    operands: frozenset[str]
    results: frozenset[str]


def paddle_op_types(before: Program, ops: Sequence[RecordedOp], after: Program) -> list[str]:
    """Return the op types of `after`, which passes made of `before`, the program of `ops`.

    An operator whose instructions are all still there counts once, under its own name. Any other
    instruction gets the name under which the test recorded its like, or else the table's.
    """
    old, new = _steps(before), _steps(after)
    owners = [_owner(step, old, ops) for step in new]
    counts = Counter(owners)
    names = _TABLE_NAMES | {
        old[op.positions[0]].op_type: op.op_type
        for op in ops
        if len(op.positions) == 1 and op.op_type in _spellings(old[op.positions[0]].op_type)
    }
    op_types = []
    for position, (step, owner) in enumerate(zip(new, owners, strict=True)):
        if owner is None or counts[owner] != len(owner.positions):
            op_types.append(names.get(step.op_type, step.op_type))
        elif owners.index(owner) == position:
            op_types.append(owner.op_type)
    return op_types


def _steps(program: Program) -> list[_Step]:
    instructions = [program[position] for position in range(program.size())]
    return [
        _Step(
            instruction.get_op_type(),
            frozenset(variable.id() for variable in instruction.get_inputs()),
            frozenset(variable.id() for variable in instruction.get_outputs()),
        )
        for instruction in instructions
    ]


def _owner(step: _Step, old: Sequence[_Step], ops: Sequence[RecordedOp]) -> RecordedOp | None:
    """Return the operator that recorded the instruction, or None if a pass made it."""
    alike = [(op, old[i]) for op in ops for i in op.positions if old[i].op_type == step.op_type]
    for op, original in alike:
        if original.results == step.results:
            return op
    # Where a pass drops an op whose result is fetched, the one before it takes over that result.
    for op, original in alike:
        own_values = frozenset().union(*(old[i].results for i in op.positions))
        if step.operands & original.operands & own_values:
            return op
        if step.operands and step.operands == original.operands:
            return op
    return None


def _spellings(instruction: str) -> tuple[str, ...]:
    """Return the names under which Paddle has this instruction in full, old and new."""
    return (instruction, f"{instruction}2", f"{instruction}_v2")
