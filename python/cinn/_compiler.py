"""Compiling a program once, to call it many times."""

import re
from collections.abc import Sequence

from cinn import _core
from cinn._arguments import describe
from cinn._core import Executable, Program, Target, Variable

_CUDA_TARGET = re.compile(r"cuda(?::(?P<device>[0-9]{1,9}))?")


def compile(
    program: Program,
    inputs: Sequence[Variable],
    outputs: Sequence[Variable],
    target: Target | str = "host",
) -> Executable:
    """Turns the part of `program` that `outputs` need into machine code.

    The result takes one array for each of `inputs`, by position or by name, and returns a tuple
    with one for each of `outputs`. `target` is "host", "cuda", a GPU as in "cuda:1", or a `Target`.
    """
    return _core._compile(*_checked(program, inputs, outputs, target))


def explain(
    program: Program,
    inputs: Sequence[Variable],
    outputs: Sequence[Variable],
    target: Target | str = "host",
    stage: str = "ir",
) -> str:
    """What `compile` makes of the program at one stage, as text for people to read.

    The stages are "primitives", "kernels" (with why two were not fused), "schedule" and "ir",
    then "llvm" and "asm" for the host, or "cuda" and "ptx" for a GPU, which need not be present.
    """
    if not isinstance(stage, str):
        raise TypeError(f"'stage' must be a string, got {type(stage).__name__}")
    # Escaped, it is refused as any other unknown stage is.
    encoded = stage.encode(errors="backslashreplace").decode()
    return _core._explain(*_checked(program, inputs, outputs, target), encoded)


def _checked(
    program: Program, inputs: Sequence[Variable], outputs: Sequence[Variable], target: Target | str
) -> tuple[Program, Sequence[Variable], Sequence[Variable], Target]:
    if not isinstance(program, Program):
        raise TypeError(
            f"'program' must be a Program from NetBuilder.build(), got {type(program).__name__}"
        )
    for name, variables in (("inputs", inputs), ("outputs", outputs)):
        if (
            not isinstance(variables, Sequence)
            or isinstance(variables, str | bytes)
            or not all(isinstance(variable, Variable) for variable in variables)
        ):
            raise TypeError(f"'{name}' must be a list of Variables, got {describe(variables)}")
        if len(variables) > _core._MAX_LIST_ITEMS:
            raise ValueError(f"'{name}' has more than {_core._MAX_LIST_ITEMS} items")
    return program, inputs, outputs, _to_target(target)


def _to_target(target: Target | str) -> Target:
    if isinstance(target, Target):
        return target
    if isinstance(target, str):
        if target == "host":
            return _core.DefaultHostTarget()
        if match := _CUDA_TARGET.fullmatch(target):
            gpu = _core.DefaultNVGPUTarget()
            gpu.device = int(match["device"] or 0)
            return gpu
    raise ValueError(
        f"'target' must be 'host', 'cuda', 'cuda:N' or a Target, got {describe(target)}"
    )
