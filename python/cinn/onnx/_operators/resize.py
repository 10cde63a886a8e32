"""Resize. Along each axis, a result is a weighted sum of cells, by tables that NumPy makes."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cinn.onnx._arrays import along, axes_of, reduce, replaced, reshape, take, where
from cinn.onnx._casts import cast, clip, round_to_even, widened
from cinn.onnx._dtypes import FLOAT32, FLOAT64, FLOATS, INT64, INTEGERS, Array, DType, extremes
from cinn.onnx._operators.call import Call, Converter
from cinn.onnx._values import Value

_CROPS = "tf_crop_and_resize"
_TRANSFORMS = [
    *("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "tf_half_pixel_for_nn"),
    *("align_corners", "asymmetric", _CROPS),
]
_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda x: np.ceil(x - 0.5),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}
_MAX_EXTENT = 2**28


@dataclass(frozen=True)
class _Axis:
    extent: int
    count: int
    scaled: float  # The extent times the scale, before it is rounded to `count`.
    roi: tuple[float, float]

    def coordinates(self, transform: str, dtype: DType) -> Array:
        """Where each result lies among the cells."""
        i, last = np.arange(self.count, dtype=dtype), self.extent - 1
        scale, (start, end) = dtype.type(self.scaled / self.extent), np.array(self.roi, dtype)
        if transform in ("align_corners", _CROPS):
            if self.count == 1:
                return np.full(1, (start + end) / 2 * last if transform == _CROPS else 0, dtype)
            return np.asarray(start * last + i * (end - start) * last / (self.count - 1))
        if transform == "asymmetric" or (transform == "pytorch_half_pixel" and self.count == 1):
            return np.asarray(i / scale)
        centres: Array = (i + 0.5) / scale
        if transform == "half_pixel_symmetric":
            centres += self.extent / 2 * (1 - self.count / self.scaled)
        return centres if transform == "tf_half_pixel_for_nn" else centres - 0.5


def _sizes(
    op: Call, extents: list[int], scales: Value | None, sizes: Value | None
) -> tuple[list[int], list[float]]:
    """Each axis's `count` and `scaled`."""
    given = [value for value in (scales, sizes) if value is not None and value.size > 0]
    if len(given) != 1 or given[0].size != len(extents):
        raise ValueError(f"exactly one of 'scales' and 'sizes' must have {len(extents)} entries")
    numbers = given[0].known().ravel().tolist()
    if not all(0 <= number < math.inf for number in numbers):
        raise ValueError(f"'scales' or 'sizes' must be finite and not negative, got {numbers}")
    if given[0] is scales:
        scaled = [extent * scale for extent, scale in zip(extents, numbers, strict=True)]
        return [int(np.float32(min(size, 2**62))) for size in scaled], scaled
    policy = op.choice(
        "keep_aspect_ratio_policy", ["stretch", "not_larger", "not_smaller"], "stretch"
    )
    if policy == "stretch":
        return numbers, numbers
    ratios = [size / max(extent, 1) for extent, size in zip(extents, numbers, strict=True)]
    scale = min(ratios) if policy == "not_larger" else max(ratios)
    return [int(extent * scale + 0.5) for extent in extents], [extent * scale for extent in extents]


def _weights(op: Call, distance: Array) -> Array:
    if op["mode"] == "linear":
        return np.where(distance < 1, 1 - distance, 0)
    a = op["cubic_coeff_a"]
    near = ((a + 2) * distance - (a + 3)) * distance**2 + 1
    far = a * (((distance - 5) * distance + 8) * distance - 4)
    return np.where(distance <= 1, near, np.where(distance < 2, far, 0))


def _interpolate(op: Call, x: Value, position: int, axis: _Axis, coordinates: Array) -> Value:
    # Antialiasing stretches the filter by as much as the axis shrinks.
    stretch = max(axis.extent / axis.scaled, 1) if op.get("antialias") else 1
    radius = math.ceil((1 if op["mode"] == "linear" else 2) * stretch)
    cells = np.floor(coordinates)[:, None] + np.arange(1 - radius, radius + 1)
    weights = _weights(op, np.abs(cells - coordinates[:, None]) / stretch)
    if op["exclude_outside"]:
        weights *= (cells >= 0) & (cells < axis.extent)
    weights /= weights.sum(axis=1, keepdims=True)

    terms = take(x, np.clip(cells, 0, axis.extent - 1), position)
    factors = reshape(x.like(weights), replaced((1,) * x.rank, position, *weights.shape))
    return reduce("sum", terms * factors, [position + 1], keep=False)


@widened
def _resize(
    op: Call,
    x: Value,
    roi: Value | None = None,
    scales: Value | None = None,
    sizes: Value | None = None,
) -> Value:
    is_nearest = op.choice("mode", ["nearest", "linear", "cubic"]) == "nearest"
    transform = op.choice("coordinate_transformation_mode", _TRANSFORMS)
    positions = axes_of(op.get("axes") or range(x.rank), x.rank)
    counts, scaled = _sizes(op, [x.shape[position] for position in positions], scales, sizes)
    bounds = [0.0] * len(positions) + [1.0] * len(positions)
    if transform == _CROPS and roi is not None and roi.size > 0:
        bounds = roi.known().ravel().tolist()
        if len(bounds) != 2 * len(positions) or not all(map(math.isfinite, bounds)):
            raise ValueError(f"'roi' must have {2 * len(positions)} finite entries, got {bounds}")

    y = x
    if not is_nearest and x.dtype not in FLOATS:
        y = cast(x, FLOAT32 if x.dtype.itemsize == 1 else FLOAT64)
    is_outside = op.recorder.constant(False)
    for i, position in enumerate(positions):
        axis = _Axis(x.shape[position], counts[i], scaled[i], (bounds[i], bounds[len(counts) + i]))
        if axis.extent == axis.count == axis.scaled and axis.roi == (0, 1):
            continue
        if axis.count > (_MAX_EXTENT if axis.extent else 0):
            raise ValueError(f"cannot resize an axis from {axis.extent} to {axis.count}")
        if axis.count == 0:
            y = take(y, [], position)
            continue
        # Choices between cells are made in float32, so that ties fall as in onnxruntime.
        rounded = axis.coordinates(transform, FLOAT32)
        if transform == _CROPS:
            outside = op.recorder.constant((rounded < 0) | (rounded > axis.extent - 1))
            is_outside |= along(outside, position, x.rank)
        if is_nearest:
            cells = _ROUNDINGS[op.choice("nearest_mode", _ROUNDINGS)](rounded)
            y = take(y, np.clip(cells, 0, axis.extent - 1).astype(INT64), position)
        else:
            y = _interpolate(op, y, position, axis, axis.coordinates(transform, FLOAT64))

    if y.dtype != x.dtype and x.dtype in INTEGERS:
        y = clip(round_to_even(y), *extremes(x.dtype))
    y = cast(y, x.dtype)
    if transform != _CROPS:
        return y
    return where(is_outside, cast(op.recorder.constant(op["extrapolation_value"]), x.dtype), y)


CONVERTERS: dict[str, Converter] = {"Resize": _resize}
