"""The ops that PyTorch rewrites as simpler ones while it traces."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch._decomp import _core_aten_decompositions_post_autograd, get_decompositions

from cinn._torch.converters import CONVERTERS

aten = torch.ops.aten

# PyTorch counts these among its core ops, and so keeps them unless asked.
_CORE_OPS = [
    aten.dist,
    aten.elu,
    aten.leaky_relu,
    aten.upsample_bicubic2d,
    aten.upsample_bilinear2d,
    aten.upsample_nearest1d,
    aten.upsample_nearest2d,
]


def _for_each(op: Callable[..., Any], *arguments: Any, **options: Any) -> list[Any]:
    count = next(len(each) for each in arguments if isinstance(each, list))
    columns = [each if isinstance(each, list) else [each] * count for each in arguments]
    return [op(*row, **options) for row in zip(*columns, strict=True)]


def _foreach_decompositions() -> dict[Any, Callable[..., Any]]:
    """Optimizers update lists of tensors with these, which PyTorch has no decompositions for."""
    names = "add", "sub", "mul", "div", "pow", "lerp", "neg", "abs", "sign", "sqrt", "reciprocal"
    ops = {name: getattr(torch, name) for name in names} | {
        "maximum": torch.clamp_min,
        "minimum": torch.clamp_max,
        "addcmul": lambda x, y, z, value=1: x + value * y * z,
        "addcdiv": lambda x, y, z, value=1: x + value * y / z,
    }
    table: dict[Any, Callable[..., Any]] = {}
    for name, op in ops.items():
        packet = getattr(aten, f"_foreach_{name}")
        kinds = {kind for kind in packet.overloads() if not kind.endswith("out")}
        if name.startswith("addc"):
            kinds.remove("Tensor")  # That one's tensor holds a value for each item of the lists.
        table |= {getattr(packet, kind): partial(_for_each, op) for kind in kinds}
    return table


_TABLES = (
    _core_aten_decompositions_post_autograd(),
    get_decompositions(_CORE_OPS),
    _foreach_decompositions(),
)

# Tracing a decomposition takes far longer than converting an op, so a converter comes first.
DECOMPOSITIONS = {
    op: decomposition
    for table in _TABLES
    for op, decomposition in table.items()
    if op not in CONVERTERS
}
