"""Pooling. What `pool2d` cannot do is pooled along one axis after another."""

from collections.abc import Sequence

from cinn.onnx._arrays import (
    along,
    crop,
    reduce,
    replaced,
    reshape,
    take,
    take_along,
    transpose,
    unsqueeze,
    where,
)
from cinn.onnx._casts import cast, clip, widened
from cinn.onnx._dtypes import FLOATS, extremes
from cinn.onnx._operators.call import Call, Converter, check_rank
from cinn.onnx._operators.windows import Windows, place_windows
from cinn.onnx._values import Value, elementwise, record


def _windows(op: Call, x: Value) -> list[Windows]:
    check_rank("X", x, 3)
    return place_windows(op, x.shape[2:], op["kernel_shape"])


def _suits_pool2d(x: Value, windows: Sequence[Windows]) -> bool:
    return x.dtype in FLOATS and len(windows) <= 2 and all(w.dilation == 1 for w in windows)


def _pool2d(x: Value, kind: str, windows: Sequence[Windows], exclusive: bool = True) -> Value:
    if len(windows) == 1:
        y = _pool2d(unsqueeze(x, 2), kind, [Windows(1, 1), *windows], exclusive)
        return reshape(y, replaced(y.shape, 2))
    rows, columns = windows
    y = record(
        "pool2d",
        x,
        kind,
        kernel_size=[rows.size, columns.size],
        stride=[rows.stride, columns.stride],
        padding=[rows.before, columns.before, rows.after, columns.after],
        ceil_mode=columns.rounds_up,
        exclusive=exclusive,
    )
    # ONNX has no window that starts in the padding at the end.
    return crop(crop(y, 2, 0, rows.count), 3, 0, columns.count)


def _is_within(positions: Value, start: int, stop: int) -> Value:
    return (positions >= start) & (positions < stop)


def _as_cells(table: Value, axis: int, rank: int) -> Value:
    """A table of windows and cells, to be broadcast over what `take` gives along `axis`."""
    return reshape(table, replaced((1,) * rank, axis, *table.shape))


def _window_sums(x: Value, windows: Sequence[Windows]) -> Value:
    for axis, sliding in enumerate(windows, start=2):
        positions = sliding.positions(x.recorder)
        cells = take(x, clip(positions, 0, sliding.extent - 1), axis)
        is_real = _as_cells(_is_within(positions, 0, sliding.extent), axis, x.rank)
        x = reduce("sum", where(is_real, cells, 0), [axis + 1], keep=False)
    return x


@widened
def _average_pool(op: Call, x: Value) -> Value:
    windows, counts_padding = _windows(op, x), op["count_include_pad"]
    if _suits_pool2d(x, windows):
        return _pool2d(x, "avg", windows, exclusive=not counts_padding)
    divisor = x.like(1)
    for axis, sliding in enumerate(windows, start=2):
        before, after = (sliding.before, sliding.after) if counts_padding else (0, 0)
        is_counted = _is_within(sliding.positions(x.recorder), -before, sliding.extent + after)
        divisor *= along(reduce("sum", cast(is_counted, x.dtype), [1]), axis, x.rank)
    return _window_sums(x, windows) / divisor


def _max_pool(op: Call, x: Value) -> list[Value]:
    windows = _windows(op, x)
    if _suits_pool2d(x, windows) and not op.wants(1):
        return [_pool2d(x, "max", windows)]

    order = [0, 1, *range(x.rank - 1, 1, -1)] if op["storage_order"] else list(range(x.rank))
    indices = transpose(reshape(op.recorder.arange(x.size), [x.shape[i] for i in order]), order)
    # From the last axis to the first, so that a tie goes to the first cell in row-major order.
    for axis, sliding in reversed(list(enumerate(windows, start=2))):
        positions = sliding.positions(op.recorder)
        is_real = _is_within(positions, 0, sliding.extent)
        # Padding reads the window's first real cell, which changes neither result.
        first = reduce("min", where(is_real, positions, sliding.extent - 1), [1])
        sources = where(is_real, positions, first)
        has_cells = _as_cells(reduce("max", is_real, [1]), axis, x.rank)
        cells = where(has_cells, take(x, sources, axis), extremes(x.dtype)[0])
        x = reduce("max", cells, [axis + 1], keep=False)
        best = record("argmax", cells, axis + 1, True)
        indices = reshape(take_along(take(indices, sources, axis), best, axis + 1), x.shape)
    return [x, indices]


def _power(x: Value, exponent: float) -> Value:
    if exponent in (1, 2):
        return x if exponent == 1 else x * x
    return elementwise("sqrt", x) if exponent == 0.5 else elementwise("pow", x, exponent)


@widened
def _lp_pool(op: Call, x: Value) -> Value:
    p = op.positive("p")
    return _power(_window_sums(_power(abs(x), p), _windows(op, x)), 1 / p)


def _over_images(kind: str, x: Value) -> Value:
    check_rank("X", x, 2)
    return reduce(kind, x, range(2, x.rank))


@widened
def _global_lp_pool(op: Call, x: Value) -> Value:
    p = op.positive("p")
    return _power(_over_images("sum", _power(abs(x), p)), 1 / p)


CONVERTERS: dict[str, Converter] = {
    "AveragePool": _average_pool,
    "GlobalAveragePool": lambda op, x: _over_images("mean", x),
    "GlobalLpPool": _global_lp_pool,
    "GlobalMaxPool": lambda op, x: _over_images("max", x),
    "LpPool": _lp_pool,
    "MaxPool": _max_pool,
}
