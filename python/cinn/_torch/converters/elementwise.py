"""Arithmetic, comparisons and logic on each element."""

from collections.abc import Callable
from typing import Any

import torch
from torch._inductor import inductor_prims

from cinn._torch.converters.table import Converter, Results, Table, aten, promoted
from cinn._torch.layout import DTYPE_NAMES, Unsupported
from cinn._torch.recorder import Number, Operand, Recorder, is_float, rank
from cinn.frontend import NetBuilder, Variable

TABLE = Table()
Method = Callable[..., Variable]


def _overloads(name: str) -> list[Any]:
    """The functional overloads of an op, for tensors and for numbers."""
    packet = getattr(aten, name)
    kinds = ("Tensor", "Scalar", "Tensor_Scalar", "Scalar_Tensor", "default")
    overloads = [getattr(packet, kind) for kind in kinds if kind in packet.overloads()]
    # The rest exist only for TorchScript.
    return [op for op in overloads if "Tensor" in str(op._schema.returns[0].type)]


def _arithmetic(method: Method) -> Converter:
    def convert(r: Recorder, out: Results, *operands: Operand) -> Variable:
        return method(r.b, *(promoted(r, x, out.dtype) for x in operands))

    return convert


def _bitwise(method: Method) -> Converter:
    def convert(r: Recorder, out: Results, *operands: Operand) -> Variable:
        return method(r.b, *(r.cast(x, out.dtype) for x in operands))

    return convert


def _logical(method: Method) -> Converter:
    def convert(r: Recorder, out: Results, *operands: Variable) -> Variable:
        return method(r.b, *(r.cast(x, "bool") for x in operands))

    return convert


def _classification(method: Method) -> Converter:
    def convert(r: Recorder, out: Results, x: Variable) -> Variable:
        return method(r.b, r.widen(x))

    return convert


def _comparison(method: Method) -> Converter:
    def convert(r: Recorder, out: Results, x: Operand, y: Operand) -> Variable:
        dtype = torch.result_type(_stand_in(x), _stand_in(y))
        if dtype not in DTYPE_NAMES:
            raise Unsupported(str(dtype))
        return method(r.b, r.cast(x, DTYPE_NAMES[dtype]), r.cast(y, DTYPE_NAMES[dtype]))

    return convert


def _stand_in(x: Operand) -> Any:
    """Something that PyTorch promotes as it does x."""
    if not isinstance(x, Variable):
        return x
    return torch.empty([0] * min(rank(x), 1), dtype=getattr(torch, x.type()), device="cpu")


def _list(kind: Callable[[Method], Converter], *same_names: str, **other_names: str) -> None:
    """Ops that are one method of NetBuilder, which has the same name or another."""
    for name, method in ({name: name for name in same_names} | other_names).items():
        TABLE.converts(*_overloads(name))(kind(getattr(NetBuilder, method)))


_list(_arithmetic, "sqrt", "rsqrt", "reciprocal", "erf", "floor", "ceil", "trunc", "abs", "atan2")
_list(_arithmetic, "exp", "expm1", "log", "log2", "log10", "log1p", "relu", "sigmoid", "silu")
_list(_arithmetic, "sin", "cos", "tan", "asin", "acos", "atan")
_list(_arithmetic, "sinh", "cosh", "tanh", "asinh", "acosh", "atanh")
_list(_arithmetic, neg="negative", mul="multiply", div="divide", maximum="max", minimum="min")
_list(_arithmetic, clamp_min="max", clamp_max="min")
_list(_bitwise, "bitwise_not", "bitwise_and", "bitwise_or", "bitwise_xor")
_list(_bitwise, bitwise_left_shift="left_shift", bitwise_right_shift="right_shift")
_list(_bitwise, __lshift__="left_shift", __rshift__="right_shift")
_list(_logical, "logical_not", "logical_and", "logical_or", "logical_xor")
_list(_classification, isnan="is_nan", isinf="is_inf")
_list(_comparison, eq="equal", lt="less_than", le="less_equal")
_list(_comparison, ne="not_equal", gt="greater_than", ge="greater_equal")


def scaled(r: Recorder, x: Variable, factor: Number) -> Variable:
    return x if factor == 1 else x * r.cast(factor, x.type())


@TABLE.converts(aten.add.Tensor, aten.add.Scalar)
def add(r: Recorder, out: Results, x: Operand, y: Operand, alpha: Number) -> Variable:
    return promoted(r, x, out.dtype) + scaled(r, promoted(r, y, out.dtype), alpha)


@TABLE.converts(aten.sub.Tensor, aten.sub.Scalar)
def subtract(r: Recorder, out: Results, x: Operand, y: Operand, alpha: Number) -> Variable:
    return promoted(r, x, out.dtype) - scaled(r, promoted(r, y, out.dtype), alpha)


