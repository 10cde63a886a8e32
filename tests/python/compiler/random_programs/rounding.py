"""How far from the true result an op may be, if its last bits are not specified.

Each rule takes the true result and the op's arguments, with floats as float64. It returns, for
each result, a scale: the op may be off by some roundings of a number that large. A scale that is
infinite or NaN allows any value.
"""

import numpy as np

from support.reference import NumpyBuilder
from support.reference.reductions import reduce

_NUMPY = NumpyBuilder()


def _relative(y, *_, **__):
    return 24 * np.abs(y)


def _scale(y, x, scale=1.0, bias=0.0, bias_after_scale=True):
    return 4 * _NUMPY.scale(np.abs(x), abs(scale), abs(bias), bias_after_scale)


FUNCTIONS = (
    *("rsqrt", "cbrt", "exp", "expm1", "erf", "log", "log2", "log10", "log1p", "sigmoid"),
    *("sin", "cos", "tan", "sinh", "cosh", "tanh", "asin", "acos", "atan"),
    *("asinh", "acosh", "atanh", "silu"),
)
# These give the same bits for the same element, whatever they are fused with.
ELEMENTWISE = {
    **dict.fromkeys([*FUNCTIONS, "atan2", "dropout_infer"], _relative),
    "pow": lambda y, *_, **__: 160 * np.abs(y),
    "gelu": lambda y, x: 24 * np.abs(y) + 8 * np.minimum(np.abs(x), 6),
    "softplus": lambda y, x, beta=1.0, threshold=20.0: (
        np.abs(y) * (24 - np.clip(beta * x, -750, 0))
    ),
    "scale": _scale,
}

# Sums of terms, in any order. The numbers count the leading arguments that the terms are made of.
SUMS = {
    **dict.fromkeys(["reduce_sum", "reduce_mean", "cumsum", "elementwise_add_grad"], 1),
    **dict.fromkeys(["matmul", "mul", "conv", "conv2d", "depthwise_conv2d", "scatter_add"], 2),
}
# An accumulator of float32 takes no more terms than this, by docs/numerics.md.
LONGEST_RUN = 512


def _softmax(y, *_, **__):
    return y * (LONGEST_RUN / 4 - 2 * np.log(np.maximum(y, 1e-320)))


def _product(y, x, axis=(), keepdim=False):
    # In some order, the factors might overflow or vanish on the way.
    span = reduce(np.sum, np.abs(np.log2(np.abs(np.where(x == 0, 1, x)))), axis, keepdim)
    return np.where(span < 120, 2 * (x.size // y.size) * np.abs(y), np.inf)


def _standardised(x, axes, epsilon):
    """The scale of (x - mean) / deviation, which a large mean makes uncertain."""
    deviation = np.sqrt(x.var(axes, keepdims=True) + epsilon)
    return 64 * (np.abs(x) + np.abs(x).mean(axes, keepdims=True)) / deviation


def _layer_norm(y, x, scale, bias, epsilon, begin):
    gain = 1 if scale is None else np.abs(scale).reshape(x.shape[begin:])
    return _standardised(x, tuple(range(x.ndim))[begin:], epsilon) * gain + 8 * np.abs(y)


def _per_channel(data_layout, *parameters):
    axes = (0, 1, 2) if data_layout == "NHWC" else (0, 2, 3)
    return axes, *(np.abs(np.expand_dims(parameter, axes)) for parameter in parameters)


def _batchnorm(y, x, scale, bias, mean, variance, *, epsilon, data_layout, is_test):
    axes, gain, shift, centre, spread = _per_channel(data_layout, scale, bias, mean, variance)
    if is_test:
        return [16 * ((np.abs(x) + centre) / np.sqrt(spread + epsilon) * gain + shift)]
    batch = [64 * np.abs(x).mean(axes), 64 * (x * x).mean(axes)]
    running = [batch[0] + 8 * np.abs(mean), batch[1] + 8 * np.abs(variance)]
    return [_standardised(x, axes, epsilon) * gain + 8 * np.abs(y[0]), *batch, *running]


def _batch_norm_grad(y, dy, x, scale, mean, variance, *, epsilon, data_layout):
    axes, gain, centre, spread = _per_channel(data_layout, scale, mean, variance)
    deviation = np.sqrt(spread + epsilon)
    dy, z = 64 * np.abs(dy), (np.abs(x) + centre) / deviation
    dx = dy + dy.mean(axes, keepdims=True) + z * (dy * z).mean(axes, keepdims=True)
    return [dx * gain / deviation, (dy * z).sum(axes), dy.sum(axes)]


def _solution(y, triangle):
    if not (np.isfinite(y).all() and np.isfinite(triangle).all()):
        return np.inf
    condition = np.linalg.cond(triangle).max()
    largest = np.abs(y).max((-2, -1), keepdims=True)
    return (16 + triangle.shape[-1]) * condition**2 * largest if condition < 100 else np.inf


def _triangular_solve(y, a, b, *, upper, unit_diagonal, **_):
    triangle = np.triu(a, int(unit_diagonal)) if upper else np.tril(a, -int(unit_diagonal))
    return _solution(y, triangle + unit_diagonal * np.eye(a.shape[-1]))


def _resize(y, x, out_shape, mode):
    # A weight is rounded like the position that it comes from.
    return (32 + 8 * max(x.shape[2:])) * np.abs(x).max((2, 3), keepdims=True)


def _pool2d(y, x, *arguments, **options):
    return LONGEST_RUN * _NUMPY.pool2d(np.abs(x), *arguments, **options)


def _pool2d_grad(dx, x, y, dy, *arguments, **options):
    return 64 * _NUMPY.pool2d_grad(x, y, np.abs(dy), *arguments, **options)


OTHERS = {
    "softmax": _softmax,
    "log_softmax": lambda y, *_, **__: 8 * np.abs(y) + LONGEST_RUN / 4,
    "reduce_prod": _product,
    "layer_norm": _layer_norm,
    "rms_norm": lambda y, *_: 64 * np.abs(y),
    "batchnorm": _batchnorm,
    "batch_norm_grad": _batch_norm_grad,
    "cholesky": lambda y, *_, **__: _solution(y, y),
    "triangular_solve": _triangular_solve,
    "resize": _resize,
    "pool2d": _pool2d,
    "pool2d_grad": _pool2d_grad,
    "uniform_random": lambda y, shape, low, high, **_: 4 * (abs(low) + abs(high)),
    "gaussian_random": lambda y, shape, mean, std, **_: 64 * (np.abs(y) + abs(mean) + std),
}
