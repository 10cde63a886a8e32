"""`conv2d`, `depthwise_conv2d` and `conv`. Whole numbers make a sum exact in any order."""

import math
import re

import numpy as np
import pytest

from support.compare import EQUAL, Tolerance
from support.convolutions import CONVOLUTIONS, DIRECTIONS, Convolution, random_convolution
from support.programs import check, compile_program, explain, record, run
from support.samples import uniform, whole_numbers

LAYOUTS = ["NCHW", "NHWC"]
FOR_DATA = {"conv_type": "backward_data"}


def check_directions(case, layout, dtype="float32"):
    arrays = case.arrays(layout, dtype)
    check(case.program(arrays, layout), *arrays, tolerance=EQUAL)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", CONVOLUTIONS)
def test_all_directions(name, layout):
    check_directions(CONVOLUTIONS[name], layout)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64"])
def test_dtypes(dtype, layout):
    check_directions(CONVOLUTIONS["padded"], layout, dtype)


@pytest.mark.host_only
@pytest.mark.parametrize("seed", range(16))
def test_random_attributes(seed):
    check_directions(random_convolution(seed), LAYOUTS[seed % 2])


LARGE = {
    "many_channels": Convolution([2, 67, 14, 14], [70, 67, 3, 3], {"paddings": [1, 1]}),
    "stem": Convolution([2, 3, 61, 64], [32, 3, 7, 7], {"strides": [2, 2], "paddings": [3, 3]}),
    "depthwise": Convolution([2, 40, 33, 35], [40, 1, 3, 3], {"groups": 40, "paddings": [1, 1]}),
}


@pytest.mark.host_only
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", LARGE)
def test_large(name, layout):
    check_directions(LARGE[name], layout)


@pytest.mark.host_only
def test_any_layout_is_nchw():
    check_directions(CONVOLUTIONS["plain"], "AnyLayout")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("groups", [{}, {"groups": 3}], ids=["inferred", "given"])
def test_depthwise_conv2d(groups, layout):
    x, w, _ = CONVOLUTIONS["depthwise_multiplied"].arrays(layout)
    options = {"dilations": [2, 1], "paddings": [0, 1], "data_format": layout, **groups}
    check(lambda b, x, w: b.depthwise_conv2d(x, w, **options), x, w, tolerance=EQUAL)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["padded", "strided", "depthwise"])
def test_fused_with_neighbours(name, layout):
    case = CONVOLUTIONS[name]
    x, w, residual = case.arrays(layout)
    bias = whole_numbers("float32", [len(w), 1, 1] if layout == "NCHW" else [len(w)])

    def block(b, x, w, bias, residual):
        """The padding must stay 0, though the op before it turns 0 into 1."""
        y = b.conv2d(b.scale(x, 2.0, 1.0), w, data_format=layout, **case.options)
        return [b.relu(b.add(b.add(y, bias), residual)), b.transpose(y, [0, 2, 3, 1])]

    check(block, x, w, bias, residual, tolerance=EQUAL)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_chain(layout):
    def chain(b, x, w):
        hidden = b.relu(b.conv2d(x, w, paddings=[1, 1], data_format=layout))
        return b.conv2d(hidden, w, strides=[2, 2], paddings=[1, 1], data_format=layout)

    check(chain, *CONVOLUTIONS["strided"].arrays(layout)[:2], tolerance=EQUAL)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["padded", "strided"])
def test_special_values_at_the_border_do_not_leak_into_the_padding(name, layout):
    case = CONVOLUTIONS[name]
    x, _, dy = arrays = case.arrays(layout)
    x[0, 0, 0, 0] = dy[0, 0, 0, 0] = np.inf
    x[-1, -1, -1, -1] = dy[-1, -1, -1, -1] = np.nan
    check(case.program(arrays, layout), *arrays, tolerance=EQUAL)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_filter_gradient_of_many_cells_does_not_drift(layout):
    case = Convolution([7, 2, 121, 123], [3, 2, 2, 2])
    arrays = case.arrays(layout, draw=lambda dtype, shape, seed: uniform(dtype, shape, 0, 1, seed))
    arrays[2][:] = 0.1
    check(case.program(arrays, layout, ["backward_filter"]), *arrays, tolerance=Tolerance(1e-6))


@pytest.mark.host_only
def test_huge_padding_takes_no_memory():
    x, w = whole_numbers("float32", [2, 2, 3, 3]), whole_numbers("float32", [3, 2, 3, 3], seed=1)
    steps = [2**20, 2**20]
    (y,) = run(lambda b, x, w: b.conv2d(x, w, strides=steps, paddings=steps), x, w)
    expected = np.zeros([2, 3, 3, 3], "float32")
    expected[:, :, 1, 1] = np.einsum("nchw,ochw->no", x, w)
    np.testing.assert_array_equal(y, expected)


