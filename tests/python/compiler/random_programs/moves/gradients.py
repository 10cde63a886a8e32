"""A move that adds the ops which `NetBuilder.grad` records, as ordinary steps.

So a backward graph is checked like any other. That it is the derivative is for tests/gradients.
"""

import ast
import math

from cinn.frontend import NetBuilder
from compiler.random_programs.draft import require
from compiler.random_programs.moves.choices import (
    operand,
)
from support.dtypes import FLOATS
from support.programs import as_list

_MAX_BACKWARD_OPS = 36
_TAKES_A_LIST = ("concat", "sum")
_WORDS = {"true": True, "false": False, "inf": math.inf, "nan": math.nan}


def gradient(draft, y):
    script = draft.script.fetching([y])
    ancestors = [x for step in script.steps for x in step.operands() if x.dtype in FLOATS]
    require(y.dtype in FLOATS and ancestors)
    wanted = list(dict.fromkeys(draft.rng.choices(ancestors, k=2)))
    dy = operand(draft, y.dtype, y.shape)

    builder = NetBuilder("forward")
    inputs = {dy: None} | {declared.name: None for declared in script.inputs}
    variables = {name: builder.create_input(name.dtype, name.shape, "") for name in inputs}
    given = variables[dy]
    names = {given.id(): dy}
    for step in script.steps:
        step.apply(builder, variables)
    names |= {variable.id(): name for name, variable in variables.items()}

    first = builder.build().size()
    gradients = builder.grad(variables[y], [variables[x] for x in wanted], given)
    program = builder.build()
    require(0 < program.size() - first <= _MAX_BACKWARD_OPS)
    for position in range(first, program.size()):
        instruction = program[position]
        op = instruction.get_op_type()
        require(hasattr(NetBuilder, op))  # A few ops are for gradient rules alone.
        operands = [names[x.id()] for x in instruction.get_inputs()]
        arguments = [operands] if op in _TAKES_A_LIST else operands
        results = as_list(draft.add(op, *arguments, **_keywords(instruction)))
        names.update(zip((x.id() for x in instruction.get_outputs()), results, strict=True))
    return [names[each.id()] for each in gradients]


WEIGHTS = {gradient: 14}


def _keywords(instruction):
    """Attributes cannot be listed, but they print as the keywords of the op's method."""
    call = ast.parse(str(instruction).partition(" = ")[2], mode="eval").body
    keywords = {keyword.arg: _literal(keyword.value) for keyword in call.keywords}
    if instruction.get_op_type() == "slice_assign":
        keywords = {key: keywords[key] for key in ("axes", "starts", "ends", "strides")}
    return keywords


def _literal(node):
    if isinstance(node, ast.Name):
        return _WORDS.get(node.id, node.id)  # Or else it is a dtype.
    if isinstance(node, ast.UnaryOp):
        return -_literal(node.operand)
    return ast.literal_eval(node)
