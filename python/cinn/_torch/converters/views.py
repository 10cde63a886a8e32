"""Ops whose results share their operand's memory in PyTorch. None of them may refuse."""

import itertools
from collections.abc import Sequence
from typing import Any

from cinn._torch.converters.table import Results, Table, aten
from cinn._torch.recorder import Recorder, rank
from cinn.frontend import Variable

TABLE = Table()


@TABLE.converts(
    *(aten.view.default, aten._unsafe_view.default, aten.alias.default, aten.detach.default),
    *(aten.squeeze.default, aten.squeeze.dim, aten.squeeze.dims, aten.unsqueeze.default),
)
def reshape(r: Recorder, out: Results, x: Variable, *_: Any) -> Variable:
    return r.reshape(x, out.shape)


@TABLE.converts(aten.expand.default)
def expand(r: Recorder, out: Results, x: Variable, *_: Any) -> Variable:
    return r.broadcast(x, out.shape)


@TABLE.converts(aten.permute.default)
def permute(r: Recorder, out: Results, x: Variable, order: Sequence[int]) -> Variable:
    return r.transpose(x, [axis % rank(x) for axis in order])


@TABLE.converts(aten.t.default, aten.transpose.int)
def transpose(r: Recorder, out: Results, x: Variable, first: int = 0, second: int = -1) -> Variable:
    order = list(range(rank(x)))
    if order:
        order[first], order[second] = order[second], order[first]
    return r.transpose(x, order)


def slice_bounds(
    x: Variable, axis: int, start: int | None, end: int | None, step: int
) -> dict[str, Any]:
    """The arguments for NetBuilder's `slice`, with no number beyond the extent."""
    picked = range(x.shape()[axis])[start:end:step]
    return {
        "axes": [axis % rank(x)],
        "starts": [picked[0]],
        "ends": [picked[-1] + 1],
        "strides": [step if len(picked) > 1 else 1],
    }


@TABLE.converts(aten.slice.Tensor)
def slice_(r: Recorder, out: Results, x: Variable, *bounds: Any) -> Variable:
    return x if tuple(x.shape()) == out.shape else r.b.slice(x, **slice_bounds(x, *bounds))


@TABLE.converts(aten.select.int)
def select(r: Recorder, out: Results, x: Variable, axis: int, index: int) -> Variable:
    return r.reshape(r.narrow(x, axis % rank(x), index % x.shape()[axis], 1), out.shape)


@TABLE.converts(aten.split.Tensor, aten.split_with_sizes.default)
def split(r: Recorder, out: Results, x: Variable, _sizes: Any, axis: int) -> list[Variable]:
    lengths = [out[part].shape[axis] for part in range(len(out.layouts))]
    starts = itertools.accumulate(lengths, initial=0)
    return [r.narrow(x, axis % rank(x), *part) for part in zip(starts, lengths, strict=False)]


@TABLE.converts(aten.unbind.int)
def unbind(r: Recorder, out: Results, x: Variable, axis: int) -> list[Variable]:
    return [select(r, out, x, axis, index) for index in range(x.shape()[axis])]
