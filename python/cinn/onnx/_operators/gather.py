"""Operators that read at positions given by a tensor."""

from cinn.onnx._arrays import (
    along,
    axis_of,
    broadcast_to,
    checked_positions,
    concat,
    crop,
    pick,
    take,
    take_along,
    unsqueeze,
    where,
)
from cinn.onnx._casts import cast
from cinn.onnx._dtypes import INT64
from cinn.onnx._operators.call import Call, Converter, check_rank, check_shape
from cinn.onnx._values import Value, record


def check_element_indices(x: Value, indices: Value, axis: int) -> None:
    check_rank("indices", indices, x.rank, x.rank)
    if any(indices.shape[i] > x.shape[i] for i in range(x.rank) if i != axis):
        raise ValueError(
            f"'indices' has shape {list(indices.shape)}, which exceeds {list(x.shape)} along "
            f"another axis than {axis}"
        )


def _gather_elements(op: Call, x: Value, indices: Value) -> Value:
    axis = axis_of(op["axis"], x.rank)
    check_element_indices(x, indices, axis)
    for other in range(x.rank):
        if other != axis:
            x = crop(x, other, 0, indices.shape[other])
    return take_along(x, indices, axis)


def _gather_nd(op: Call, x: Value, given: Value) -> Value:
    shared = op.get("batch_dims", 0)
    if not 0 <= shared < min(x.rank, given.rank) or given.shape[-1] > x.rank - shared:
        raise ValueError(
            f"'indices' of shape {list(given.shape)} cannot index {list(x.shape)} with "
            f"'batch_dims' {shared}"
        )
    listed = given.shape[:-1]
    batch = [along(op.recorder.arange(x.shape[axis]), axis, given.rank) for axis in range(shared)]
    columns = [broadcast_to(positions, [*listed, 1]) for positions in batch]
    return record("gather_nd", x, concat([*columns, cast(given, INT64)], -1)).view(x.dtype)


def _one_hot(op: Call, indices: Value, given_depth: Value, values: Value) -> Value:
    depth, axis = int(given_depth.item()), axis_of(op["axis"], indices.rank + 1)
    if depth < 0:
        raise ValueError(f"'depth' must not be negative, got {depth}")
    check_shape("values", values, [2])
    positions = unsqueeze(cast(indices, INT64), axis)
    positions = where(positions < 0, positions + depth, positions)
    is_on = positions.equals(along(op.recorder.arange(depth), axis, positions.rank))
    return where(is_on, pick(values, 0, 1), pick(values, 0, 0))


def _reverse_sequence(op: Call, x: Value, lengths: Value) -> Value:
    check_rank("input", x, 2)
    batch_axis, time_axis = op["batch_axis"], op["time_axis"]
    if {batch_axis, time_axis} != {0, 1}:
        raise ValueError("one of 'batch_axis' and 'time_axis' must be 0, and the other 1")
    check_shape("sequence_lens", lengths, [x.shape[batch_axis]])
    length = along(checked_lengths(lengths, x.shape[time_axis]), batch_axis, x.rank)
    time = along(op.recorder.arange(x.shape[time_axis]), time_axis, x.rank)
    return take_along(x, where(time < length, length - 1 - time, time), time_axis)


def checked_lengths(lengths: Value, most: int) -> Value:
    """As int64. One that is negative or above `most` raises IndexError."""
    lengths = cast(lengths, INT64)
    return checked_positions(where(lengths < 0, lengths - (most + 1), lengths), most + 1)


CONVERTERS: dict[str, Converter] = {
    "Gather": lambda op, x, indices: take(x, indices, axis_of(op["axis"], x.rank)),
    "GatherElements": _gather_elements,
    "GatherND": _gather_nd,
    "OneHot": _one_hot,
    "ReverseSequence": _reverse_sequence,
}