@TABLE.converts(inductor_prims.fma)
def multiply_add(r: Recorder, out: Results, x: Operand, y: Operand, z: Operand) -> Variable:
    return promoted(r, x, out.dtype) * promoted(r, y, out.dtype) + promoted(r, z, out.dtype)


def _dividend_and_divisor(
    r: Recorder, out: Results, x: Operand, y: Operand
) -> tuple[Variable, Variable]:
    # PyTorch raises for a divisor of 0 on the host, where cinn would give 0.
    may_be_zero = isinstance(y, Variable) or y == 0
    if may_be_zero and not is_float(out.dtype) and out[0].device.type == "cpu":
        raise Unsupported("an integer divisor that may be 0")
    return r.widen(r.cast(x, out.dtype)), r.widen(r.cast(y, out.dtype))


@TABLE.converts(aten.div.Tensor_mode, aten.div.Scalar_mode)
def divide(r: Recorder, out: Results, x: Operand, y: Operand, rounding: str | None) -> Variable:
    if is_float(out.dtype):
        x, y = promoted(r, x, out.dtype), promoted(r, y, out.dtype)
    else:
        x, y = _dividend_and_divisor(r, out, x, y)
    if rounding == "floor":
        return x // y
    quotient = r.cast(x / y, out.dtype)
    return r.b.trunc(quotient) if rounding == "trunc" else quotient


@TABLE.converts(*_overloads("remainder"))
def remainder(r: Recorder, out: Results, x: Operand, y: Operand) -> Variable:
    return r.b.mod(*_dividend_and_divisor(r, out, x, y))


@TABLE.converts(*_overloads("fmod"))
def fmod(r: Recorder, out: Results, x: Operand, y: Operand) -> Variable:
    x, y = _dividend_and_divisor(r, out, x, y)
    if not is_float(out.dtype):
        return x - x / y * y
    # cinn's remainder takes the divisor's sign. 1 / x tells -0 from 0.
    return x % r.where((x < 0) | (1 / x < 0), -abs(y), abs(y))


# By exponent, the powers that PyTorch too computes in a cheaper way.
_SIMPLE_POWERS: dict[float, Callable[[NetBuilder, Variable], Variable]] = {
    1: lambda b, x: x,
    2: lambda b, x: x * x,
    3: lambda b, x: x * x * x,
    0.5: NetBuilder.sqrt,
    -0.5: NetBuilder.rsqrt,
    -1: NetBuilder.reciprocal,
    -2: lambda b, x: b.reciprocal(x * x),
}


@TABLE.converts(aten.pow.Tensor_Scalar, aten.pow.Tensor_Tensor, aten.pow.Scalar)
def power(r: Recorder, out: Results, x: Operand, exponent: Operand) -> Variable:
    x = r.widen(r.cast(x, out.dtype))
    if not isinstance(exponent, Variable):
        if exponent < 0 and not is_float(out.dtype):
            raise Unsupported("a negative power of integers")
        if exponent in _SIMPLE_POWERS:
            return _SIMPLE_POWERS[exponent](r.b, x)
    y = r.widen(r.cast(exponent, out.dtype))
    return x**y if is_float(out.dtype) else r.where(r.equals(x, 0) & (y < 0), 0, x**y)


@TABLE.converts(aten.round.default)
def round_to_even(r: Recorder, out: Results, x: Variable) -> Variable:
    if not is_float(out.dtype):
        return x
    x = r.widen(x)
    is_tie = r.equals(abs(x - r.b.trunc(x)), 0.5)
    return r.where(is_tie, r.b.round(x * 0.5) * 2, r.b.round(x))


@TABLE.converts(aten.sign.default)
def sign(r: Recorder, out: Results, x: Variable) -> Variable:
    x = r.widen(x)
    return r.where(r.b.is_nan(x), 0, r.b.sign(x))


@TABLE.converts(aten.clamp.default, aten.clamp.Tensor, aten.hardtanh.default)
def clamp(
    r: Recorder, out: Results, x: Variable, least: Operand | None, most: Operand | None
) -> Variable:
    x = promoted(r, x, out.dtype)
    x = x if least is None else r.b.max(x, promoted(r, least, out.dtype))
    return x if most is None else r.b.min(x, promoted(r, most, out.dtype))


@TABLE.converts(aten.where.self)
def where(r: Recorder, out: Results, condition: Variable, x: Variable, y: Variable) -> Variable:
    return r.where(r.cast(condition, "bool"), r.cast(x, out.dtype), r.cast(y, out.dtype))


@TABLE.converts(aten.masked_fill.Scalar, aten.masked_fill.Tensor)
def masked_fill(r: Recorder, out: Results, x: Variable, mask: Variable, value: Operand) -> Variable:
    return r.where(mask, r.cast(value, out.dtype), x)
