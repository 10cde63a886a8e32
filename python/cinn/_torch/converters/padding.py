"""Padding with a number or with a tensor's own borders, and the gradients of the latter."""

from collections.abc import Sequence
from functools import partial

from cinn._torch.converters.table import Results, Table, aten
from cinn._torch.recorder import Number, Recorder, rank
from cinn.frontend import Variable

TABLE = Table()

_Pairs = Sequence[tuple[int, int]]


def _pairs(x: Variable, widths: Sequence[int]) -> _Pairs:
    """One for each axis. `widths` are pairs from the last axis back, and a negative one crops."""
    given = list(zip(widths[::2], widths[1::2], strict=True))
    return [(0, 0)] * (rank(x) - len(given)) + given[::-1]


def _crop(r: Recorder, out: Results, x: Variable, pairs: _Pairs) -> Variable:
    for axis, (before, _) in enumerate(pairs):
        x = r.narrow(x, axis, max(-before, 0), out.shape[axis])
    return x


def _place(r: Recorder, x: Variable, axis: int, start: int, length: int) -> Variable:
    """Among zeros, which give `axis` that length."""
    widths = [0, 0] * rank(x)
    widths[2 * axis : 2 * axis + 2] = start, length - start - x.shape()[axis]
    return r.b.pad(x, widths) if any(widths) else x


@TABLE.converts(aten.constant_pad_nd.default)
def pad(r: Recorder, out: Results, x: Variable, widths: Sequence[int], value: Number) -> Variable:
    pairs = _pairs(x, widths)
    r.cast(value, out.dtype)  # Refuses a value that the dtype cannot hold.
    return _crop(r, out, r.b.pad(x, [max(n, 0) for pair in pairs for n in pair], value), pairs)


class _Reflection:
    @staticmethod
    def start(length: int, width: int, is_last: bool) -> int:
        """Of the elements that a border shows."""
        return length - 1 - width if is_last else 1

    @staticmethod
    def border(r: Recorder, x: Variable, axis: int, start: int, width: int) -> Variable:
        return r.b.reverse(r.narrow(x, axis, start, width), [axis])

    @staticmethod
    def gradient(r: Recorder, border: Variable, axis: int) -> Variable:
        return r.b.reverse(border, [axis])


class _Replication:
    @staticmethod
    def start(length: int, _width: int, is_last: bool) -> int:
        return length - 1 if is_last else 0

    @staticmethod
    def border(r: Recorder, x: Variable, axis: int, start: int, width: int) -> Variable:
        shape = x.shape()
        shape[axis] = width
        return r.broadcast(r.narrow(x, axis, start, 1), shape)

    @staticmethod
    def gradient(r: Recorder, border: Variable, axis: int) -> Variable:
        return border if border.shape()[axis] == 1 else r.sum(border, [axis])


_Mode = type[_Reflection | _Replication]


def _extend(mode: _Mode, r: Recorder, out: Results, x: Variable, widths: Sequence[int]) -> Variable:
    pairs = _pairs(x, widths)
    for axis, (before, after) in enumerate(pairs):
        length, parts = x.shape()[axis], [x]
        if before > 0:
            parts.insert(0, mode.border(r, x, axis, mode.start(length, before, False), before))
        if after > 0:
            parts.append(mode.border(r, x, axis, mode.start(length, after, True), after))
        x = r.b.concat(parts, axis) if len(parts) > 1 else x
    return _crop(r, out, x, pairs)


def _fold_back(
    mode: _Mode, r: Recorder, out: Results, dy: Variable, _x: Variable, widths: Sequence[int]
) -> Variable:
    """Adds each border's gradient to that of the elements which it shows."""
    dy = r.widen(dy)
    for axis, (before, after) in enumerate(_pairs(dy, widths)):
        length, first, last = out.shape[axis], max(before, 0), max(after, 0)
        whole = _place(r, dy, axis, max(-before, 0), first + length + last)
        dy = r.narrow(whole, axis, first, length)
        for offset, width, is_last in ((0, first, False), (first + length, last, True)):
            if width > 0:
                part = mode.gradient(r, r.narrow(whole, axis, offset, width), axis)
                dy = dy + _place(r, part, axis, mode.start(length, width, is_last), length)
    return dy


for _name, _mode in (("reflection", _Reflection), ("replication", _Replication)):
    for _op in (f"{_name}_pad1d", f"{_name}_pad2d", f"{_name}_pad3d"):
        TABLE[getattr(aten, _op).default] = partial(_extend, _mode)
        TABLE[getattr(aten, f"{_op}_backward").default] = partial(_fold_back, _mode)
