"""A convolution with constant filters leaves out the taps that lie in its padding.

The data is small whole numbers, so sums are exact in any order.
"""

import numpy as np
import pytest

from support.compare import EQUAL
from support.programs import check, explain, run
from support.samples import whole_numbers

# The image, the filters, and the strides, paddings and dilations.
CASES = {
    "one_tile_a_row": ([3, 70, 7, 7], [64, 70, 3, 3], [1, 1], [1, 1], [1, 1]),
    "several_tiles_a_row": ([2, 9, 5, 14], [96, 9, 3, 3], [1, 1], [1, 1], [1, 1]),
    "strided": ([2, 9, 14, 13], [64, 9, 3, 3], [2, 2], [1, 1], [1, 1]),
    "dilated": ([2, 9, 6, 7], [32, 9, 3, 3], [1, 1], [2, 3], [2, 3]),
    "wide_filter": ([1, 5, 9, 8], [19, 5, 7, 5], [1, 1], [3, 2], [1, 1]),
    "column_filter": ([2, 20, 8, 9], [64, 20, 7, 1], [1, 1], [3, 0], [1, 1]),
    "row_filter": ([2, 20, 8, 9], [64, 20, 1, 7], [1, 1], [0, 3], [1, 1]),
    "windows_of_only_padding": ([2, 6, 3, 4], [32, 6, 2, 2], [1, 1], [4, 3], [1, 1]),
    "one_tap": ([2, 33, 4, 4], [64, 33, 1, 1], [1, 1], [1, 1], [1, 1]),
    "one_cell": ([9, 33, 1, 1], [64, 33, 3, 3], [1, 1], [1, 1], [1, 1]),
    "few_filters": ([2, 8, 6, 14], [2, 8, 3, 3], [1, 1], [1, 1], [1, 1]),
    "long_sums": ([1, 3000, 3, 4], [32, 3000, 3, 3], [1, 1], [1, 1], [1, 1]),
}


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("name", CASES)
def test_results(name, layout):
    x_shape, w_shape, *options = CASES[name]
    order = (0, 1, 2, 3) if layout == "NCHW" else (0, 2, 3, 1)
    w = whole_numbers("float32", w_shape, seed=1).transpose(order)

    def program(b, x):
        return b.conv2d(x, b.constant(w), *options, data_format=layout)

    check(program, whole_numbers("float32", x_shape).transpose(order), tolerance=EQUAL)


@pytest.mark.parametrize("stride", [1, 2])
def test_a_transposed_convolution(stride):
    w = whole_numbers("float64", [24, 32, 3, 3], seed=1)
    shape = [2, 32, 6 * stride, 7 * stride]

    def program(b, dy):
        options = {"conv_type": "backward_data", "output_shape": shape}
        return b.conv(b.constant(w), dy, [stride] * 2, [1, 1], **options)

    check(program, whole_numbers("float64", [2, 24, 6, 7]), tolerance=EQUAL)


X, W = whole_numbers("float32", [2, 8, 7, 7]), whole_numbers("float32", [32, 8, 3, 3], seed=1)


def convolve(w):
    return lambda b, x: b.conv2d(x, b.constant(w), [1, 1], [1, 1])


@pytest.mark.parametrize("value", [np.inf, np.nan])
def test_a_weight_that_is_not_finite_still_meets_the_padding(value):
    run(convolve(W), X)  # Its kernel is now in the cache, and must not serve.
    w = W.copy()
    w[31, 7, 0, 0] = value
    (y,) = run(convolve(w), X)
    assert np.isnan(y[:, 31, 0, :]).all()
    assert np.isnan(y[:, 31, :, 0]).all()
    assert np.isfinite(y[:, :31]).all()


def test_a_padding_of_ones_counts():
    def program(b, x):
        return b.conv2d(b.pad(x, [0, 0, 0, 0, 1, 1, 1, 1], 1.0), b.constant(W))

    check(program, X, tolerance=EQUAL)


@pytest.mark.host_only
def test_the_kernel_knows_of_the_padding():
    assert "< 0 and" in explain("kernels", convolve(W), X)
