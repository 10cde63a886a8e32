"""Convolutions in one and two dimensions, transposed or not, and their gradients."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cinn._torch.converters.table import Results, Table, aten
from cinn._torch.layout import Shape, Unsupported
from cinn._torch.recorder import Recorder, rank
from cinn.frontend import Variable

TABLE = Table()

# Fewer channels would not fill a vector.
_MIN_CHANNELS_LAST = 8


def _as_images(shape: Sequence[int]) -> list[int]:
    """A sequence is an image of one row."""
    if len(shape) > 4:
        raise Unsupported("three dimensions")
    return [*shape[:2], 1, shape[2]] if len(shape) == 3 else list(shape)


@dataclass
class _Convolution:
    r: Recorder
    strides: Sequence[int]
    paddings: Sequence[int]
    dilations: Sequence[int]
    groups: int

    def record(self, kind: str, first: Variable, second: Variable, shape: Shape) -> Variable:
        """The arguments are those of NetBuilder's `conv`."""

        def pair(entries: Sequence[int], for_rows: int) -> list[int]:
            return [entries[0] if len(shape) == 4 else for_rows, entries[-1]]

        r = self.r
        is_nhwc = self._keeps_channels_last(kind, first, second, shape)
        order = [0, 2, 3, 1] if is_nhwc else [0, 1, 2, 3]
        result = r.b.conv(
            r.transpose(r.reshape(r.widen(first), _as_images(first.shape())), order),
            r.transpose(r.reshape(r.widen(second), _as_images(second.shape())), order),
            pair(self.strides, 1),
            pair(self.paddings, 0),
            pair(self.dilations, 1),
            self.groups,
            kind,
            data_format="NHWC" if is_nhwc else "NCHW",
            output_shape=[] if kind == "forward" else [_as_images(shape)[i] for i in order],
        )
        return r.reshape(r.transpose(result, [*map(order.index, range(4))]), shape)

    def _keeps_channels_last(
        self, kind: str, first: Variable, second: Variable, shape: Shape
    ) -> bool:
        """A depthwise convolution does too little work to repay transposing its images."""
        images = second if kind == "backward_data" else first
        channels = {images.shape()[1], shape[0 if kind == "backward_filter" else 1]}
        is_depthwise = channels == {self.groups} and self.groups >= _MIN_CHANNELS_LAST
        return is_depthwise and any(images is each for each in self.r.channels_last_inputs)


@TABLE.converts(aten.convolution.default)
def convolution(
    r: Recorder,
    out: Results,
    x: Variable,
    w: Variable,
    bias: Variable | None,
    strides: Sequence[int],
    paddings: Sequence[int],
    dilations: Sequence[int],
    is_transposed: bool,
    _output_paddings: Any,
    groups: int,
) -> Variable:
    conv = _Convolution(r, strides, paddings, dilations, groups)
    if is_transposed:
        y = conv.record("backward_data", w, x, out.shape)
    else:
        y = conv.record("forward", x, w, out.shape)
    return y if bias is None else y + r.along(r.widen(bias), 1, rank(y))


@TABLE.converts(aten.convolution_backward.default)
def convolution_backward(
    r: Recorder,
    out: Results,
    dy: Variable,
    x: Variable,
    w: Variable,
    _bias_shape: Any,
    strides: Sequence[int],
    paddings: Sequence[int],
    dilations: Sequence[int],
    is_transposed: bool,
    _output_paddings: Any,
    groups: int,
    _wanted: Any,
) -> list[Variable]:
    conv = _Convolution(r, strides, paddings, dilations, groups)
    x_shape, w_shape = tuple(x.shape()), tuple(w.shape())
    if is_transposed:
        dx = conv.record("forward", dy, w, x_shape)
        dw = conv.record("backward_filter", dy, x, w_shape)
    else:
        dx = conv.record("backward_data", w, dy, x_shape)
        dw = conv.record("backward_filter", x, dy, w_shape)
    return [dx, dw, r.flatten(r.sum(r.widen(dy), [0, *range(2, rank(dy))]))]
