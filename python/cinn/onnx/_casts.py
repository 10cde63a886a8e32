"""Conversions between dtypes, the narrow ones included."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from cinn.onnx import _dtypes
from cinn.onnx._arrays import take, where
from cinn.onnx._dtypes import FLOAT32, FLOAT64, FLOATS, HALVES, INT32, INT64, INTEGERS, UINT8, DType
from cinn.onnx._library import ml_dtypes
from cinn.onnx._values import Operand, Value, elementwise, is_foldable, record


def cast(x: Value, dtype: DType, saturate: bool = True, round_mode: str = "up") -> Value:
    """The last two arguments are those of ONNX's Cast, for floats of 8 bits."""
    if x.dtype == dtype:
        return x
    if x.dtype in _dtypes.NARROW:
        x = _widen(x)
    if dtype in _dtypes.NARROW_INTEGERS:
        return _to_narrow_integer(x, dtype)
    if dtype == _dtypes.POWERS_OF_TWO:
        return _to_power_of_two(cast(x, FLOAT64), saturate, round_mode)
    if dtype in _dtypes.NARROW_FLOATS:
        is_exact = x.dtype.itemsize <= 2 or x.dtype == FLOAT32
        return _to_narrow_float(cast(x, FLOAT32 if is_exact else FLOAT64), dtype, saturate)
    if is_foldable([x]) and _casts_as_numpy(x, dtype):
        return x.recorder.constant(x.known().astype(dtype))
    return record("cast", x, _dtypes.STORAGE_NAMES[dtype])


def widened(convert: Callable[..., Any]) -> Callable[..., Any]:
    """Makes a converter compute in float32 if its first input is a half, and round once."""

    @functools.wraps(convert)
    def convert_wide(op: Any, *inputs: Value | None) -> Any:
        first = inputs[0]
        if first is None or first.dtype not in HALVES:
            return convert(op, *inputs)
        dtype = first.dtype
        results = convert(op, *(cast(x, FLOAT32) if x and x.dtype in HALVES else x for x in inputs))
        if isinstance(results, Value):
            return cast(results, dtype)
        return [cast(y, dtype) if y.dtype == FLOAT32 else y for y in results]

    return convert_wide


def round_to_even(x: Value) -> Value:
    is_tie = abs(x - elementwise("trunc", x)).equals(0.5)
    return where(is_tie, elementwise("round", x * 0.5) * 2, elementwise("round", x))


def clip(x: Value, lowest: Operand, highest: Operand) -> Value:
    return elementwise("min", elementwise("max", x, lowest), highest)


def _casts_as_numpy(x: Value, dtype: DType) -> bool:
    if _dtypes.BFLOAT16 in (x.dtype, dtype):
        return False
    if x.dtype in FLOATS and dtype in INTEGERS:
        return dtype in (INT32, INT64) and bool((np.abs(x.known()) < 2.0**31).all())
    return True


def _widen(x: Value) -> Value:
    """Exactly, to int32 or float32."""
    bits = x.view(UINT8)
    if x.dtype in _dtypes.NARROW_INTEGERS:
        info = ml_dtypes.iinfo(x.dtype)
        lowest = int(info.min)
        return ((cast(bits, INT32) - lowest) & int(info.max - lowest)) + lowest
    every_value = np.arange(256, dtype=UINT8).view(x.dtype).astype(FLOAT32)
    return take(x.recorder.constant(every_value), bits, 0)


def _to_narrow_integer(x: Value, dtype: DType) -> Value:
    """Integers wrap. ONNX leaves a float out of range undefined, and its tests expect 0."""
    info = ml_dtypes.iinfo(dtype)
    if x.dtype in FLOATS:
        x = where((x > info.min - 1) & (x < info.max + 1), x, 0)
    return (cast(x, UINT8) & int(info.max - info.min)).view(dtype)


def _to_narrow_float(x: Value, dtype: DType, saturate: bool) -> Value:
    def code_of(number: float) -> int:
        return int(np.float32(number).astype(dtype).view(UINT8))

    wide, narrow = np.finfo(x.dtype), ml_dtypes.finfo(dtype)
    integer = INT32 if x.dtype == FLOAT32 else INT64
    bias, largest = wide.maxexp - 1, float(narrow.max)
    magnitude = elementwise("min", abs(x), 2 * largest)
    # Subnormal results share the least exponent. The codes then count up in steps of one ULP.
    exponent = elementwise("max", (magnitude.view(integer) >> wide.nmant) - bias, narrow.minexp)
    per_ulp = ((bias + narrow.nmant - exponent) << wide.nmant).view(x.dtype)
    steps = cast(round_to_even(magnitude * per_ulp), integer)
    code = ((exponent - narrow.minexp) << narrow.nmant) + steps

    overflow = code_of(largest if saturate else np.inf)
    code = where(code > code_of(largest), overflow, code)
    is_negative = x.view(integer) < 0
    if code_of(-0.0) == 0:  # That code is the NaN.
        is_negative = is_negative & (code > 0)
    code = where(is_negative, code | 1 << (narrow.bits - 1), code)
    return cast(where(elementwise("is_nan", x), code_of(np.nan), code), UINT8).view(dtype)


def _to_power_of_two(x: Value, saturate: bool, round_mode: str) -> Value:
    """From float64. The code is the exponent plus 127, or 255 for NaN."""
    carries = {"down": 0, "nearest": 1 << 51, "up": (1 << 52) - 1}
    if round_mode not in carries:
        raise ValueError(f"'round_mode' must be one of {', '.join(carries)}, got {round_mode!r}")
    code = ((abs(x).view(INT64) + carries[round_mode]) >> 52) - (1023 - 127)
    code = clip(code, 0, 254) if saturate else where((code < 0) | (code > 254), 255, code)
    return cast(where(elementwise("is_nan", x), 255, code), UINT8).view(_dtypes.POWERS_OF_TWO)
