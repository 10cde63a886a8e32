"""`depthwise_conv2d` over dtypes, shapes and attributes. Whole numbers make its sums exact."""

import pytest

from support.compare import EQUAL
from support.programs import check
from support.samples import whole_numbers

# The dtype, the shapes of x and w, and the attributes.
CASES = {
    "one_channel": ("float64", [1, 1, 5, 5], [1, 1, 3, 3], {}),
    "strided": ("float16", [2, 5, 9, 8], [5, 1, 3, 2], {"strides": [2, 3], "paddings": [1, 0]}),
    "same": ("float32", [1, 3, 7, 19], [6, 1, 4, 3], {"padding_algorithm": "SAME"}),
    "channels_last": ("bfloat16", [2, 6, 5, 19], [19, 3, 3, 1], {"data_format": "NHWC"}),
}


@pytest.mark.parametrize("case", CASES)
def test_cases(case):
    dtype, x_shape, w_shape, attributes = CASES[case]
    x, w = whole_numbers(dtype, x_shape, seed=1), whole_numbers(dtype, w_shape, seed=2)
    check(lambda b, x, w: b.depthwise_conv2d(x, w, **attributes), x, w, tolerance=EQUAL)
