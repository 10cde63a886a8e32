"""Records Paddle's elementwise operators and reductions."""

from collections.abc import Callable, Sequence
from typing import Any

from cinn.frontend import NetBuilder, Variable
from cinn.testing._operators.conventions import (
    Ints,
    as_dtype,
    as_list,
    dtype_name,
    with_rank,
)

_Record = Callable[..., Variable]

# To NetBuilder a seed of 0 means none. No seed of Paddle's is this large.
_STAND_IN_FOR_SEED_0 = 2**32


def plain(method: str) -> _Record:
    """An operator with no attributes."""
    return lambda b, *inputs: getattr(b, method)(*inputs)


def _axis_for(x: Variable, y: Variable, axis: int) -> int:
    """Paddle does not read the axis where the shapes are equal."""
    return -1 if x.shape() == y.shape() else axis


def broadcasting(method: str) -> _Record:
    return lambda b, x, y, *, axis=-1: getattr(b, method)(x, y, _axis_for(x, y, axis))


def quantizable(method: str) -> _Record:
    def record(
        b: NetBuilder,
        x: Variable,
        y: Variable,
        *,
        axis: int = -1,
        Scale_x: float | None = None,
        Scale_y: float | None = None,
        Scale_out: float | None = None,
        scale_x: float | None = None,
        scale_y: float | None = None,
        scale_out: float | None = None,
    ) -> Any:
        spellings = {
            "scale_x": {Scale_x, scale_x},
            "scale_y": {Scale_y, scale_y},
            "scale_out": {Scale_out, scale_out},
        }
        scales = {}
        for name, values in spellings.items():
            values.discard(None)
            if len(values) > 1:
                raise ValueError(f"attributes '{name.capitalize()}' and '{name}' disagree")
            if values:
                scales[name] = values.pop()
        if x.type() not in ("int8", "uint8") and set(scales.values()) == {1}:
            scales = {}
        return getattr(b, method)(x, y, _axis_for(x, y, axis), **scales)

    return record


def _spread(b: NetBuilder, x: Variable, shape: Ints, axis: int) -> Variable:
    """Broadcast an operand of an elementwise operator to its result's shape."""
    rank = len(x.shape())
    start = len(shape) - rank if axis == -1 or rank == len(shape) else axis
    return b.broadcast_to(x, shape, list(range(start, start + rank)))


def extremum_of_numbers(comparison: str) -> _Record:
    """A maximum or minimum that passes over a NaN."""

    def record(b: NetBuilder, x: Variable, y: Variable, *, axis: int = -1) -> Variable:
        x_wins = broadcasting(comparison)(b, x, y, axis=axis)
        x, y = (_spread(b, operand, x_wins.shape(), axis) for operand in (x, y))
        return b.select(b.logical_or(x_wins, b.not_equal(y, y)), x, y)

    return record


def heaviside(b: NetBuilder, x: Variable, y: Variable, *, axis: int = -1) -> Variable:
    shape = broadcasting("equal")(b, x, y, axis=axis).shape()
    x, y = (_spread(b, operand, shape, axis) for operand in (x, y))
    return b.select(b.logical_and(x >= 0, x <= 0), y, b.cast(x > 0, x.type()))


def scale(
    b: NetBuilder,
    x: Variable,
    *,
    scale: float = 1.0,
    bias: float = 0.0,
    bias_after_scale: bool = True,
) -> Variable:
    return b.scale(x, scale, bias, bias_after_scale)


def cast(b: NetBuilder, x: Variable, *, out_dtype: Any, in_dtype: Any = None) -> Variable:
    if in_dtype is not None and dtype_name(in_dtype) != x.type():
        raise ValueError(f"attribute 'in_dtype' is {dtype_name(in_dtype)}, but X is {x.type()}")
    return b.cast(x, dtype_name(out_dtype))


def dropout(
    b: NetBuilder,
    x: Variable,
    *,
    dropout_prob: float = 0.5,
    dropout_implementation: str = "downgrade_in_infer",
    is_test: bool = False,
    fix_seed: bool = False,
    seed: int = 0,
) -> tuple[Variable, ...]:
    seed = (seed or _STAND_IN_FOR_SEED_0) if fix_seed else 0
    return tuple(b.dropout(x, dropout_prob, dropout_implementation, is_test, seed))


def fill_constant(
    b: NetBuilder, *, shape: Ints = (), value: float = 0.0, str_value: str = "", dtype: Any = 5
) -> Variable:
    return b.fill_constant(as_list(shape), str_value or value, dtype=dtype_name(dtype))


def fill_any_like(b: NetBuilder, x: Variable, *, value: float = 0.0, dtype: Any = -1) -> Variable:
    return b.fill_constant(x.shape(), value, dtype=x.type() if dtype == -1 else dtype_name(dtype))


def reduction(method: str) -> _Record:
    def record(
        b: NetBuilder,
        x: Variable,
        *,
        dim: int | Ints = (0,),
        keep_dim: bool = False,
        reduce_all: bool = False,
        in_dtype: Any = -1,
        out_dtype: Any = -1,
    ) -> Variable:
        rank, axes = len(x.shape()), as_list(dim)
        if reduce_all or (rank == 0 and axes in ([0], [-1])):
            axes = []
        if method == "reduce_sum" and out_dtype == -1 and x.type() in ("bool", "int32"):
            out_dtype = "int64"
        result = getattr(b, method)(as_dtype(b, x, out_dtype), axes, keep_dim)
        return with_rank(b, result, rank if keep_dim else rank - (len(axes) or rank))

    return record


def cumsum(
    b: NetBuilder,
    x: Variable,
    *,
    axis: int = -1,
    flatten: bool = False,
    exclusive: bool = False,
    reverse: bool = False,
) -> Variable:
    return b.cumsum(b.reshape(x, [-1]) if flatten else x, axis, exclusive, reverse)


def position_of(method: str) -> _Record:
    def record(
        b: NetBuilder,
        x: Variable,
        *,
        axis: int,
        keepdims: bool = False,
        flatten: bool = False,
        dtype: Any = 3,
    ) -> Variable:
        rank = len(x.shape())
        if flatten:
            index = getattr(b, method)(b.reshape(x, [-1]), 0)
            index = b.reshape(index, [1] * rank if keepdims else [])
        else:
            index = getattr(b, method)(x, axis, keepdims)
            index = with_rank(b, index, rank if keepdims else max(rank - 1, 0))
        return as_dtype(b, index, "int64" if dtype == -1 else dtype)

    return record


def argsort(
    b: NetBuilder, x: Variable, *, axis: int = -1, descending: bool = False, stable: bool = False
) -> tuple[Variable, Callable[[], Variable]]:
    def indices() -> Variable:
        return b.cast(b.argsort(x, axis, not descending)[0], "int64")

    return b.sort(x, axis, not descending), indices


def top_k(
    b: NetBuilder,
    x: Variable,
    *,
    k: int = 1,
    axis: int = -1,
    largest: bool = True,
    sorted: bool = True,
) -> Sequence[Variable]:
    return tuple(b.top_k(x, k, axis, largest))
