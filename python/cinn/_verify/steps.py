"""The ops of a program, each as a program of its own."""

import functools
from collections.abc import Sequence
from typing import Any, TypeAlias

from numpy.typing import NDArray

from cinn import _core
from cinn._core import Instruction, Program, Target, Variable

Array: TypeAlias = NDArray[Any]


class Step:
    def __init__(self, instruction: Instruction, position: int, target: Target) -> None:
        self.instruction = instruction
        self.position = position
        self.op = instruction.get_op_type()
        self._program = _core._isolate(instruction)
        self._target = target
        self.operands = self._program.get_inputs()  # Without repeats.
        self.results = instruction.get_outputs()

    @functools.cached_property
    def depends_on_order(self) -> bool:
        return _core._depends_on_order(self.instruction)

    def run(self, operands: Sequence[Array]) -> list[Array]:
        run = self._program.build_and_get_output
        return [y.numpy() for y in run(self._target, self.operands, operands, self.results)]


def needed_steps(program: Program, outputs: Sequence[Variable], target: Target) -> list[Step]:
    needed, steps = set(outputs), []
    for position in reversed(range(program.size())):
        instruction = program[position]
        if not needed.isdisjoint(instruction.get_outputs()):
            needed.update(instruction.get_inputs())
            steps.append(Step(instruction, position, target))
    return steps[::-1]
