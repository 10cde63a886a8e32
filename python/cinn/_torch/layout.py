"""What PyTorch's tracing knows of a tensor, once every size is a number."""

import math
from dataclasses import dataclass

import torch

DTYPE_NAMES = {
    getattr(torch, name): name
    for name in (
        *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
        *("float16", "bfloat16", "float32", "float64"),
    )
}

Shape = tuple[int, ...]


class Unsupported(Exception):
    """cinn cannot run an op with these arguments. The message says why, in a few words."""


@dataclass(frozen=True)
class Layout:
    dtype: str
    shape: Shape
    strides: Shape
    device: torch.device

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def span(self) -> int:
        """How many elements lie from the first to the last, for a tensor that has some."""
        return 1 + sum((n - 1) * step for n, step in zip(self.shape, self.strides, strict=True))

    @property
    def stored_axes(self) -> list[int]:
        """The axes along which the address changes, from the largest stride to the smallest."""
        axes = [axis for axis, n in enumerate(self.shape) if n > 1 and self.strides[axis] > 0]
        return sorted(axes, key=lambda axis: -self.strides[axis])

    @property
    def is_nested(self) -> bool:
        """Whether each stride is beyond all that the smaller ones reach, so nothing overlaps."""
        reach = 0
        for axis in reversed(self.stored_axes):
            if self.strides[axis] <= reach:
                return False
            reach += (self.shape[axis] - 1) * self.strides[axis]
        return True

    @property
    def is_dense(self) -> bool:
        """Whether it is contiguous in some order of its axes."""
        stored = math.prod(self.shape[axis] for axis in self.stored_axes)
        return self.size == 0 or (self.is_nested and self.size == stored == self.span)

    @property
    def is_contiguous(self) -> bool:
        return self.is_dense and self.stored_axes == sorted(self.stored_axes)


def contiguous_strides(shape: Shape) -> Shape:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
