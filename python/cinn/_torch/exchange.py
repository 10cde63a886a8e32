"""How PyTorch's strided tensors enter and leave a program, whose own are all contiguous."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from cinn._torch.layout import Layout, contiguous_strides
from cinn._torch.recorder import Recorder
from cinn.frontend import Variable


class Input:
    """The program takes `prepare(tensor)` as `variable`, and its ops read `value`.

    A tensor that is transposed, sliced or expanded is read in place: the program takes the memory
    that it spans, and views that. Only one whose elements partly overlap is copied.
    """

    def __init__(self, recorder: Recorder, layout: Layout) -> None:
        self.prepare: Callable[[torch.Tensor], torch.Tensor] | None = None
        if layout.is_contiguous or not layout.is_nested:
            self.variable = recorder.b.create_input(layout.dtype, layout.shape, "")
            self.value: Variable = self.variable
        else:
            self.variable = recorder.b.create_input(layout.dtype, [layout.span], "")
            self.value = _view_memory(recorder, self.variable, layout)
            self.prepare = partial(_spanned_memory, layout, layout.span)
            if len(layout.shape) == 4 and layout.stored_axes[-1:] == [1]:
                recorder.channels_last_inputs.append(self.value)


def _view_memory(recorder: Recorder, memory: Variable, layout: Layout) -> Variable:
    axes = layout.stored_axes
    x = memory
    for axis in axes:
        rows = [layout.shape[axis], layout.strides[axis]]
        x = recorder.reshape(
            _with_row_length(recorder, x, rows[0] * rows[1]), x.shape()[:-1] + rows
        )
    x = _with_row_length(recorder, x, 1)
    x = recorder.transpose(x, [*map(axes.index, sorted(axes)), len(axes)])
    stored = [n if axis in axes else 1 for axis, n in enumerate(layout.shape)]
    return recorder.broadcast(recorder.reshape(x, stored), layout.shape)


def _with_row_length(recorder: Recorder, x: Variable, length: int) -> Variable:
    """Padding stands for the gap after the last row. It is never read, so it costs nothing."""
    *outer, given = x.shape()
    if length <= given:
        return recorder.narrow(x, len(outer), 0, length)
    return recorder.b.pad(x, [0, 0] * len(outer) + [0, length - given])


def _spanned_memory(layout: Layout, span: int, tensor: torch.Tensor) -> torch.Tensor:
    if tensor.stride() == layout.strides:
        return tensor.as_strided((span,), (1,))
    # An eager op or a saved-tensor hook has chosen other strides than those traced.
    memory = tensor.new_empty(span)
    stored = tensor[tuple(slice(None if stride else 1) for stride in layout.strides)]
    memory.as_strided(stored.shape, layout.strides).copy_(stored)
    return memory


class Output:
    """The program gives `variable`, and `finish` makes of that a tensor with the traced strides."""

    def __init__(self, recorder: Recorder, value: Variable, layout: Layout) -> None:
        if layout.is_dense:
            stored = layout.stored_axes
            others = [axis for axis in range(len(layout.shape)) if axis not in stored]
            value = value if layout.is_contiguous else recorder.transpose(value, others + stored)
        # Two results need memory of their own even if they are one variable, as after a clone.
        self.variable = recorder.b.identity(value)
        is_plain = layout.strides == contiguous_strides(layout.shape) and layout.size > 0
        is_array = layout.device.type == "cpu" and layout.dtype != "bfloat16"
        self.finish: Callable[[Any], torch.Tensor] = (
            torch.from_numpy if is_plain and is_array else partial(_finish, layout, layout.is_dense)
        )


def _finish(layout: Layout, is_dense: bool, result: Any) -> torch.Tensor:
    if isinstance(result, np.ndarray):
        # A GPU's program also gives arrays if it has no inputs. They hold bfloat16 as its bits.
        tensor = torch.from_numpy(result).to(layout.device)
        tensor = tensor.view(torch.bfloat16) if layout.dtype == "bfloat16" else tensor
    else:
        tensor = torch.from_dlpack(result)
    if is_dense:
        # In place, since autograd would restrict what may be done to a view.
        return tensor.as_strided_(layout.shape, layout.strides)
    return tensor.new_empty_strided(layout.shape, layout.strides).copy_(tensor)
