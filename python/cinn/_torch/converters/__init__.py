"""The converters from ATen ops to NetBuilder, with a module for each family."""

from collections.abc import Container, Mapping, Sequence
from typing import Any

from cinn._torch.converters import (
    activations,
    assembly,
    attention,
    convolution,
    creation,
    elementwise,
    indexing,
    losses,
    normalization,
    padding,
    pooling,
    products,
    random,
    reductions,
    views,
)
from cinn._torch.converters.table import Results
from cinn._torch.layout import Layout, Unsupported
from cinn._torch.recorder import Recorder
from cinn.frontend import Variable

_FAMILIES = (
    *(activations, assembly, attention, convolution, creation, elementwise, indexing, losses),
    *(normalization, padding, pooling, products, random, reductions, views),
)
CONVERTERS = {op: converter for family in _FAMILIES for op, converter in family.TABLE.items()}

# The ops whose results share their first operand's memory.
VIEWS = frozenset(views.TABLE)


def convert(
    recorder: Recorder,
    op: Any,
    arguments: Sequence[Any],
    options: Mapping[str, Any],
    layouts: Sequence[Layout | None],
    used: Container[int],
) -> dict[int, Variable]:
    """Records an op, and returns the results that are used, by position. Or raises Unsupported."""
    wanted = {i: layout for i, layout in enumerate(layouts) if layout is not None and i in used}
    if all(layout.size == 0 for layout in wanted.values()):
        return {i: recorder.full(layout.shape, 0, layout.dtype) for i, layout in wanted.items()}

    omitted = op._schema.arguments[len(arguments) :]
    arguments = [*arguments, *(options.get(each.name, each.default_value) for each in omitted)]
    try:
        recorded = CONVERTERS[op](recorder, Results(layouts, used), *arguments)
    except (ValueError, IndexError) as refusal:  # Such as NetBuilder's, of an integer product.
        raise Unsupported(str(refusal)) from None
    variables = [recorded] if isinstance(recorded, Variable) else recorded

    results = {}
    for position, layout in wanted.items():
        variable = variables[position]
        if variable is None or tuple(variable.shape()) != layout.shape:
            raise Unsupported("these shapes")
        results[position] = recorder.cast(variable, layout.dtype)
    return results
