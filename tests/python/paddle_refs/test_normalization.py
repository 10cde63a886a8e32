"""Layer norm and batch norm."""

import pytest

from paddle_refs.comparison import check_against_paddle
from support.samples import uniform

pytestmark = pytest.mark.peers

FLOATS = ("float32", "float64")
# Paddle's attributes are float32, so these are numbers that it holds exactly.
EPSILON, MOMENTUM = 2**-10, 0.75


def parameters(dtype, size, count):
    return [uniform(dtype, [size], 0.5, 1.5, seed) for seed in range(1, count + 1)]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("begin", "size"), [(-1, 7), (1, 35)])
def test_layer_norm(paddle, begin, size, dtype):
    check_against_paddle(
        paddle,
        lambda b, x, scale, bias: b.layer_norm(x, scale, bias, EPSILON, begin),
        lambda p, x, *rest: p.nn.functional.layer_norm(x, list(x.shape)[begin:], *rest, EPSILON),
        uniform(dtype, [3, 5, 7]),
        *parameters(dtype, size, 2),
    )


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("is_test", [True, False])
def test_batchnorm_and_its_gradient(paddle, is_test, layout, dtype):
    def ours(b, x, dy, scale, bias, mean, variance):
        results = b.batchnorm(x, scale, bias, mean, variance, EPSILON, MOMENTUM, layout, is_test)
        if is_test:
            return results
        y, batch_mean, batch_variance, *new = results
        gradients = b.batch_norm_grad(dy, x, scale, batch_mean, batch_variance, EPSILON, layout)
        return [y, *new, *gradients]

    def theirs(p, x, dy, scale, bias, mean, variance):
        x.stop_gradient = scale.stop_gradient = bias.stop_gradient = False
        # In training, it updates `mean` and `variance` in place.
        y = p.nn.functional.batch_norm(
            x, mean, variance, scale, bias, not is_test, MOMENTUM, EPSILON, layout
        )
        return [y] if is_test else [y, mean, variance, *p.grad([y], [x, scale, bias], [dy])]

    x, dy = uniform(dtype, [2, 3, 4, 3], -3, 5), uniform(dtype, [2, 3, 4, 3], -1, 1, seed=9)
    check_against_paddle(paddle, ours, theirs, x, dy, *parameters(dtype, 3, 4))
