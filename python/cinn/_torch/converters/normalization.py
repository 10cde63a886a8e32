"""Layer, group and batch norms."""

import math
from collections.abc import Sequence
from typing import Any

from cinn._torch.converters.reductions import moments
from cinn._torch.converters.table import Results, Table, aten
from cinn._torch.layout import Unsupported
from cinn._torch.recorder import Recorder, rank, size
from cinn.frontend import Variable

TABLE = Table()


def _widened(r: Recorder, x: Variable) -> Variable:
    if size(x) == 0:
        raise Unsupported("statistics of no elements")
    return r.widen(x)


def _inverse_deviation(r: Recorder, variance: Variable, epsilon: float) -> Variable:
    return 1 / r.b.sqrt(variance + epsilon)


def _saved_statistics(
    r: Recorder, out: Results, x: Variable, axes: Sequence[int], epsilon: float
) -> list[Variable]:
    """The mean and the inverse deviation, which follow the result for the backward pass."""
    if 1 not in out.used and 2 not in out.used:
        return []
    mean, variance = moments(r, x, axes)
    return [r.reshape(z, out[1].shape) for z in (mean, _inverse_deviation(r, variance, epsilon))]


@TABLE.converts(aten.native_layer_norm.default)
def layer_norm(
    r: Recorder,
    out: Results,
    x: Variable,
    normalized_shape: Sequence[int],
    scale: Variable | None,
    bias: Variable | None,
    epsilon: float,
) -> list[Variable]:
    x = _widened(r, x)
    scale, bias = (None if z is None else r.cast(z, x.type()) for z in (scale, bias))
    first = rank(x) - len(normalized_shape)
    y = r.b.layer_norm(x, scale, bias, epsilon, first)
    return [y, *_saved_statistics(r, out, x, range(first, rank(x)), epsilon)]


@TABLE.converts(aten.native_layer_norm_backward.default)
def layer_norm_backward(
    r: Recorder,
    out: Results,
    dy: Variable,
    x: Variable,
    normalized_shape: Sequence[int],
    mean: Variable,
    inverse_deviation: Variable,
    scale: Variable | None,
    *_: Any,
) -> list[Variable]:
    x, dy = r.widen(x), r.widen(dy)
    first = rank(x) - len(normalized_shape)
    outer, inner = range(first), range(first, rank(x))
    inverse_deviation = r.cast(inverse_deviation, x.type())
    normal = (x - r.cast(mean, x.type())) * inverse_deviation
    dnormal = dy if scale is None else dy * r.cast(scale, x.type())
    # Each x also moves its row's mean and variance, which takes back a part of its gradient.
    taken_back = r.mean(dnormal, inner) + normal * r.mean(dnormal * normal, inner)
    dscale, dbias = (r.reshape(r.sum(z, outer), normalized_shape) for z in (dy * normal, dy))
    return [(dnormal - taken_back) * inverse_deviation, dscale, dbias]


@TABLE.converts(aten.native_group_norm.default)
def group_norm(
    r: Recorder,
    out: Results,
    x: Variable,
    scale: Variable | None,
    bias: Variable | None,
    batch: int,
    channels: int,
    pixels: int,
    groups: int,
    epsilon: float,
) -> list[Variable]:
    x = r.reshape(_widened(r, x), [batch, groups, channels // groups, pixels])
    y = r.reshape(r.b.layer_norm(x, None, None, epsilon, 2), out.shape)
    if scale is not None:
        y = y * r.along(r.cast(scale, y.type()), 1, rank(y))
    if bias is not None:
        y = y + r.along(r.cast(bias, y.type()), 1, rank(y))
    return [y, *_saved_statistics(r, out, x, [2, 3], epsilon)]


@TABLE.converts(aten._native_batch_norm_legit_functional.default)
def batch_norm(
    r: Recorder,
    out: Results,
    x: Variable,
    scale: Variable | None,
    bias: Variable | None,
    mean: Variable | None,
    variance: Variable | None,
    is_training: bool,
    momentum: float,
    epsilon: float,
) -> list[Variable]:
    """Gives the result, the two saved statistics, and the new running mean and variance."""
    batch, channels, *pixels = x.shape()
    images = _widened(r, x)
    if len(pixels) != 2:
        images = r.reshape(images, [batch, channels, 1, math.prod(pixels)])
    scale, bias, mean, variance = (
        r.full([channels], default, images.type()) if z is None else r.cast(z, images.type())
        for z, default in ((scale, 1), (bias, 0), (mean, 0), (variance, 1))
    )
    y, *of_batch = r.b.batchnorm(
        images, scale, bias, mean, variance, epsilon, is_test=not is_training
    )
    saved = [mean, _inverse_deviation(r, variance, epsilon)]
    if is_training:
        batch_mean, batch_variance = of_batch[:2]
        count = size(x) // channels
        unbiased = batch_variance * (count / (count - 1) if count > 1 else math.nan)
        saved = [batch_mean, _inverse_deviation(r, batch_variance, epsilon)]
        mean = momentum * batch_mean + (1 - momentum) * mean
        variance = momentum * unbiased + (1 - momentum) * variance
    elif out[1].size == 0:  # The host saves none.
        saved = [r.full([0], 0, y.type())] * 2
    return [r.reshape(y, out.shape), *saved, mean, variance]


@TABLE.converts(aten._native_batch_norm_legit_no_training.default)
def batch_norm_of_given_statistics(r: Recorder, out: Results, *arguments: Any) -> list[Variable]:
    x, scale, bias, mean, variance, momentum, epsilon = arguments
    return batch_norm(r, out, x, scale, bias, mean, variance, False, momentum, epsilon)


@TABLE.converts(aten._native_batch_norm_legit.no_stats)
def batch_norm_of_own_statistics(r: Recorder, out: Results, *arguments: Any) -> list[Variable]:
    x, scale, bias, is_training, momentum, epsilon = arguments
    return batch_norm(r, out, x, scale, bias, None, None, is_training, momentum, epsilon)
