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
    kept = frozenset().union(*(step.results for step in new))
    recorders: dict[int | None, RecordedOp] = {i: op for op in ops for i in op.positions}
    owners = [recorders.get(_origin(step, old, kept)) for step in new]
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


def _origin(step: _Step, old: Sequence[_Step], kept: frozenset[str]) -> int | None:
    """Return the instruction's position in `old`, or None if a pass made it.

    Where a pass drops an op whose result is fetched, the one before it takes over that result. So
    the search goes back from the result, through the values that are no longer `kept`.
    """
    wanted = set(step.results)
    for position, original in reversed(list(enumerate(old))):
        if original.results & wanted:
            if original.op_type == step.op_type:
                return position
            wanted |= original.operands - kept
    return None


def _spellings(instruction: str) -> tuple[str, ...]:
    """Return the names under which Paddle has this instruction in full, old and new."""
    return (instruction, f"{instruction}2", f"{instruction}_v2")
