"""Layer norm, RMS norm and batch norm."""

import numpy as np

from support.reference.casts import cast, widen
from support.reference.reductions import accurate_sum


def _mean(x, axes):
    return accurate_sum(x, axes) / np.prod([x.shape[axis] for axis in axes])


def _trailing_norm(x, scale, bias, epsilon, begin, is_centred):
    axes = tuple(range(x.ndim))[begin:]
    y = widen(x) - _mean(widen(x), axes) if is_centred else widen(x)
    y = y / np.sqrt(_mean(y**2, axes) + epsilon)
    if scale is not None:
        y = y * widen(scale).reshape(x.shape[begin:])
    if bias is not None:
        y = y + widen(bias).reshape(x.shape[begin:])
    return cast(y, x.dtype)


def _per_channel(data_layout, *parameters):
    """Return the axes that statistics span, and the parameters shaped to broadcast."""
    axes = (0, 1, 2) if data_layout == "NHWC" else (0, 2, 3)
    return axes, *(np.expand_dims(widen(parameter), axes) for parameter in parameters)


class NormalizationOps:
    @staticmethod
    def layer_norm(x, scale=None, bias=None, epsilon=1e-5, begin_norm_axis=-1):
        return _trailing_norm(x, scale, bias, epsilon, begin_norm_axis, is_centred=True)

    @staticmethod
    def rms_norm(x, scale=None, epsilon=1e-6, begin_norm_axis=-1):
        return _trailing_norm(x, scale, None, epsilon, begin_norm_axis, is_centred=False)

    @staticmethod
    def batchnorm(
        x, scale, bias, mean, variance, epsilon=1e-5, momentum=0.9, data_layout="NCHW", is_test=True
    ):
        axes, gain, shift, *given = _per_channel(data_layout, scale, bias, mean, variance)
        batch_mean = _mean(widen(x), axes)
        batch = [batch_mean, _mean((widen(x) - batch_mean) ** 2, axes)]
        centre, spread = given if is_test else batch
        y = cast((widen(x) - centre) / np.sqrt(spread + epsilon) * gain + shift, x.dtype)
        if is_test:
            return [y]
        new = [momentum * old + (1 - momentum) * now for old, now in zip(given, batch, strict=True)]
        return [y, *(cast(statistic.ravel(), scale.dtype) for statistic in batch + new)]

    @staticmethod
    def batch_norm_grad(dy, x, scale, save_mean, save_variance, epsilon=1e-5, data_layout="NCHW"):
        axes, gain, mean, variance = _per_channel(data_layout, scale, save_mean, save_variance)
        deviation = np.sqrt(variance + epsilon)
        z = (widen(x) - mean) / deviation
        dz = widen(dy) * gain
        dx = (dz - _mean(dz, axes) - z * _mean(dz * z, axes)) / deviation
        dscale, dbias = (accurate_sum(terms, axes).ravel() for terms in (widen(dy) * z, widen(dy)))
        return [cast(dx, x.dtype), cast(dscale, scale.dtype), cast(dbias, scale.dtype)]
