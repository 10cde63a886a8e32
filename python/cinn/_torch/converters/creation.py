"""Ops that make a tensor from numbers, or copy one."""

from typing import Any

from cinn._torch.converters.table import Results, Table, aten, prims
from cinn._torch.layout import Unsupported
from cinn._torch.recorder import Number, Operand, Recorder, is_float
from cinn.frontend import Variable

TABLE = Table()


@TABLE.converts(
    *(aten.zeros.default, aten.zeros_like.default, aten.new_zeros.default),
    *(aten.empty.memory_format, aten.empty_like.default, aten.new_empty.default),
    *(aten.empty_permuted.default, aten.empty_strided.default, aten.new_empty_strided.default),
)
def zeros(r: Recorder, out: Results, *_: Any) -> Variable:
    if not out[0].is_dense:
        raise Unsupported("strides with gaps or overlaps")
    return r.full(out.shape, 0, out.dtype)


@TABLE.converts(aten.ones.default, aten.ones_like.default, aten.new_ones.default)
def ones(r: Recorder, out: Results, *_: Any) -> Variable:
    return r.full(out.shape, 1, out.dtype)


@TABLE.converts(aten.scalar_tensor.default)
def scalar_tensor(r: Recorder, out: Results, value: Number, *_: Any) -> Variable:
    return r.full([], value, out.dtype)


@TABLE.converts(
    *(aten.full.default, aten.full_like.default, aten.fill.Scalar, aten.fill.Tensor),
    aten.copy.default,
)
def fill(r: Recorder, out: Results, _shape: Any, value: Operand, *_: Any) -> Variable:
    return r.broadcast(r.cast(value, out.dtype), out.shape)


@TABLE.converts(
    *(aten.clone.default, aten._to_copy.default, aten.lift_fresh_copy.default),
    prims.convert_element_type.default,
)
def copy(r: Recorder, out: Results, x: Operand, *_: Any) -> Variable:
    return r.cast(x, out.dtype)


@TABLE.converts(aten.arange.start_step)
def arange(r: Recorder, out: Results, start: Number, _end: Any, step: Number, *_: Any) -> Variable:
    dtype = "float64" if is_float(out.dtype) else "int64"
    steps = r.positions(out.shape, 0, dtype)
    return steps if (start, step) == (0, 1) else steps * r.cast(step, dtype) + r.cast(start, dtype)


@TABLE.converts(aten.arange.start)
def arange_from(r: Recorder, out: Results, start: Number, *_: Any) -> Variable:
    return arange(r, out, start, None, 1)


@TABLE.converts(aten.arange.default)
def arange_from_zero(r: Recorder, out: Results, *_: Any) -> Variable:
    return arange(r, out, 0, None, 1)
