"""Arithmetic, comparisons, logic and casts."""

import functools
import math

from cinn.onnx import _dtypes
from cinn.onnx._arrays import reshape, where
from cinn.onnx._casts import cast, round_to_even, widened
from cinn.onnx._dtypes import BOOL, FLOAT64, FLOATS, INT64
from cinn.onnx._operators.call import Call, Converter
from cinn.onnx._values import Value, elementwise

# Each is one op of NetBuilder.
_DIRECT = {
    "Abs": "abs",
    "Acos": "acos",
    "Acosh": "acosh",
    "Add": "add",
    "And": "logical_and",
    "Asin": "asin",
    "Asinh": "asinh",
    "Atan": "atan",
    "Atanh": "atanh",
    "BitwiseAnd": "bitwise_and",
    "BitwiseNot": "bitwise_not",
    "BitwiseOr": "bitwise_or",
    "BitwiseXor": "bitwise_xor",
    "Ceil": "ceil",
    "Cos": "cos",
    "Cosh": "cosh",
    "Div": "divide",
    "Equal": "equal",
    "Exp": "exp",
    "Expm1": "expm1",
    "Floor": "floor",
    "Greater": "greater_than",
    "GreaterOrEqual": "greater_equal",
    "Less": "less_than",
    "LessOrEqual": "less_equal",
    "Log": "log",
    "Log1p": "log1p",
    "Mul": "multiply",
    "Neg": "negative",
    "Not": "logical_not",
    "Or": "logical_or",
    "Reciprocal": "reciprocal",
    "Relu": "relu",
    "Sigmoid": "sigmoid",
    "Sign": "sign",
    "Sin": "sin",
    "Sinh": "sinh",
    "Sqrt": "sqrt",
    "Sub": "subtract",
    "Tan": "tan",
    "Tanh": "tanh",
    "Xor": "logical_xor",
}


def _direct(name: str) -> Converter:
    return lambda op, *inputs: elementwise(name, *inputs)


def _variadic(name: str) -> Converter:
    return lambda op, *inputs: functools.reduce(functools.partial(elementwise, name), inputs)


@widened
def _mean(op: Call, first: Value, *others: Value) -> Value:
    return sum(others, first) / (1 + len(others))


def _erf(op: Call, x: Value) -> Value:
    return cast(elementwise("erf", x if x.dtype in FLOATS else cast(x, FLOAT64)), x.dtype)


def _pow(op: Call, x: Value, exponent: Value) -> Value:
    if exponent.array is not None and exponent.size == 1 and exponent.rank <= x.rank:
        # As exporters spell a variance, and the cube in gelu.
        if exponent.item() == 2:
            return x * x
        if exponent.item() == 3:
            return _cube(x)
    if x.dtype == exponent.dtype:
        return elementwise("pow", x, exponent)
    common = FLOAT64 if FLOATS & {x.dtype, exponent.dtype} else INT64
    return cast(elementwise("pow", cast(x, common), cast(exponent, common)), x.dtype)


def _cube(x: Value) -> Value:
    wide = cast(x, _dtypes.FLOAT32) if x.dtype in _dtypes.HALVES else x
    return cast(wide * wide * wide, x.dtype)


def _mod(op: Call, x: Value, y: Value) -> Value:
    if not op["fmod"]:
        return x % y
    if x.dtype not in FLOATS:
        return where(y.equals(0), 0, x - x / y * y)
    rest = abs(x) % abs(y)
    return where(rest.equals(abs(x)), x, where(x < 0, -rest, rest))


def _bit_shift(op: Call, x: Value, count: Value) -> Value:
    return x << count if op.choice("direction", ["LEFT", "RIGHT"]) == "LEFT" else x >> count


def _clip(op: Call, x: Value, lowest: Value | None = None, highest: Value | None = None) -> Value:
    for name, bound in (("max", lowest), ("min", highest)):
        if bound is not None:
            x = elementwise(name, x, reshape(bound, []))
    return x


def _comparable(x: Value) -> Value:
    return cast(x, _dtypes.FLOAT32) if x.dtype in _dtypes.NARROW else x


def _is_inf(op: Call, x: Value) -> Value:
    x = _comparable(x)
    found = op.recorder.fill(x.shape, False, BOOL)
    for attribute, infinity in (("detect_negative", -math.inf), ("detect_positive", math.inf)):
        if op[attribute]:
            found |= x.equals(infinity)
    return found


def _cast(op: Call, x: Value, like: Value | None = None) -> Value:
    dtype = _dtypes.from_number(op["to"]) if like is None else like.dtype
    return cast(x, dtype, bool(op.get("saturate", True)), op.get("round_mode", "up"))


def _bit_cast(op: Call, x: Value) -> Value:
    dtype = _dtypes.from_number(op["to"])
    if _dtypes.bits_of(dtype) != _dtypes.bits_of(x.dtype):
        raise ValueError(f"{x.dtype} and {dtype} differ in width")
    return x.view(dtype)


CONVERTERS: dict[str, Converter] = {
    **{op_type: _direct(name) for op_type, name in _DIRECT.items()},
    "BitCast": _bit_cast,
    "BitShift": _bit_shift,
    "Cast": _cast,
    "CastLike": _cast,
    "Clip": _clip,
    "Erf": _erf,
    "IsInf": _is_inf,
    "IsNaN": lambda op, x: elementwise("is_nan", _comparable(x)),
    "Max": _variadic("max"),
    "Mean": _mean,
    "Min": _variadic("min"),
    "Mod": _mod,
    "Pow": _pow,
    "Round": lambda op, x: round_to_even(x),
    "Sum": widened(_variadic("add")),
    "Where": lambda op, condition, x, y: where(condition, x, y),
}
