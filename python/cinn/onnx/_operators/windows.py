"""The windows that convolution and pooling slide along each spatial axis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cinn.onnx._arrays import reshape
from cinn.onnx._operators.call import Call
from cinn.onnx._values import Recorder, Value

_LARGEST = 2**31 - 1


@dataclass(frozen=True)
class Windows:
    extent: int
    size: int
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0
    rounds_up: bool = False

    @property
    def span(self) -> int:
        return (self.size - 1) * self.dilation + 1

    @property
    def count(self) -> int:
        room = self.before + self.extent + self.after - self.span
        if not self.rounds_up:
            return room // self.stride + 1
        steps = -(-room // self.stride)
        starts_in_last_padding = steps * self.stride >= self.before + self.extent
        return steps if starts_in_last_padding else steps + 1

    def positions(self, recorder: Recorder) -> Value:
        """[count, size]: where each cell lies, which is outside the axis for padding."""
        starts = recorder.arange(self.count) * self.stride - self.before
        return reshape(starts, [self.count, 1]) + recorder.arange(self.size) * self.dilation


def per_axis(op: Call, name: str, count: int, least: int) -> list[int]:
    """An attribute with `count` entries, which are all `least` by default."""
    entries: list[int] = op.get(name) or [least] * count
    if len(entries) != count or not all(least <= entry <= _LARGEST for entry in entries):
        raise ValueError(
            f"'{name}' must have {count} entries from {least} to {_LARGEST}, got {entries}"
        )
    return entries


def auto_pad(op: Call) -> str:
    return (
        op.choice("auto_pad", ["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", ""], "") or "NOTSET"
    )


def halves(total: int, mode: str) -> tuple[int, int]:
    """The padding before and after. Only "SAME_UPPER" has the odd one after."""
    smaller, larger = total // 2, total - total // 2
    return (smaller, larger) if mode == "SAME_UPPER" else (larger, smaller)


def stated_windows(op: Call, extents: Sequence[int], sizes: Sequence[int]) -> list[Windows]:
    """With the padding of the attribute `pads`."""
    rank = len(extents)
    if len(sizes) != rank or min(sizes) < 1:
        raise ValueError(f"a kernel of shape {list(sizes)} does not suit images of {list(extents)}")
    if list(sizes) != op.get("kernel_shape", list(sizes)):
        raise ValueError(
            f"'kernel_shape' is {op['kernel_shape']}, but the weights' is {list(sizes)}"
        )
    strides, dilations = per_axis(op, "strides", rank, 1), per_axis(op, "dilations", rank, 1)
    pads = per_axis(op, "pads", 2 * rank, 0) if auto_pad(op) == "NOTSET" else [0] * 2 * rank
    rounds_up = bool(op.get("ceil_mode"))
    return [
        Windows(extents[i], sizes[i], strides[i], dilations[i], pads[i], pads[rank + i], rounds_up)
        for i in range(rank)
    ]


def place_windows(op: Call, extents: Sequence[int], sizes: Sequence[int]) -> list[Windows]:
    placed = []
    for windows in stated_windows(op, extents, sizes):
        if (mode := auto_pad(op)).startswith("SAME"):
            last_start = (windows.extent - 1) // windows.stride * windows.stride
            before, after = halves(max(last_start + windows.span - windows.extent, 0), mode)
            windows = replace(windows, before=before, after=after, rounds_up=False)
        if windows.count < 1:
            raise ValueError(
                f"a window that spans {windows.span} does not fit in an extent of "
                f"{windows.extent} padded by {windows.before} and {windows.after}"
            )
        placed.append(windows)
    return placed
