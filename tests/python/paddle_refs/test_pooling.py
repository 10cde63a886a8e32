"""Pooling against Paddle's `pool2d` operator, bit for bit."""

import numpy as np
import pytest

from support.compare import EQUAL, assert_matches
from support.pooling_cases import POOLINGS, images
from support.programs import run
from support.samples import uniform

pytestmark = pytest.mark.peers


def paddle_pool(
    paddle,
    x,
    pooling_type,
    kernel_size,
    data_format,
    stride=(1, 1),
    padding=(0, 0),
    ceil_mode=False,
    exclusive=True,
    global_pooling=False,
    adaptive=False,
    padding_algorithm="EXPLICIT",
):
    """Return the result, a gradient for it, and the gradient of `x`."""
    x = paddle.to_tensor(x, stop_gradient=False)
    is_adaptive = adaptive and not global_pooling
    if is_adaptive and pooling_type == "max":
        # On a CPU the operator ignores `adaptive` for a maximum. This function knows only NCHW.
        order = [0, 3, 1, 2] if data_format == "NHWC" else [0, 1, 2, 3]
        y = paddle.nn.functional.adaptive_max_pool2d(x.transpose(order), kernel_size)
        y = y.transpose(np.argsort(order).tolist())
    else:
        y = paddle._C_ops.pool2d(
            x,
            [kernel_size[0], kernel_size[-1]],
            [stride[0], stride[-1]],
            [padding[0], padding[-2], padding[1], padding[-1]],  # Top, bottom, left, right.
            ceil_mode,
            exclusive,
            data_format,
            pooling_type,
            global_pooling,
            is_adaptive,
            padding_algorithm,
        )
    dy = uniform("float32", y.shape, seed=1)
    y.backward(paddle.to_tensor(dy))
    return y.numpy(), dy, x.grad.numpy()


def compare(paddle, x, pooling_type, **keywords):
    def program(b, x, dy):
        y = b.pool2d(x, pooling_type, **keywords)
        return [y, b.pool2d_grad(x, y, dy, pooling_type, **keywords)]

    expected_y, dy, expected_dx = paddle_pool(paddle, x, pooling_type, **keywords)
    y, dx = run(program, x, dy)
    assert_matches(y, expected_y, EQUAL, "y")
    assert_matches(dx, expected_dx, EQUAL, "dx")


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("pooling_type", ["max", "avg"])
@pytest.mark.parametrize("name", POOLINGS)
def test_windows(paddle, name, pooling_type, layout):
    size, keywords = POOLINGS[name]
    x = images("float32", size, layout, has_ties=pooling_type == "max")
    compare(paddle, x, pooling_type, data_format=layout, **keywords)


@pytest.mark.parametrize("pooling_type", ["max", "avg"])
def test_window_of_padding_alone(paddle, pooling_type):
    x = np.arange(25, dtype=np.float32).reshape(1, 1, 5, 5)
    keywords = {"kernel_size": [2], "stride": [2], "padding": [1, 1], "ceil_mode": True}
    compare(paddle, x, pooling_type, data_format="NCHW", **keywords)
