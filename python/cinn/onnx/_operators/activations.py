"""Activation functions. The recurrent layers use them too."""

import math
from collections.abc import Callable

from cinn.onnx._arrays import axis_of, broadcast_to, reduce, reshape, where
from cinn.onnx._casts import cast, clip, widened
from cinn.onnx._dtypes import BOOL, FLOAT16, FLOAT32, FLOAT64, FLOATS, INT64
from cinn.onnx._operators.call import Call, Converter
from cinn.onnx._values import Operand, Value, elementwise, record

_LARGEST_FLOAT16 = 65504


def leaky_relu(x: Value, alpha: Operand) -> Value:
    return where(x < 0, x * alpha, x)


def thresholded_relu(x: Value, alpha: float) -> Value:
    return where(x > alpha, x, 0)


def elu(x: Value, alpha: float) -> Value:
    return where(x < 0, elementwise("expm1", x) * alpha, x)


def hard_sigmoid(x: Value, alpha: float, beta: float) -> Value:
    return clip(x * alpha + beta, 0, 1)


def softsign(x: Value) -> Value:
    return x / (abs(x) + 1)


def softplus(x: Value) -> Value:
    # Past the threshold, it equals x even in float64.
    return record("softplus", x, threshold=40.0)


def _celu(x: Value, alpha: float) -> Value:
    return where(x < 0, elementwise("expm1", x / alpha) * alpha, x)


def _swish(x: Value, alpha: float) -> Value:
    return elementwise("silu", x) if alpha == 1 else x * elementwise("sigmoid", x * alpha)


def _with_attributes(function: Callable[..., Value], *names: str) -> Converter:
    return widened(lambda op, x: function(x, *(op[name] for name in names)))


@widened
def _gelu(op: Call, x: Value) -> Value:
    if op.choice("approximate", ["none", "tanh"]) == "none":
        return elementwise("gelu", x)
    # (1 + tanh(u)) / 2 is sigmoid(2 * u), which does not cancel.
    return x * elementwise("sigmoid", (x + x * x * x * 0.044715) * math.sqrt(8 / math.pi))


def _shrink(op: Call, x: Value) -> Value:
    real = x if x.dtype in FLOATS else cast(x, FLOAT64)
    above = where(real > op["lambd"], real - op["bias"], 0)
    return cast(where(real < -op["lambd"], real + op["bias"], above), x.dtype)


def _normalised_axes(op: Call, x: Value) -> list[int]:
    axis = axis_of(op["axis"], x.rank)
    return [axis] if op.version >= 13 else list(range(axis, x.rank))


def _softmax(op: Call, x: Value) -> Value:
    axes = _normalised_axes(op, x)
    if x.dtype != FLOAT16 or math.prod(x.shape[axis] for axis in axes) > _LARGEST_FLOAT16:
        return record("softmax", x, axes)
    # ONNX defines it as these steps, and its tests see their rounding in float16. The difference
    # is not rounded, since exp would magnify that error.
    wide = cast(x, FLOAT32)
    terms = cast(elementwise("exp", wide - reduce("max", wide, axes)), FLOAT16)
    return terms / reduce("sum", terms, axes)


@widened
def _log_softmax(op: Call, x: Value) -> Value:
    """Unlike cinn's own, it keeps the relative accuracy of a result near 0."""
    axes = _normalised_axes(op, x)
    shifted = x - reduce("max", x, axes)
    is_largest = shifted.equals(0)
    ties = reduce("sum", cast(is_largest, x.dtype), axes) - 1
    others = reduce("sum", where(is_largest, 0, elementwise("exp", shifted)), axes)
    return shifted - elementwise("log1p", others + ties)


def _hardmax(op: Call, x: Value) -> Value:
    if x.size == 0:
        return x
    axes = _normalised_axes(op, x)
    outer, inner = math.prod(x.shape[: axes[0]]), math.prod(x.shape[axes[-1] + 1 :])
    count = x.size // (outer * inner)
    best = cast(record("argmax", reshape(x, [outer, count, inner]), 1, True), INT64)
    return reshape(
        cast(best.equals(reshape(op.recorder.arange(count), [count, 1])), x.dtype), x.shape
    )


def _dropout(
    op: Call, x: Value, ratio: Value | None = None, training: Value | None = None
) -> list[Value]:
    if training is not None and training.item() and (ratio is None or ratio.item() != 0):
        raise NotImplementedError("dropping at random, as in training, is not supported")
    return [x, op.recorder.fill(x.shape, True, BOOL)]


CONVERTERS: dict[str, Converter] = {
    "Celu": _with_attributes(_celu, "alpha"),
    "Dropout": _dropout,
    "Elu": _with_attributes(elu, "alpha"),
    "Gelu": _gelu,
    "HardSigmoid": _with_attributes(hard_sigmoid, "alpha", "beta"),
    "HardSwish": widened(lambda op, x: x * hard_sigmoid(x, 1 / 6, 0.5)),
    "Hardmax": _hardmax,
    "LeakyRelu": _with_attributes(leaky_relu, "alpha"),
    "LogSoftmax": _log_softmax,
    "Mish": widened(lambda op, x: x * elementwise("tanh", softplus(x))),
    "PRelu": lambda op, x, slope: leaky_relu(x, broadcast_to(slope, x.shape)),
    "Selu": widened(lambda op, x: elu(x, op["alpha"]) * op["gamma"]),
    "Shrink": widened(_shrink),
    "Softmax": _softmax,
    "Softplus": _with_attributes(softplus),
    "Softsign": _with_attributes(softsign),
    "Swish": _with_attributes(_swish, "alpha"),
    "ThresholdedRelu": _with_attributes(thresholded_relu, "alpha"),
}
