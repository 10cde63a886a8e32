"""Fourier transforms, as float64 matrix products of bounded size."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cinn.onnx._arrays import (
    axis_of,
    concat,
    crop,
    move_axis,
    pad,
    pick,
    reshape,
    stack,
    take,
)
from cinn.onnx._casts import cast
from cinn.onnx._dtypes import FLOAT64, Array
from cinn.onnx._operators.call import Call, Converter, check_rank, check_shape
from cinn.onnx._operators.products import matmul
from cinn.onnx._operators.windows import Windows
from cinn.onnx._values import Value

# A longer transform is made of ones of at most this length.
_MAX_RADIX = 64
_MAX_LENGTH = 2**28


class _Signal(NamedTuple):
    """Complex numbers. Time is the last axis."""

    real: Value
    imaginary: Value

    @property
    def length(self) -> int:
        return self.real.shape[-1]

    def each(self, function: Callable[..., Value], *arguments: Any) -> _Signal:
        return _Signal(*(function(part, *arguments) for part in self))

    def times(
        self, factor: Array, multiply: Callable[[Value, Value], Value] = Value.__mul__
    ) -> _Signal:
        (a, b), c, d = self, self.real.like(factor.real), self.real.like(factor.imag)
        return _Signal(multiply(a, c) - multiply(b, d), multiply(a, d) + multiply(b, c))

    def conjugate(self) -> _Signal:
        return _Signal(self.real, -self.imaginary)

    def resized(self, length: int) -> _Signal:
        return self.each(pad, [(0, length - self.length)])


def _roots(exponents: Array, order: int) -> Array:
    return np.asarray(np.exp(-2j * np.pi * (exponents % order) / order))


def _transform(x: _Signal) -> _Signal:
    length, batch = x.length, x.real.shape[:-1]
    if length <= _MAX_RADIX:
        return x.times(_roots(np.outer(range(length), range(length)), length), matmul)
    radix = max(factor for factor in range(1, _MAX_RADIX + 1) if length % factor == 0)
    if radix == 1:
        return _transform_by_convolution(x)
    # Cooley and Tukey: transforms down the columns of a matrix, and then along its rows.
    rest = length // radix
    columns = _transform(x.each(reshape, [*batch, radix, rest]).each(move_axis, -1, -2))
    turned = columns.times(_roots(np.outer(range(rest), range(radix)), length))
    rows = _transform(turned.each(move_axis, -1, -2))
    return rows.each(move_axis, -1, -2).each(reshape, [*batch, length])


def _inverse_transform(x: _Signal) -> _Signal:
    return _transform(x.conjugate()).conjugate().each(Value.__truediv__, x.length)


def _transform_by_convolution(x: _Signal) -> _Signal:
    """Bluestein's, for a length with no small factor."""
    length, padded = x.length, 1 << (2 * x.length - 1).bit_length()
    chirp = _roots(np.arange(length) ** 2, 2 * length)
    kernel = np.concatenate([chirp, np.zeros(padded - 2 * length + 1), chirp[:0:-1]]).conj()
    spectrum = _transform(x.times(chirp).resized(padded)).times(np.fft.fft(kernel))
    return _inverse_transform(spectrum).resized(length).times(chirp)


def _read_signal(x: Value, axis: int) -> _Signal:
    if x.shape[-1] not in (1, 2):
        raise ValueError(f"the last extent must be 1 or 2, got shape {list(x.shape)}")
    parts = move_axis(pad(cast(x, FLOAT64), [(0, 2 - x.shape[-1])]), axis, -2)
    return _Signal(pick(parts, x.rank - 1, 0), pick(parts, x.rank - 1, 1))


def _checked_length(length: int) -> int:
    if not 1 <= length <= _MAX_LENGTH:
        raise ValueError(f"a transform's length must be from 1 to {_MAX_LENGTH}, got {length}")
    return length


def _spectrum(op: Call, x: _Signal) -> Value:
    y = _transform(x)
    return stack(y.resized(x.length // 2 + 1) if op["onesided"] else y, -1)


def _dft(
    op: Call, x: Value, given_length: Value | None = None, given_axis: Value | None = None
) -> Value:
    axis = axis_of(op.get("axis", -2) if given_axis is None else given_axis.item(), x.rank)
    if axis == x.rank - 1:
        raise ValueError("the last axis holds the real and imaginary parts, and not a signal")
    signal, is_inverse = _read_signal(x, axis), op["inverse"]  # An inverse is always onesided.
    whole = 2 * (signal.length - 1) if is_inverse else signal.length
    length = _checked_length(whole if given_length is None else given_length.item())
    if is_inverse:
        half, last = signal.resized(length // 2 + 1), x.rank - 2
        mirrored = half.each(crop, last, (length - 1) // 2, 0, -1).conjugate()
        signal = _Signal(*(concat(pair, last) for pair in zip(half, mirrored, strict=True)))
        y = stack([_inverse_transform(signal).real], -1)
    else:
        y = _spectrum(op, signal.resized(length))
    return cast(move_axis(y, -2, axis), x.dtype)


def _stft(
    op: Call, x: Value, step: Value, window: Value | None = None, given_length: Value | None = None
) -> Value:
    check_rank("signal", x, 3, 3)
    length = x.shape[1] if window is None else window.size
    length = _checked_length(length if given_length is None else given_length.item())
    if step.item() < 1 or length > x.shape[1]:
        raise ValueError(f"cannot cut {x.shape[1]} samples into {length} for every {step.item()}")
    positions = Windows(x.shape[1], length, step.item()).positions(op.recorder)
    frames = _read_signal(x, 1).each(take, positions, 1)
    if window is not None:
        check_shape("window", window, [length])
        frames = frames.each(Value.__mul__, cast(window, FLOAT64))
    return cast(_spectrum(op, frames), x.dtype)


CONVERTERS: dict[str, Converter] = {"DFT": _dft, "STFT": _stft}
