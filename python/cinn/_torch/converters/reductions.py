"""Reductions, running sums and sorting."""

import math
from collections.abc import Sequence
from typing import Any

from cinn._torch.converters.table import Converter, Results, Table, aten
from cinn._torch.recorder import Recorder, rank
from cinn.frontend import Variable

TABLE = Table()

Axes = int | Sequence[int] | None


def _listed(x: Variable, axes: Axes) -> list[int]:
    """To PyTorch, no axes means all of them."""
    if rank(x) == 0:
        return []
    return [axes] if isinstance(axes, int) else list(axes or range(rank(x)))


def _along_axes(method: str) -> Converter:
    def convert(r: Recorder, out: Results, x: Variable, axes: Axes = None, *_: Any) -> Variable:
        x = r.widen(r.cast(x, out.dtype))
        return r.reshape(r.reduce(getattr(r.b, method), x, _listed(x, axes)), out.shape)

    return convert


def _along_all(method: str) -> Converter:
    return lambda r, out, x, *_: _along_axes(method)(r, out, x)


TABLE.update(
    {
        aten.sum.default: _along_all("reduce_sum"),
        aten.sum.dim_IntList: _along_axes("reduce_sum"),
        aten.mean.default: _along_all("reduce_mean"),
        aten.mean.dim: _along_axes("reduce_mean"),
        aten.prod.default: _along_all("reduce_prod"),
        aten.prod.dim_int: _along_axes("reduce_prod"),
        aten.max.default: _along_all("reduce_max"),
        aten.amax.default: _along_axes("reduce_max"),
        aten.min.default: _along_all("reduce_min"),
        aten.amin.default: _along_axes("reduce_min"),
    }
)


@TABLE.converts(aten.any.default, aten.any.dim, aten.any.dims)
def any_(r: Recorder, out: Results, x: Variable, axes: Axes = None, *_: Any) -> Variable:
    # Here alone, an empty list means no axes.
    listed = [] if axes == [] else _listed(x, axes)
    return r.reshape(r.reduce(r.b.reduce_any, r.cast(x, "bool"), listed), out.shape)


def _position_of(extreme: str) -> Converter:
    def convert(r: Recorder, out: Results, x: Variable, axis: int | None, _keeps: bool) -> Variable:
        x = r.flatten(x) if axis is None else r.at_least_1d(x)
        return r.reshape(getattr(r.b, f"arg{extreme}")(r.widen(x), axis or 0), out.shape)

    return convert


def _value_and_position_of(extreme: str) -> Converter:
    converters: list[Any] = [_along_axes(f"reduce_{extreme}"), _position_of(extreme)]
    return lambda *arguments: [convert(*arguments) for convert in converters]


TABLE.update(
    {
        aten.argmax.default: _position_of("max"),
        aten.argmin.default: _position_of("min"),
        aten.max.dim: _value_and_position_of("max"),
        aten.min.dim: _value_and_position_of("min"),
    }
)


def moments(r: Recorder, x: Variable, axes: Sequence[int]) -> tuple[Variable, Variable]:
    """The mean and the biased variance. The steps are those of cinn's norms, which share them."""
    mean = r.mean(x, axes)
    offset = x - mean
    error = r.mean(offset, axes)
    return mean, r.b.relu(r.mean(offset * offset, axes) - error * error)


@TABLE.converts(aten.var.correction, aten.var_mean.correction)
def variance_and_mean(
    r: Recorder, out: Results, x: Variable, axes: Axes, correction: float | None, _keeps: bool
) -> list[Variable]:
    listed = _listed(x, axes)
    mean, variance = moments(r, r.widen(x), listed)
    count = math.prod(x.shape()[axis] for axis in listed)
    freedom = count - (1 if correction is None else correction)
    variance = variance * (count / freedom if freedom > 0 else math.inf)
    return [r.reshape(variance, out.shape), r.reshape(mean, out.shape)]


@TABLE.converts(aten.cumsum.default)
def cumsum(r: Recorder, out: Results, x: Variable, axis: int, _dtype: Any) -> Variable:
    return r.reshape(r.b.cumsum(r.at_least_1d(r.cast(x, out.dtype)), axis), out.shape)


@TABLE.converts(aten.topk.default)
def top_k(
    r: Recorder, out: Results, x: Variable, k: int, axis: int, largest: bool, _sorted: bool = True
) -> list[Variable]:
    results = r.b.top_k(r.at_least_1d(r.widen(x)), k, axis, largest)
    return [r.reshape(result, out.shape) for result in results]


@TABLE.converts(aten.sort.default)
def sort(r: Recorder, out: Results, x: Variable, axis: int, descending: bool) -> list[Variable]:
    return top_k(r, out, x, (out.shape or (1,))[axis], axis, descending)


@TABLE.converts(aten.sort.stable)
def stable_sort(
    r: Recorder, out: Results, x: Variable, _stable: Any, axis: int, descending: bool
) -> list[Variable]:
    return sort(r, out, x, axis, descending)
