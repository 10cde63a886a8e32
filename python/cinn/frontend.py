"""Recording programs."""

from cinn._core import Instruction, NetBuilder, Placeholder, Program, Variable

__all__ = ["Instruction", "NetBuilder", "Placeholder", "Program", "Variable"]
