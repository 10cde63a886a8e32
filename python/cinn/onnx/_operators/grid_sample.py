"""GridSample: each result is a weighted sum of the cells around a point that a tensor gives."""

import math

from cinn.onnx._arrays import pick, reduce, reshape, take_along, unsqueeze, where
from cinn.onnx._casts import cast, clip, round_to_even, widened
from cinn.onnx._dtypes import FLOAT64, FLOATS, INT64
from cinn.onnx._operators.call import Call, Converter, check_rank, check_shape
from cinn.onnx._values import Value, elementwise

_CUBIC_SLOPE = -0.75
_MODES = ["nearest", "linear", "bilinear", "cubic", "bicubic"]


def _taps(mode: str, coordinate: Value) -> tuple[Value, Value]:
    """The cells near each coordinate and their weights, along the last axis."""
    if mode == "nearest":
        return round_to_even(coordinate), coordinate.like([1])
    cells = elementwise("floor", coordinate) + coordinate.like(
        [0, 1] if mode.endswith("linear") else [-1, 0, 1, 2]
    )
    distance = abs(cells - coordinate)
    if mode.endswith("linear"):
        return cells, 1 - distance
    near = (distance * (_CUBIC_SLOPE + 2) - (_CUBIC_SLOPE + 3)) * distance * distance + 1
    far = (((distance - 5) * distance + 8) * distance - 4) * _CUBIC_SLOPE
    return cells, where(distance <= 1, near, far)


def _reflected(cells: Value, extent: int, aligns_corners: bool) -> Value:
    """The mirrors are at the outer cells' centres if the corners align, and else at their edges."""
    period = 2 * extent - (2 if aligns_corners else 0)
    phase = cells % period
    return where(phase < extent, phase, (period if aligns_corners else period - 1) - phase)


@widened
def _grid_sample(op: Call, x: Value, grid: Value) -> Value:
    check_rank("X", x, 3)
    check_rank("grid", grid, x.rank, x.rank)
    (batch, channels, *extents), listed = x.shape, grid.shape[1:-1]
    check_shape("grid", grid, [batch, *listed, len(extents)])
    mode = op.choice("mode", _MODES)
    padding = op.choice("padding_mode", ["zeros", "border", "reflection"])
    aligns_corners, points = bool(op["align_corners"]), math.prod(listed)
    real = x if x.dtype in FLOATS else cast(x, FLOAT64)

    # Each has the axes [batch, 1, points] and then one for the taps of each spatial axis.
    flat, weight, is_inside = op.recorder.constant(0), real.like(1), op.recorder.constant(True)
    for axis, extent in enumerate(extents):
        place = pick(grid, x.rank - 1, len(extents) - 1 - axis) + 1
        place = place / 2 * (extent - 1) if aligns_corners else (place * extent - 1) / 2
        if padding != "reflection":  # Further out, nothing changes. Infinities are thus harmless.
            place = clip(place, -3, extent + 2)
        found, weights = _taps(mode, reshape(place, [batch, 1, points] + [1] * (axis + 1)))
        cells = cast(found, INT64)
        if padding == "reflection":
            cells = _reflected(cells, extent, aligns_corners)
        inside = clip(cells, 0, extent - 1)
        flat = unsqueeze(flat, -1) * extent + inside
        weight = unsqueeze(weight, -1) * cast(weights, real.dtype)
        is_inside = unsqueeze(is_inside, -1) & inside.equals(cells)

    images = reshape(real, [batch, channels, math.prod(extents)])
    taken = take_along(images, reshape(flat, [batch, 1, math.prod(flat.shape[2:])]), 2)
    terms = reshape(taken, [batch, channels, *flat.shape[2:]]) * weight
    if padding == "zeros":
        terms = where(is_inside, terms, 0)
    total = reduce("sum", terms, range(3, terms.rank))
    return cast(reshape(total, [batch, channels, *listed]), x.dtype)


CONVERTERS: dict[str, Converter] = {"GridSample": _grid_sample}
