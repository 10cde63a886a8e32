"""Convolutions in any number of dimensions, as cinn's in two."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from cinn.onnx._arrays import along, flip, move_axis, pad, replaced, reshape, take, unsqueeze
from cinn.onnx._operators.call import Call, Converter, check_rank, check_shape
from cinn.onnx._operators.windows import (
    Windows,
    auto_pad,
    halves,
    per_axis,
    place_windows,
    stated_windows,
)
from cinn.onnx._values import Value, record


def convolve(op: Call, x: Value, w: Value, bias: Value | None = None) -> Value:
    check_rank("X", x, 3)
    windows = place_windows(op, x.shape[2:], w.shape[2:])
    return add_bias(_forward(x, w, windows, op["group"]), bias)


def add_bias(y: Value, bias: Value | None) -> Value:
    if bias is None:
        return y
    check_shape("B", bias, [y.shape[1]])
    return y + along(bias, 1, y.rank)


def _forward(x: Value, w: Value, windows: Sequence[Windows], groups: int) -> Value:
    if len(windows) == 1:
        y = _forward(unsqueeze(x, 2), unsqueeze(w, 2), [Windows(1, 1), *windows], groups)
        return reshape(y, replaced(y.shape, 2))
    if len(windows) > 2:
        w = reshape(w, [w.shape[0], w.shape[1] * w.shape[2], *w.shape[3:]])
        return _over_first_axis(x, windows[0], lambda x: _forward(x, w, windows[1:], groups))

    paddings = [axis.before for axis in windows]
    if paddings != [axis.after for axis in windows]:
        x, paddings = pad(x, [(axis.before, axis.after) for axis in windows]), [0, 0]
    strides, dilations = [axis.stride for axis in windows], [axis.dilation for axis in windows]
    return record("conv2d", x, w, strides, paddings, dilations, groups)


def _over_first_axis(x: Value, windows: Windows, convolve_rest: Callable[[Value], Value]) -> Value:
    """Along the first spatial axis, the windows join the batch and their cells the channels."""
    batch, channels, _, *rest = x.shape
    padded = pad(x, [(windows.before, windows.after)] + [(0, 0)] * len(rest))
    cells = move_axis(take(padded, windows.positions(x.recorder) + windows.before, 2), 2, 1)
    y = convolve_rest(reshape(cells, [batch * windows.count, channels * windows.size, *rest]))
    return move_axis(reshape(y, [batch, windows.count, *y.shape[1:]]), 1, 2)


def _conv_transpose(op: Call, x: Value, w: Value, bias: Value | None = None) -> Value:
    check_rank("X", x, 3)
    windows = stated_windows(op, x.shape[2:], w.shape[2:])
    channels, groups = x.shape[1], op.positive("group")
    if w.shape[0] != channels or channels % groups != 0:
        raise ValueError(
            f"'W' of shape {list(w.shape)} does not suit {channels} channels in {groups} groups"
        )
    extras = per_axis(op, "output_padding", len(windows), 0)
    wanted, mode = op.get("output_shape"), auto_pad(op)
    if wanted and len(wanted) not in (len(windows), x.rank):
        raise ValueError(f"'output_shape' must have {len(windows)} entries, got {wanted}")
    if not wanted and mode.startswith("SAME"):
        wanted = [axis.extent * axis.stride for axis in windows]

    widths = []
    for position, (axis, extra) in enumerate(zip(windows, extras, strict=True)):
        before, after = axis.before, axis.after
        if wanted:
            surplus = _full_extent(axis) + extra - wanted[position - len(windows)]
            before, after = halves(surplus, mode) if surplus > 0 else (0, surplus)
        widths.append((-before, extra - after))
    return add_bias(pad(_backward(x, w, windows, groups), widths), bias)


def _full_extent(windows: Windows) -> int:
    return (windows.extent - 1) * windows.stride + windows.span


def _backward(x: Value, w: Value, windows: Sequence[Windows], groups: int) -> Value:
    """The whole transposed convolution, with no padding taken away."""
    if len(windows) == 1:
        y = _backward(unsqueeze(x, 2), unsqueeze(w, 2), [Windows(1, 1), *windows], groups)
        return reshape(y, replaced(y.shape, 2))
    if len(windows) > 2:
        # Along this axis, it is the convolution of spread out inputs with the mirrored kernel.
        first, others = windows[0], [(0, 0)] * (x.rank - 3)
        spread = pad(unsqueeze(x, 3), [(0, first.stride - 1), *others])
        spread = reshape(spread, replaced(x.shape, 2, first.extent * first.stride))
        spread = pad(spread, [(0, 1 - first.stride), *others])
        margin = first.span - 1
        sliding = replace(first, extent=spread.shape[2], stride=1, before=margin, after=margin)
        mirrored = move_axis(flip(w, 2), 2, 1)
        w = reshape(mirrored, [w.shape[0] * first.size, w.shape[1], *w.shape[3:]])
        return _over_first_axis(spread, sliding, lambda x: _backward(x, w, windows[1:], groups))

    return record(
        "conv",
        w,
        x,
        strides=[axis.stride for axis in windows],
        dilations=[axis.dilation for axis in windows],
        groups=groups,
        conv_type="backward_data",
        output_shape=[x.shape[0], w.shape[1] * groups, *map(_full_extent, windows)],
    )


CONVERTERS: dict[str, Converter] = {"Conv": convolve, "ConvTranspose": _conv_transpose}
