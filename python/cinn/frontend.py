"""Recording programs, rewriting them with passes, and running them as CINN does."""

from cinn._core import (
    Computation,
    Instruction,
    NetBuilder,
    Placeholder,
    Program,
    Variable,
    get_default_graph_pass,
    get_default_opfusion_pass,
    get_default_program_pass,
)

__all__ = [
    "Computation",
    "Instruction",
    "NetBuilder",
    "Placeholder",
    "Program",
    "Variable",
    "get_default_graph_pass",
    "get_default_opfusion_pass",
    "get_default_program_pass",
]
