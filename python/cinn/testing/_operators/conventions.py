"""Paddle's ways to give dtypes, axes and 0-D results."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from cinn.frontend import NetBuilder, Variable

Ints: TypeAlias = Sequence[int]

FLOATS = ("bfloat16", "float16", "float32", "float64")
HALVES = ("bfloat16", "float16")

# The values of Paddle's VarDesc.VarType.
_DTYPES = {
    0: "bool",
    1: "int16",
    2: "int32",
    3: "int64",
    4: "float16",
    5: "float32",
    6: "float64",
    20: "uint8",
    21: "int8",
    22: "bfloat16",
}


def dtype_name(dtype: Any) -> str:
    """Return our name for a VarType, its number, a NumPy dtype or a name. uint16 is bfloat16."""
    if isinstance(dtype, str | type | np.dtype):
        name = dtype if isinstance(dtype, str) else np.dtype(dtype).name
        return "bfloat16" if name == "uint16" else name
    if int(dtype) not in _DTYPES:
        raise ValueError(f"unknown dtype {dtype!r}; the known ones are: {_DTYPES}")
    return _DTYPES[int(dtype)]


def as_dtype(b: NetBuilder, x: Variable, dtype: Any) -> Variable:
    """Cast x unless it has that dtype, or the dtype is -1, which means x's own."""
    if isinstance(dtype, int) and dtype == -1:
        return x
    name = dtype_name(dtype)
    return x if x.type() == name else b.cast(x, name)


def as_list(values: int | Ints) -> list[int]:
    return [values] if isinstance(values, int) else list(values)


def from_start(name: str, axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise ValueError(f"attribute '{name}' must be in [{-rank}, {rank}), got {axis}")
    return axis % rank


def with_rank(b: NetBuilder, result: Variable, rank: int) -> Variable:
    """Where no dimension is left, NetBuilder gives shape [1] and Paddle gives 0-D."""
    return b.reshape(result, []) if rank == 0 and result.shape() else result
