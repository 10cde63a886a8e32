"""Normalisation layers."""

import math

from cinn.onnx import _dtypes
from cinn.onnx._arrays import (
    along,
    axis_of,
    broadcast_to,
    reduce,
    reshape,
    where,
)
from cinn.onnx._casts import cast, widened
from cinn.onnx._dtypes import FLOAT32, FLOAT64, HALVES
from cinn.onnx._operators.call import Call, Converter, check_rank, check_shape
from cinn.onnx._values import Value, elementwise, record, record_all


def _wide(x: Value) -> Value:
    return cast(x, FLOAT32) if x.dtype in HALVES else x


def _batch_norm(op: Call, x: Value, *given: Value) -> list[Value]:
    check_rank("X", x, 1)
    is_training = bool(op.get("training_mode"))
    channels = x.shape[1] if x.rank > 1 else 1
    images = x if x.rank == 4 else reshape(x, [x.shape[0], channels, 1, math.prod(x.shape[2:])])
    dtype = FLOAT64 if x.dtype == FLOAT64 else FLOAT32
    parameters = [cast(parameter, dtype) for parameter in given]
    y, *statistics = record_all(
        "batchnorm", images, *parameters, op["epsilon"], op["momentum"], is_test=not is_training
    )
    return [reshape(y, x.shape), *(cast(running, given[-1].dtype) for running in statistics[2:])]


def _is_per_row(x: Value, axis: int, parameter: Value | None) -> bool:
    """Whether cinn's own op can take it."""
    return parameter is None or (parameter.shape, parameter.dtype) == (x.shape[axis:], x.dtype)


def _layer_norm(op: Call, x: Value, scale: Value, bias: Value | None = None) -> list[Value]:
    axis, epsilon = axis_of(op["axis"], x.rank), op["epsilon"]
    if _is_per_row(x, axis, scale) and _is_per_row(x, axis, bias):
        y = record("layer_norm", x, scale, bias, epsilon, axis)
    else:
        y = record("layer_norm", x, None, None, epsilon, axis) * broadcast_to(scale, x.shape)
        y = y if bias is None else y + broadcast_to(bias, x.shape)
    if not any(op.node.outputs[1:]):
        return [y]
    axes = range(axis, x.rank)
    mean = reduce("mean", _wide(x), axes)
    centred = _wide(x) - mean
    inverse = elementwise("rsqrt", reduce("mean", centred * centred, axes) + epsilon)
    stash = _dtypes.from_number(op["stash_type"])
    return [y, cast(mean, stash), cast(inverse, stash)]


def _rms_norm(op: Call, x: Value, scale: Value) -> Value:
    axis = axis_of(op["axis"], x.rank)
    if _is_per_row(x, axis, scale):
        return record("rms_norm", x, scale, op["epsilon"], axis)
    y = record("rms_norm", _wide(x), None, op["epsilon"], axis)
    return cast(y, scale.dtype) * broadcast_to(scale, x.shape)


def _normalise_groups(op: Call, x: Value, groups: int, scale: Value, bias: Value) -> Value:
    batch, channels, *image = x.shape
    check_shape("scale", scale, [channels])
    check_shape("bias", bias, [channels])
    if x.size == 0:
        return x
    if channels % groups != 0:
        raise ValueError(f"'num_groups' must divide the {channels} channels, got {groups}")
    grouped = reshape(x, [batch, groups, channels // groups, *image])
    y = reshape(record("layer_norm", grouped, None, None, op["epsilon"], 2), x.shape)
    return y * along(scale, 1, x.rank) + along(bias, 1, x.rank)


@widened
def _group_norm(op: Call, x: Value, scale: Value, bias: Value) -> Value:
    check_rank("X", x, 2)
    return _normalise_groups(op, x, op.positive("num_groups"), scale, bias)


@widened
def _instance_norm(op: Call, x: Value, scale: Value, bias: Value) -> Value:
    check_rank("input", x, 2)
    return _normalise_groups(op, x, x.shape[1], scale, bias)


@widened
def _mean_variance_norm(op: Call, x: Value) -> Value:
    axes = op["axes"] or range(x.rank)
    centred = x - reduce("mean", x, axes)
    deviation = elementwise("sqrt", reduce("mean", centred * centred, axes))
    return centred / (deviation + float(op.get("epsilon", 1e-9)))


@widened
def _lp_norm(op: Call, x: Value) -> Value:
    if op["p"] not in (1, 2):
        raise ValueError(f"'p' must be 1 or 2, got {op['p']}")
    axes = [op["axis"]]
    # Dividing by the largest keeps the sum from overflowing or vanishing.
    largest = reduce("max", abs(x), axes)
    x /= where((largest > 0) & (largest < math.inf), largest, 1)
    if op["p"] == 1:
        norm = reduce("sum", abs(x), axes)
    else:
        norm = elementwise("sqrt", reduce("sum", x * x, axes))
    return x / where(norm.equals(0), 1, norm)


@widened
def _local_response_norm(op: Call, x: Value) -> Value:
    check_rank("X", x, 2)
    size, (batch, channels) = op.positive("size"), x.shape[:2]
    squares = reshape(x * x, [batch, 1, channels, math.prod(x.shape[2:])])
    padding = [(size - 1) // 2, 0, size // 2, 0]
    means = record("pool2d", squares, "avg", [size, 1], padding=padding, exclusive=False)
    return x / elementwise("pow", reshape(means, x.shape) * op["alpha"] + op["bias"], op["beta"])


CONVERTERS: dict[str, Converter] = {
    "BatchNormalization": _batch_norm,
    "GroupNormalization": _group_norm,
    "InstanceNormalization": _instance_norm,
    "LRN": _local_response_norm,
    "LayerNormalization": _layer_norm,
    "LpNormalization": _lp_norm,
    "MeanVarianceNormalization": _mean_variance_norm,
    "RMSNormalization": _rms_norm,
}