@pytest.mark.host_only
def test_data_gradient_at_a_huge_dilation_takes_no_memory():
    """Only the middle tap reads a cell, and the first window's is the first."""
    w, dy = whole_numbers("float32", [3, 2, 3, 3]), whole_numbers("float32", [2, 3, 2, 2], seed=1)
    steps = {"strides": [3, 3], "paddings": [2**20] * 2, "dilations": [2**20] * 2}
    (dx,) = run(lambda b, *xs: b.conv(*xs, **steps, **FOR_DATA, output_shape=[2, 2, 5, 5]), w, dy)
    expected = np.zeros([2, 2, 5, 5], "float32")
    expected[..., ::3, ::3] = np.einsum("nohw,oc->nchw", dy, w[..., 1, 1])
    np.testing.assert_array_equal(dx, expected)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("direction", DIRECTIONS)
def test_windows_are_not_copied_into_a_matrix(direction, layout):
    """That matrix would be 25 times the size of x."""
    case = Convolution([4, 8, 64, 64], [8, 8, 5, 5], {"paddings": [2, 2]})
    arrays = case.arrays(layout)
    executable = compile_program(case.program(arrays, layout, [direction]), *arrays)
    assert executable.workspace_bytes <= 3 * arrays[0].nbytes


@pytest.mark.host_only
@pytest.mark.parametrize(("size", "stride"), [(3, 2), (7, 2), (4, 4), (50, 16)])
def test_data_gradient_multiplies_by_no_inserted_zeros(size, stride):
    extent = size + 40 * stride
    shapes = [[1, 2, extent, extent], [2, 2, size, size], [1, 2, 41, 41]]
    arrays = [np.zeros(shape, "float32") for shape in shapes]
    case = Convolution(*shapes[:2], {"strides": [stride, stride]})
    listing = explain("primitives", case.program(arrays, directions=["backward_data"]), *arrays)
    factors = re.findall(r"= contract (%\d+),", listing)
    domains = [re.search(rf"{factor}: float32\[(.*?)\]", listing)[1] for factor in factors]
    products = sum(math.prod(map(int, domain.split(","))) for domain in domains)
    assert 1 <= len(domains) <= 4
    assert products <= 1.2 * arrays[1].size * 41 * 41


X, W, DY = [1, 4, 8, 8], [6, 4, 3, 3], [1, 6, 6, 6]
ERRORS = [
    ([4, 8, 8], W, {}, "'x' must have 4 dimensions"),
    (X, [6, 4, 3], {}, "'w' must have 4 dimensions"),
    (X, [6, 3, 3, 3], {}, "'w' .* axis 1 must be 4"),
    (X, W, {"data_format": "NHWC"}, "'w' .* axis 3 must be 8"),
    (X, [6, 4, 9, 3], {}, "'w' .* does not fit in an extent of 8"),
    (X, [6, 4, 0, 3], {}, "'w' gives a window of 0 cells"),
    (X, [1, 4, 2**40, 1], {"dilations": [2**30, 1]}, r"'w' .* spans more than 2\^48"),
    (X, W, {"dilations": [1, 4]}, "'w' .* at dilation 4, which does not fit"),
    (X, W, {"groups": 0}, "'groups' must be positive"),
    (X, [6, 1, 3, 3], {"groups": 4}, "'groups' .* divide both"),
    (X, W, {"strides": [1]}, "'strides' must have 2 entries"),
    (X, W, {"strides": [1, 0]}, "'strides' must have entries from 1"),
    (X, W, {"dilations": [2**62, 1]}, "'dilations' must have entries from 1 to 2147483647"),
    (X, W, {"paddings": [-1, 0]}, "'paddings' must have entries from 0"),
    (X, W, {"paddings": [2**30, 2**30]}, r"'x' is padded to .* more than 2\^48"),
    (X, W, {"data_format": "CHWN"}, "'data_format' must be .*CHWN"),
    (X, W, {"padding_algorithm": "FULL"}, "'padding_algorithm' must be .*FULL"),
    (X, W, {"conv_type": "backward"}, "'conv_type' must be"),
    (W, DY, FOR_DATA, "'output_shape' must have 4 entries"),
    (W, DY, {**FOR_DATA, "output_shape": [1, 4, -8, 8]}, "'output_shape' has a negative"),
    (W, DY, {**FOR_DATA, "output_shape": [1, 4, 9, 8]}, r"'w' .* shape \[1, 6, 7, 6\]"),
    (X, DY, {"conv_type": "backward_filter", "output_shape": [6, 2, 3, 3]}, "'output_shape' gives"),
]


@pytest.mark.parametrize(("x", "w", "options", "message"), ERRORS)
def test_bad_arguments(x, w, options, message):
    x, w = (np.broadcast_to(np.float32(0), shape) for shape in (x, w))
    with pytest.raises(ValueError, match=f"conv: argument {message}"):
        record(lambda b, x, w: b.conv(x, w, **options), x, w)


@pytest.mark.parametrize(
    ("dtypes", "message"),
    [(["int32"] * 2, "'x' must be floating"), (["float32", "float16"], "'w' must have the dtype")],
)
def test_bad_dtypes(dtypes, message):
    with pytest.raises(ValueError, match=f"conv2d: argument {message}"):
        record(lambda b, x, w: b.conv2d(x, w), np.zeros(X, dtypes[0]), np.zeros(W, dtypes[1]))
