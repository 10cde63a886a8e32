"""Records those of Paddle's activations that NetBuilder has no op for."""

import functools
import math
from collections.abc import Callable
from typing import Any

from cinn.frontend import NetBuilder, Variable
from cinn.testing._operators.conventions import HALVES

_Record = Callable[..., Variable]


def _rounded_once(record: _Record) -> _Record:
    """Makes an activation of several steps compute halves in float32, as a single op does."""

    @functools.wraps(record)
    def widened(b: NetBuilder, x: Variable, **attrs: Any) -> Variable:
        if x.type() not in HALVES:
            return record(b, x, **attrs)
        return b.cast(record(b, b.cast(x, "float32"), **attrs), x.type())

    return widened


@_rounded_once
def elu(b: NetBuilder, x: Variable, *, alpha: float = 1.0) -> Variable:
    # The clip keeps the branch that is not taken finite, and so its gradient.
    return b.select(x > 0, x, b.scale(b.expm1(b.clip(x, max=0)), alpha))


@_rounded_once
def _tanh_gelu(b: NetBuilder, x: Variable) -> Variable:
    return 0.5 * x * (1 + b.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


def gelu(b: NetBuilder, x: Variable, *, approximate: bool = False) -> Variable:
    return _tanh_gelu(b, x) if approximate else b.gelu(x)


@_rounded_once
def hard_sigmoid(
    b: NetBuilder, x: Variable, *, slope: float = 0.2, offset: float = 0.5
) -> Variable:
    return b.clip(b.scale(x, slope, offset), 0, 1)


@_rounded_once
def hard_swish(
    b: NetBuilder, x: Variable, *, threshold: float = 6.0, scale: float = 6.0, offset: float = 3.0
) -> Variable:
    return x * b.clip(x + offset, 0, threshold) / scale


def leaky_relu(b: NetBuilder, x: Variable, *, alpha: float = 0.02) -> Variable:
    return b.select(x > 0, x, b.scale(x, alpha))


def logsigmoid(b: NetBuilder, x: Variable) -> Variable:
    return b.softplus(x, beta=-1)


@_rounded_once
def softsign(b: NetBuilder, x: Variable) -> Variable:
    return x / (1 + abs(x))


@_rounded_once
def swish(b: NetBuilder, x: Variable, *, beta: float = 1.0) -> Variable:
    return x * b.sigmoid(b.scale(x, beta))


@_rounded_once
def tanh_shrink(b: NetBuilder, x: Variable) -> Variable:
    return x - b.tanh(x)


@_rounded_once
def celu(b: NetBuilder, x: Variable, *, alpha: float = 1.0) -> Variable:
    return b.select(x > 0, x, b.scale(b.expm1(b.clip(x, max=0) / alpha), alpha))


@_rounded_once
def selu(
    b: NetBuilder,
    x: Variable,
    *,
    scale: float = 1.0507009873554805,
    alpha: float = 1.6732632423543772,
) -> Variable:
    return b.scale(elu(b, x, alpha=alpha), scale)


@_rounded_once
def mish(b: NetBuilder, x: Variable, *, threshold: float = 20.0) -> Variable:
    return x * b.tanh(b.softplus(x, 1, threshold))


@_rounded_once
def stanh(
    b: NetBuilder, x: Variable, *, scale_a: float = 0.67, scale_b: float = 1.7159
) -> Variable:
    return b.scale(b.tanh(b.scale(x, scale_a)), scale_b)


def _unless(b: NetBuilder, is_zeroed: Variable, x: Variable) -> Variable:
    return b.select(is_zeroed, b.fill_constant(x.shape(), 0, dtype=x.type()), x)


def hard_shrink(b: NetBuilder, x: Variable, *, threshold: float = 0.5) -> Variable:
    return _unless(b, abs(x) <= threshold, x)


def thresholded_relu(b: NetBuilder, x: Variable, *, threshold: float = 1.0) -> Variable:
    return _unless(b, x <= threshold, x)


@_rounded_once
def softshrink(b: NetBuilder, x: Variable, *, lambda_: float = 0.5) -> Variable:
    return x - b.clip(x, -lambda_, lambda_)


def prelu(
    b: NetBuilder, x: Variable, alpha: Variable, *, mode: str = "all", data_format: str = "NCHW"
) -> Variable:
    extents = x.shape()
    if mode == "all":
        shape = []
    elif mode == "element":
        shape = extents[1:]
    elif mode == "channel":
        shape = extents[-1:] if data_format.endswith("C") else [extents[1]] + [1] * len(extents[2:])
    else:
        raise ValueError(f"attribute 'mode' must be 'all', 'channel' or 'element', got {mode!r}")
    return b.select(x > 0, x, x * b.reshape(alpha, shape))
