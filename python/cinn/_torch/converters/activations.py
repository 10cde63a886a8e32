"""Non-linearities, softmax, and their gradients."""

import math
from typing import Any

from cinn._torch.converters.table import Results, Table, aten, promoted
from cinn._torch.recorder import Number, Recorder, rank
from cinn.frontend import Variable

TABLE = Table()

# The approximate GELU is x / 2 * (1 + tanh(_SLOPE * (x + _CUBIC * x^3))).
_SLOPE = math.sqrt(2 / math.pi)
_CUBIC = 0.044715


def _gelu_tanh(r: Recorder, x: Variable) -> Variable:
    return r.b.tanh(_SLOPE * (x + _CUBIC * (x * x * x)))


@TABLE.converts(aten.gelu.default)
def gelu(r: Recorder, out: Results, x: Variable, approximation: str) -> Variable:
    x = r.widen(x)
    return 0.5 * x * (1 + _gelu_tanh(r, x)) if approximation == "tanh" else r.b.gelu(x)


@TABLE.converts(aten.gelu_backward.default)
def gelu_backward(
    r: Recorder, out: Results, dy: Variable, x: Variable, approximation: str
) -> Variable:
    dy, x = promoted(r, dy, out.dtype), promoted(r, x, out.dtype)
    if approximation == "tanh":
        tanh = _gelu_tanh(r, x)
        inner_slope = _SLOPE * (1 + 3 * _CUBIC * (x * x))
        return dy * (0.5 * (1 + tanh) + 0.5 * x * (1 - tanh * tanh) * inner_slope)
    probability = 0.5 * (1 + r.b.erf(x * math.sqrt(0.5)))
    density = r.b.exp(x * x * -0.5) * (1 / math.sqrt(2 * math.pi))
    return dy * (probability + x * density)


@TABLE.converts(aten.softplus.default)
def softplus(r: Recorder, out: Results, x: Variable, beta: Number, threshold: Number) -> Variable:
    return r.b.softplus(x, beta, threshold)


@TABLE.converts(aten.threshold_backward.default)
def threshold_backward(
    r: Recorder, out: Results, dy: Variable, x: Variable, threshold: Number
) -> Variable:
    x = promoted(r, x, out.dtype)
    return r.where(x <= r.cast(threshold, x.type()), 0, dy)


def _over(axis: int, x: Variable) -> list[int]:
    return [axis] if rank(x) else []


@TABLE.converts(aten._softmax.default)
def softmax(r: Recorder, out: Results, x: Variable, axis: int, _widens: bool) -> Variable:
    return r.reshape(r.b.softmax(r.at_least_1d(r.widen(x)), [axis]), out.shape)


@TABLE.converts(aten._log_softmax.default)
def log_softmax(r: Recorder, out: Results, x: Variable, axis: int, _widens: bool) -> Variable:
    return r.reshape(r.b.log_softmax(r.at_least_1d(r.widen(x)), [axis]), out.shape)


def softmax_and_logsumexp(r: Recorder, x: Variable, axes: list[int]) -> tuple[Variable, Variable]:
    """In the steps of cinn's own softmax, but a row that is all -inf gives zeros and not NaN."""
    largest = r.reduce(r.b.reduce_max, x, axes)
    is_masked = r.equals(largest, -math.inf)
    shift = r.where(is_masked, 0, largest)
    powers = r.b.exp(x - shift)
    total = r.where(is_masked, 1, r.sum(powers, axes))
    return powers * (1 / total), shift + r.b.log(total)


@TABLE.converts(aten._safe_softmax.default)
def safe_softmax(r: Recorder, out: Results, x: Variable, axis: int, _dtype: Any) -> Variable:
    return softmax_and_logsumexp(r, promoted(r, x, out.dtype), _over(axis, x))[0]


@TABLE.converts(aten._softmax_backward_data.default)
def softmax_backward(
    r: Recorder, out: Results, dy: Variable, y: Variable, axis: int, _dtype: Any
) -> Variable:
    dy, y = r.widen(dy), r.widen(y)
    return y * (dy - r.sum(dy * y, _over(axis, y)))


@TABLE.converts(aten._log_softmax_backward_data.default)
def log_softmax_backward(
    r: Recorder, out: Results, dy: Variable, y: Variable, axis: int, _dtype: Any
) -> Variable:
    dy, y = r.widen(dy), r.widen(y)
    return dy - r.b.exp(y) * r.sum(dy, _over(axis, y))
