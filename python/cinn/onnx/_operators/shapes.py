"""Operators that rearrange, cut, join or pad, and those that make tensors from shapes."""

import math

import numpy as np

from cinn.onnx import _arrays, _dtypes
from cinn.onnx._arrays import axes_of, axis_of, broadcast_to, crop, reshape, transpose, where
from cinn.onnx._casts import cast, clip
from cinn.onnx._dtypes import FLOAT32, FLOAT64, FLOATS, INT64
from cinn.onnx._operators.call import Call, Converter, check_rank
from cinn.onnx._values import Value


def _shape(op: Call, x: Value) -> Value:
    return op.recorder.constant(x.shape[op.get("start") : op.get("end")], INT64)


def _constant_of_shape(op: Call, shape: Value) -> Value:
    element = op.get("value", np.zeros(1, FLOAT32))
    return broadcast_to(reshape(op.recorder.constant(element), []), _extents(shape))


def _extents(shape: Value) -> list[int]:
    if any(extent < 0 for extent in shape.ints()):
        raise ValueError(f"{shape.ints()} must have no negative entry")
    return shape.ints()


def _range(op: Call, start: Value, limit: Value, delta: Value) -> Value:
    first, last, step = start.item(), limit.item(), delta.item()
    if step == 0 or not all(map(math.isfinite, (first, last, step))):
        raise ValueError(f"cannot count from {first} to {last} in steps of {step}")
    is_float = start.dtype in FLOATS
    count = math.ceil((last - first) / step) if is_float else -((first - last) // step)
    positions = cast(op.recorder.arange(max(count, 0)), FLOAT64 if is_float else INT64)
    return cast(positions * step + first, start.dtype)


def _diagonals(op: Call, x: Value) -> Value:
    """The column minus the row, for a matrix like the last two axes."""
    rows, columns = x.shape[-2:]
    return op.recorder.arange(columns) - reshape(op.recorder.arange(rows), [rows, 1])


def _eye_like(op: Call, x: Value) -> Value:
    check_rank("input", x, 2, 2)
    dtype = _dtypes.from_number(op["dtype"]) if op.get("dtype") else x.dtype
    return cast(_diagonals(op, x).equals(op["k"]), dtype)


def _trilu(op: Call, x: Value, k: Value | None = None) -> Value:
    check_rank("input", x, 2)
    diagonal = 0 if k is None else reshape(k, [])
    diagonals = _diagonals(op, x)
    return where(diagonals >= diagonal if op["upper"] else diagonals <= diagonal, x, 0)


def _reshape(op: Call, x: Value, given: Value) -> Value:
    shape = given.ints()
    if not op.get("allowzero"):
        if 0 in shape[x.rank :]:
            raise ValueError(f"{shape} has a 0 where {list(x.shape)} has no extent to copy")
        shape = [extent or x.shape[axis] for axis, extent in enumerate(shape)]
    if x.size == 0 and -1 in shape and 0 in shape:
        raise ValueError(
            f"cannot reshape the empty {list(x.shape)} to {shape}, where -1 could be any extent"
        )
    if shape.count(-1) == 1 and (others := -math.prod(shape)) > 0 and x.size % others == 0:
        shape[shape.index(-1)] = x.size // others
    return reshape(x, shape)


def _flatten(op: Call, x: Value) -> Value:
    axis = x.rank if op["axis"] == x.rank else axis_of(op["axis"], x.rank)
    return reshape(x, [math.prod(x.shape[:axis]), math.prod(x.shape[axis:])])


def _squeeze(op: Call, x: Value, given_axes: Value | None = None) -> Value:
    listed = op.ints("axes", given_axes)
    if listed is None:
        return reshape(x, [extent for extent in x.shape if extent != 1])
    axes = {axis_of(axis, x.rank) for axis in listed}
    if any(x.shape[axis] != 1 for axis in axes):
        raise ValueError(f"the axes {listed} of {list(x.shape)} must have extent 1")
    return reshape(x, [extent for axis, extent in enumerate(x.shape) if axis not in axes])


def _unsqueeze(op: Call, x: Value, given_axes: Value | None = None) -> Value:
    listed = op.ints("axes", given_axes) or []
    shape = list(x.shape)
    for axis in sorted(axes_of(listed, x.rank + len(listed))):
        shape.insert(axis, 1)
    return reshape(x, shape)


def _transpose(op: Call, x: Value) -> Value:
    return transpose(x, op.get("perm", reversed(range(x.rank))))


def _expand(op: Call, x: Value, shape: Value) -> Value:
    return broadcast_to(x, np.broadcast_shapes(x.shape, tuple(_extents(shape))))


def _tile(op: Call, x: Value, repeats: Value) -> Value:
    if repeats.size != x.rank:
        raise ValueError(f"'repeats' must have {x.rank} entries, got {repeats.ints()}")
    for axis, count in enumerate(_extents(repeats)):
        if count != 1:
            copies = broadcast_to(
                _arrays.unsqueeze(x, axis), _arrays.replaced(x.shape, axis, count, x.shape[axis])
            )
            x = reshape(copies, _arrays.replaced(x.shape, axis, count * x.shape[axis]))
    return x


def _slice(
    op: Call,
    x: Value,
    starts: Value,
    ends: Value,
    given_axes: Value | None = None,
    given_steps: Value | None = None,
) -> Value:
    axes = axes_of(range(starts.size) if given_axes is None else given_axes.ints(), x.rank)
    steps = [1] * starts.size if given_steps is None else given_steps.ints()
    if not starts.size == ends.size == len(axes) == len(steps):
        raise ValueError("'starts', 'ends', 'axes' and 'steps' must have one length")
    if 0 in steps:
        raise ValueError(f"'steps' must have no 0, got {steps}")
    for axis, start, end, step in zip(axes, starts.ints(), ends.ints(), steps, strict=True):
        # Unlike Python's, a backward slice that starts before the axis has its first element.
        x = crop(x, axis, *slice(max(start, -x.shape[axis]), end, step).indices(x.shape[axis]))
    return x


def _split(op: Call, x: Value, given_sizes: Value | None = None) -> list[Value]:
    axis, count = axis_of(op["axis"], x.rank), len(op.node.outputs)
    sizes = op.ints("split", given_sizes)
    if not sizes:
        extent = x.shape[axis]
        size = -(-extent // count) if op.version >= 18 else extent // count
        sizes = [min(size, max(extent - part * size, 0)) for part in range(count)]
    if not len(sizes) == op.get("num_outputs", count) == count:
        raise ValueError(f"'split' or 'num_outputs' must agree with the node's {count} outputs")
    return _arrays.split(x, axis, sizes)


def _pad(
    op: Call, x: Value, pads: Value, filler: Value | None = None, given_axes: Value | None = None
) -> Value:
    mode = op.choice("mode", ["constant", "reflect", "edge", "wrap"])
    axes = axes_of(range(x.rank) if given_axes is None else given_axes.ints(), x.rank)
    counts = pads.ints()
    if len(counts) != 2 * len(axes):
        raise ValueError(f"'pads' must have {2 * len(axes)} entries, got {counts}")
    widths = [(0, 0)] * x.rank
    for position, axis in enumerate(axes):
        widths[axis] = counts[position], counts[len(axes) + position]
    if mode == "constant":
        return _arrays.pad(x, widths, 0 if filler is None or filler.size == 0 else filler)

    x = _arrays.pad(x, [(min(before, 0), min(after, 0)) for before, after in widths])
    for axis, (before, after) in enumerate(widths):
        if before > 0 or after > 0:
            sources = _padding_sources(op, mode, x.shape[axis], max(before, 0), max(after, 0))
            x = _arrays.take(x, sources, axis)
    return x


def _padding_sources(op: Call, mode: str, extent: int, before: int, after: int) -> Value:
    if extent == 0:
        raise ValueError(f"mode {mode!r} cannot pad an empty axis")
    positions = op.recorder.arange(before + extent + after) - before
    if mode == "wrap":
        return positions % extent
    if mode == "edge" or extent == 1:
        return clip(positions, 0, extent - 1)
    return extent - 1 - abs(positions % (2 * extent - 2) - (extent - 1))


def _depth_to_space(op: Call, x: Value) -> Value:
    check_rank("input", x, 4, 4)
    (batch, depth, height, width), block = x.shape, op.positive("blocksize")
    channels = depth // block**2
    if op.choice("mode", ["DCR", "CRD"]) == "DCR":
        parts, order = [block, block, channels], [0, 3, 4, 1, 5, 2]
    else:
        parts, order = [channels, block, block], [0, 1, 4, 2, 5, 3]
    blocks = transpose(reshape(x, [batch, *parts, height, width]), order)
    return reshape(blocks, [batch, channels, height * block, width * block])


def _space_to_depth(op: Call, x: Value) -> Value:
    check_rank("input", x, 4, 4)
    (batch, channels, height, width), block = x.shape, op.positive("blocksize")
    rows, columns = height // block, width // block
    is_depth_first = op.choice("mode", ["DCR", "CRD"], default="DCR") == "DCR"
    blocks = reshape(x, [batch, channels, rows, block, columns, block])
    moved = transpose(blocks, [0, 3, 5, 1, 2, 4] if is_depth_first else [0, 1, 3, 5, 2, 4])
    return reshape(moved, [batch, channels * block**2, rows, columns])


CONVERTERS: dict[str, Converter] = {
    "Concat": lambda op, *parts: _arrays.concat(parts, op["axis"]),
    "ConstantOfShape": _constant_of_shape,
    "DepthToSpace": _depth_to_space,
    "Expand": _expand,
    "EyeLike": _eye_like,
    "Flatten": _flatten,
    "Identity": lambda op, x: x,
    "Pad": _pad,
    "Range": _range,
    "Reshape": _reshape,
    "Shape": _shape,
    "Size": lambda op, x: op.recorder.constant(x.size, INT64),
    "Slice": _slice,
    "SpaceToDepth": _space_to_depth,
    "Split": _split,
    "Squeeze": _squeeze,
    "Tile": _tile,
    "Transpose": _transpose,
    "Trilu": _trilu,
    "Unsqueeze": _unsqueeze,
}
