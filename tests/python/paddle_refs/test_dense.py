"""Matrix products and convolutions against Paddle, in float64 on whole numbers."""

import numpy as np
import pytest

from support.compare import EQUAL, assert_matches
from support.convolutions import CONVOLUTIONS, random_convolution
from support.programs import run
from support.samples import whole_numbers

pytestmark = pytest.mark.peers


MATMULS = [
    ([7], [7], True, True),
    ([7], [3, 5, 7], True, True),
    ([3, 7, 5], [7], True, True),
    ([2, 1, 5, 7], [3, 7, 4], False, False),
    ([7, 5], [2, 4, 7], True, True),
]


@pytest.mark.parametrize(("x", "y", "transpose_x", "transpose_y"), MATMULS)
def test_matmul(paddle, x, y, transpose_x, transpose_y):
    x, y = whole_numbers("float64", x), whole_numbers("float64", y, seed=1)
    (actual,) = run(lambda b, x, y: b.matmul(x, y, transpose_x, transpose_y), x, y)
    expected = paddle.matmul(paddle.to_tensor(x), paddle.to_tensor(y), transpose_x, transpose_y)
    assert_matches(actual, np.atleast_1d(expected.numpy()), EQUAL)


def is_comparable(case):
    """Under SAME, Paddle drops the dilation, which we honour."""
    options = case.options
    is_dilated = options.get("dilations", [1, 1]) != [1, 1]
    drops_dilation = is_dilated and options.get("padding_algorithm") == "SAME"
    return 0 not in case.x_shape + case.w_shape and not drops_dilation


CASES = {**CONVOLUTIONS, **{f"random_{seed}": random_convolution(seed) for seed in range(12)}}


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("name", [name for name, case in CASES.items() if is_comparable(case)])
def test_convolution_and_its_gradients(paddle, name, layout):
    case = CASES[name]
    arrays = case.arrays(layout, "float64")
    x, w, dy = (paddle.to_tensor(array, stop_gradient=False) for array in arrays)
    algorithm = case.options.get("padding_algorithm")
    y = paddle.nn.functional.conv2d(
        x,
        w.transpose([0, 3, 1, 2]) if layout == "NHWC" else w,
        stride=case.options.get("strides", 1),
        padding=algorithm if algorithm in ("SAME", "VALID") else case.options.get("paddings", 0),
        dilation=case.options.get("dilations", 1),
        groups=case.options.get("groups", 1),
        data_format=layout,
    )
    expected = [y, *paddle.grad([y], [x, w], [dy])]
    for actual, tensor in zip(run(case.program(arrays, layout), *arrays), expected, strict=True):
        assert_matches(actual, tensor.numpy(), EQUAL)
