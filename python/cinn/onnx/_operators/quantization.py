"""Quantised tensors. Their products are computed in floats wide enough to be exact."""

import math

from cinn.onnx import _dtypes
from cinn.onnx._arrays import along, axis_of, broadcast_to, crop, reduce, replaced, reshape, where
from cinn.onnx._casts import cast, clip, round_to_even
from cinn.onnx._dtypes import FLOAT32, FLOAT64, FLOATS, INT32, INT64, UINT8, DType
from cinn.onnx._library import ml_dtypes
from cinn.onnx._operators.call import Call, Converter, check_rank, check_shape
from cinn.onnx._operators.convolution import add_bias, convolve
from cinn.onnx._operators.products import matmul
from cinn.onnx._values import Value, record

# So many products of two differences of bytes add up exactly in float32.
_MAX_FLOAT32_TERMS = 2**24 // 255**2


def _spread(op: Call, name: str, parameter: Value, x: Value) -> Value:
    """A scale or zero point for all of x, for each slice or for each block, ready to broadcast."""
    block = op.get("block_size", 0)
    if parameter.size == 1 and not block:
        return reshape(parameter, [])
    axis = axis_of(op.get("axis", 1), x.rank)
    if not block:
        check_shape(name, parameter, [x.shape[axis]])
        return along(parameter, axis, x.rank)
    check_shape(name, parameter, replaced(x.shape, axis, -(-x.shape[axis] // block)))
    repeated = record("repeat", parameter, min(block, x.shape[axis]), axis).view(parameter.dtype)
    return crop(repeated, axis, 0, x.shape[axis])


def _to_quantised(x: Value, zero: Value | None, dtype: DType, saturate: bool = True) -> Value:
    """From floats that are already divided by the scale."""
    if dtype in _dtypes.NARROW_FLOATS:
        # Adding a zero point of 0 must not turn -0 into 0.
        shifted = x if zero is None else x - (0 - cast(zero, x.dtype))
        return cast(shifted, dtype, saturate)
    rounded = round_to_even(x) if zero is None else round_to_even(x) + cast(zero, x.dtype)
    limits = ml_dtypes.iinfo(dtype)
    return cast(clip(rounded, limits.min, limits.max), dtype)


def _quantize(op: Call, x: Value, scale: Value, zero: Value | None = None) -> Value:
    stated = _dtypes.from_number(op["output_dtype"]) if op.get("output_dtype") else None
    if zero is not None and stated is not None and stated != zero.dtype:
        raise ValueError(f"'output_dtype' is {stated}, but the zero point is {zero.dtype}")
    dtype = zero.dtype if zero is not None else UINT8 if stated is None else stated
    if dtype in FLOATS or dtype == _dtypes.BOOL:
        raise ValueError(f"cannot quantise to {dtype}")
    precision = _dtypes.from_number(op["precision"]) if op.get("precision") else scale.dtype
    if precision not in FLOATS:
        precision = FLOAT32
    quotient = cast(x, precision) / cast(_spread(op, "y_scale", scale, x), precision)
    zero = zero and _spread(op, "y_zero_point", zero, x)
    wide = cast(quotient, FLOAT64 if precision == FLOAT64 else FLOAT32)
    return _to_quantised(wide, zero, dtype, bool(op.get("saturate", True)))


def _dequantize(op: Call, x: Value, scale: Value, zero: Value | None = None) -> Value:
    y = cast(x, FLOAT32)
    if zero is not None:
        y -= cast(_spread(op, "x_zero_point", zero, x), FLOAT32)
    y *= cast(_spread(op, "x_scale", scale, x), FLOAT32)
    return cast(
        y, _dtypes.from_number(op["output_dtype"]) if op.get("output_dtype") else scale.dtype
    )


def _dynamic_quantize(op: Call, x: Value) -> list[Value]:
    highest = clip(reduce("max", x, range(x.rank), keep=False), 0, math.inf)
    lowest = clip(reduce("min", x, range(x.rank), keep=False), -math.inf, 0)
    scale = where(highest.equals(lowest), 1, (highest - lowest) / 255)
    zero = _to_quantised(-lowest / scale, None, UINT8)
    return [_to_quantised(x / scale, zero, UINT8), scale, zero]


def _exact_dtype(terms: int, *factors: Value) -> DType:
    are_bytes = all(factor.dtype in _dtypes.INTEGERS for factor in factors)
    return FLOAT32 if are_bytes and terms <= _MAX_FLOAT32_TERMS else FLOAT64


def _centred(x: Value, zero: Value | None, dtype: DType) -> Value:
    if zero is None:
        return cast(x, dtype)
    return cast(x, dtype) - broadcast_to(cast(zero, dtype), x.shape)


def _per_slice(parameter: Value, axis: int, rank: int) -> Value:
    """One number, a vector along that axis, or as it is."""
    if parameter.size == 1:
        return reshape(parameter, [])
    return along(parameter, axis_of(axis, rank), rank) if parameter.rank == 1 else parameter


def _product(a: Value, b: Value, a_zero: Value | None, b_zero: Value | None) -> Value:
    check_rank("A", a, 1)
    dtype = _exact_dtype(a.shape[-1], a, b)
    rows = _centred(a, a_zero and _per_slice(a_zero, -2, a.rank), dtype)
    return matmul(rows, _centred(b, b_zero and _per_slice(b_zero, -1, b.rank), dtype))


def _convolution(op: Call, x: Value, w: Value, x_zero: Value | None, w_zero: Value | None) -> Value:
    dtype = _exact_dtype(math.prod(w.shape[1:]), x, w)
    filters = _centred(w, w_zero and _per_slice(w_zero, 0, w.rank), dtype)
    return convolve(op, _centred(x, x_zero and reshape(x_zero, []), dtype), filters)


def _wrapped(total: Value) -> Value:
    return cast(cast(total, INT64), INT32)


def _matmul_integer(
    op: Call, a: Value, b: Value, a_zero: Value | None = None, b_zero: Value | None = None
) -> Value:
    return _wrapped(_product(a, b, a_zero, b_zero))


def _conv_integer(
    op: Call, x: Value, w: Value, x_zero: Value | None = None, w_zero: Value | None = None
) -> Value:
    return _wrapped(_convolution(op, x, w, x_zero, w_zero))


def _requantize(total: Value, scales: tuple[Value, Value, Value], zero: Value) -> Value:
    first, second, result = (cast(scale, FLOAT32) for scale in scales)
    scaled = cast(total, FLOAT32) * broadcast_to(first * second / result, total.shape)
    return _to_quantised(scaled, reshape(zero, []), zero.dtype)


def _qlinear_matmul(op: Call, *inputs: Value) -> Value:
    a, a_scale, a_zero, b, b_scale, b_zero, y_scale, y_zero = inputs
    total = _product(a, b, a_zero, b_zero)
    rows, columns = _per_slice(a_scale, -2, total.rank), _per_slice(b_scale, -1, total.rank)
    return _requantize(total, (rows, columns, reshape(y_scale, [])), y_zero)


def _qlinear_conv(op: Call, *inputs: Value) -> Value:
    x, x_scale, x_zero, w, w_scale, w_zero, y_scale, y_zero, *optional = inputs
    total = add_bias(_conv_integer(op, x, w, x_zero, w_zero), optional[0] if optional else None)
    scales = reshape(x_scale, []), _per_slice(w_scale, 1, total.rank), reshape(y_scale, [])
    return _requantize(total, scales, y_zero)


CONVERTERS: dict[str, Converter] = {
    "ConvInteger": _conv_integer,
    "DequantizeLinear": _dequantize,
    "DynamicQuantizeLinear": _dynamic_quantize,
    "MatMulInteger": _matmul_integer,
    "QLinearConv": _qlinear_conv,
    "QLinearMatMul": _qlinear_matmul,
    "QuantizeLinear": _quantize,
}
