"""Reductions, running totals and the largest elements."""

import functools
import math
import operator
from collections.abc import Callable

from cinn.onnx._arrays import (
    axis_of,
    flip,
    pad,
    reduce,
    replaced,
    reshape,
    running,
    where,
)
from cinn.onnx._casts import cast, widened
from cinn.onnx._dtypes import FLOAT64, FLOATS, INT64, UINT64
from cinn.onnx._operators.call import Call, Converter
from cinn.onnx._values import Value, elementwise, record, record_all

# It keeps the reduced axes.
_Reduction = Callable[[Value, list[int]], Value]


def _reduction(compute: _Reduction) -> Converter:
    @widened
    def convert(op: Call, x: Value, given_axes: Value | None = None) -> Value:
        axes = sorted({axis_of(axis, x.rank) for axis in op.ints("axes", given_axes) or []})
        if not axes and not op.get("noop_with_empty_axes"):
            axes = list(range(x.rank))
        result = compute(x, axes)
        if op["keepdims"]:
            return result
        return reshape(result, [n for axis, n in enumerate(x.shape) if axis not in axes])

    return convert


def _in_floats(compute: _Reduction) -> _Reduction:
    def compute_any(x: Value, axes: list[int]) -> Value:
        return cast(compute(x if x.dtype in FLOATS else cast(x, FLOAT64), axes), x.dtype)

    return compute_any


def _mean(x: Value, axes: list[int]) -> Value:
    if x.dtype in FLOATS:
        return reduce("mean", x, axes)
    total = reduce("sum", cast(x, UINT64 if x.dtype.kind == "u" else INT64), axes)
    return cast(total / math.prod(x.shape[axis] for axis in axes), x.dtype)


def _l2(x: Value, axes: list[int]) -> Value:
    return elementwise("sqrt", reduce("sum", x * x, axes))


def _log_sum(x: Value, axes: list[int]) -> Value:
    return elementwise("log", reduce("sum", x, axes))


def _log_sum_exp(x: Value, axes: list[int]) -> Value:
    largest = reduce("max", x, axes)
    shift = where(elementwise("is_finite", largest), largest, 0)
    return _log_sum(elementwise("exp", x - shift), axes) + shift


def _position_of(name: str) -> Converter:
    def convert(op: Call, x: Value) -> Value:
        axis = axis_of(op["axis"], x.rank)
        from_end = op.get("select_last_index")
        found = cast(record(name, flip(x, axis) if from_end else x, axis, True), INT64)
        if from_end:
            found = x.shape[axis] - 1 - found
        return found if op["keepdims"] else reshape(found, replaced(x.shape, axis))

    return convert


def _top_k(op: Call, x: Value, k: Value) -> list[Value]:
    axis, count = axis_of(op["axis"], x.rank), k.item()
    if not 0 <= count <= x.shape[axis]:
        raise ValueError(f"'K' must be from 0 to {x.shape[axis]}, got {count}")
    if count == 0:
        return [op.recorder.fill(replaced(x.shape, axis, 0), 0, t) for t in (x.dtype, INT64)]
    return record_all("top_k", x, count, axis, bool(op["largest"]))


def _running_sum(op: Call, x: Value, axis: Value) -> Value:
    return record("cumsum", x, axis.item(), bool(op["exclusive"]), bool(op["reverse"]))


@widened
def _running_product(op: Call, x: Value, given_axis: Value) -> Value:
    axis = axis_of(given_axis.item(), x.rank)
    if op["reverse"]:
        x = flip(x, axis)
    if op["exclusive"]:
        x = pad(x, [(1, -1)] + [(0, 0)] * (x.rank - axis - 1), 1)
    products = running(operator.mul, x, axis)
    return flip(products, axis) if op["reverse"] else products


def _log_add_exp(x: Value, y: Value) -> Value:
    gap = where(x.equals(y), 0, abs(x - y))  # Equal infinities have no gap.
    return elementwise("max", x, y) + elementwise("log1p", elementwise("exp", -gap))


CONVERTERS: dict[str, Converter] = {
    "ArgMax": _position_of("argmax"),
    "ArgMin": _position_of("argmin"),
    "CumProd": _running_product,
    "CumSum": _running_sum,
    "LogCumSumExp": widened(lambda op, x: running(_log_add_exp, x, axis_of(op["axis"], x.rank))),
    "ReduceL1": _reduction(lambda x, axes: reduce("sum", abs(x), axes)),
    "ReduceL2": _reduction(_in_floats(_l2)),
    "ReduceLogSum": _reduction(_in_floats(_log_sum)),
    "ReduceLogSumExp": _reduction(_in_floats(_log_sum_exp)),
    "ReduceMax": _reduction(functools.partial(reduce, "max")),
    "ReduceMean": _reduction(_mean),
    "ReduceMin": _reduction(functools.partial(reduce, "min")),
    "ReduceProd": _reduction(functools.partial(reduce, "prod")),
    "ReduceSum": _reduction(functools.partial(reduce, "sum")),
    "ReduceSumSquare": _reduction(lambda x, axes: reduce("sum", x * x, axes)),
    "TopK": _top_k,
}
