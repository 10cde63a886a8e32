"""`pool2d` and `pool2d_grad`. Averages are summed in order, so they are compared exactly."""

import re

import numpy as np
import pytest

from support.compare import EQUAL, rounding_tolerance
from support.dtypes import FLOATS
from support.pooling_cases import POOLINGS, images
from support.programs import check, evaluate, explain, record
from support.samples import uniform


def with_gradients(types, keywords):
    def program(b, x, dy):
        results = []
        for pooling_type in types:
            y = b.pool2d(x, pooling_type, **keywords)
            results += [y, b.pool2d_grad(x, y, dy, pooling_type, **keywords)]
        return results

    return program


def check_pooling(x, types=("max", "avg"), tolerance=EQUAL, **keywords):
    (y,) = evaluate(lambda b, x: b.pool2d(x, "max", **keywords), x)
    dy = uniform(x.dtype.name, y.shape, seed=1)
    check(with_gradients(types, keywords), x, dy, tolerance=tolerance)


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("name", POOLINGS)
def test_windows(name, layout):
    size, keywords = POOLINGS[name]
    x = images("float32", size, layout)
    x[1] = images("float32", size, layout, has_ties=True)[1]
    check_pooling(x, data_format=layout, **keywords)


@pytest.mark.parametrize("dtype", [dtype for dtype in FLOATS if dtype != "float32"])
@pytest.mark.parametrize("name", ["ceil_inclusive", "adaptive_uneven"])
def test_dtypes(name, dtype):
    size, keywords = POOLINGS[name]
    check_pooling(images(dtype, size, "NCHW"), **keywords)


def test_any_case_and_any_layout():
    x = images("float32", (4, 5), "NCHW")
    check_pooling(x, ("MAX", "Avg"), kernel_size=[2], data_format="AnyLayout")


@pytest.mark.parametrize("name", ["one_entry", "much_overlap", "adaptive_uneven"])
def test_special_values(name):
    """A NaN is a maximum, and padding does not win against -inf."""
    size, keywords = POOLINGS[name]
    x = images("float32", size, "NCHW")
    x[0, 0] = -np.inf
    x[0, 1, 2, 3] = x[0, 1, 2, 4] = x[0, 1, -1, -1] = np.nan
    x[0, 2, 1, 1] = x[0, 2, 4, 9] = np.inf
    check_pooling(x, **keywords)


def test_an_infinite_gradient_reaches_only_its_window():
    keywords = {"kernel_size": [3], "stride": [2]}
    dy = uniform("float32", [2, 3, 3, 4])
    dy[0, 0, 1, 1], dy[1, 1, 2, 3] = np.inf, np.nan
    program = with_gradients(("max", "avg"), keywords)
    check(program, images("float32", (7, 9), "NCHW"), dy, tolerance=EQUAL)


@pytest.mark.parametrize(
    "keywords",
    [
        {"kernel_size": [2], "stride": [2], "padding": [1, 1], "ceil_mode": True},
        {"kernel_size": [1], "padding": [2, 1], "exclusive": False},
        {"kernel_size": [2**31 - 1], "stride": [2**30 + 1], "padding": [2**31 - 1] * 2},
        {"kernel_size": [2], "stride": [2**31 - 1], "ceil_mode": True},
    ],
)
def test_windows_outside_the_image(keywords):
    check_pooling(images("float32", (5, 7), "NCHW"), **keywords)


@pytest.mark.parametrize("shape", [[0, 2, 4, 4], [2, 0, 4, 4], [2, 2, 0, 4]])
@pytest.mark.parametrize(
    "keywords", [{}, {"padding": [1, 1]}, {"adaptive": True}, {"global_pooling": True}]
)
def test_empty_images(shape, keywords):
    check_pooling(uniform("float32", shape), kernel_size=[2], **keywords)


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
def test_long_averages_do_not_drift(layout):
    x = np.full_like(images("float32", (400, 300), layout, channels=2), 0.1)
    keywords = {"kernel_size": [1], "global_pooling": True, "data_format": layout}
    check_pooling(x, ["avg"], rounding_tolerance("float32"), **keywords)


@pytest.mark.host_only
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("name", ["one_entry", "global", "adaptive_uneven"])
def test_threaded(name, layout):
    x = images("float32", (57, 67), layout, channels=35)
    check_pooling(x, data_format=layout, **POOLINGS[name][1])


def test_fused_with_neighbours():
    def program(b, x):
        pooled = b.pool2d(b.relu(b.transpose(x, [0, 3, 1, 2])), "max", [3], [2], [1, 1])
        return b.abs(b.pool2d(b.scale(pooled, -2.0), "avg", [2], [1], [1, 0]))

    check(program, images("float32", (11, 13), "NHWC"), tolerance=EQUAL)


def listing(stage, size, **keywords):
    """Of both poolings with two gradients each, so that there is much to share."""

    def program(b, x):
        results = []
        for pooling_type in ("max", "avg"):
            y = b.pool2d(x, pooling_type, **keywords)
            results += [b.pool2d_grad(x, y, dy, pooling_type, **keywords) for dy in (y, b.abs(y))]
        return results

    return explain(stage, program, np.empty([1, 1, size, size], "float32"))


@pytest.mark.parametrize(
    "keywords",
    [
        {"kernel_size": [31], "padding": [15, 15]},
        {"kernel_size": [31], "stride": [2], "ceil_mode": True},
        {"kernel_size": [301], "stride": [3], "padding": [200, 200]},
        {"kernel_size": [7, 193], "adaptive": True},
    ],
)
def test_no_buffer_grows_with_the_window(keywords):
    sizes = re.findall(r"b\d+: \w+\[(\d+)\]", listing("schedule", 200, **keywords))
    assert 200**2 <= max(map(int, sizes)) <= 2 * 200**2


def test_code_does_not_grow_with_the_window():
    small, large = (listing("ir", 4000, kernel_size=[k], padding=[k // 2] * 2) for k in (35, 1001))
    assert large.count("\n") < 2 * small.count("\n")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"pooling_type": "sum"}, "'pooling_type' must be"),
        ({"kernel_size": []}, "'kernel_size' must have 1 or 2 entries"),
        ({"kernel_size": [2, 0]}, "'kernel_size' must have entries from 1"),
        ({"kernel_size": [0], "adaptive": True}, "'kernel_size' must have entries from 1"),
        ({"kernel_size": [6]}, "'kernel_size' .* does not fit"),
        ({"kernel_size": [2**31 - 1], "adaptive": True}, r"'kernel_size' .* more than 2\^48"),
        ({"stride": [1, 1, 1]}, "'stride' must have 1 or 2 entries"),
        ({"stride": [0]}, "'stride' must have entries from 1"),
        ({"padding": [1]}, "'padding' must have 2 or 4 entries"),
        ({"padding": [-1, 0]}, "'padding' must have entries from 0"),
        ({"padding": [2**62, 0]}, "'padding' must have entries from 0"),
        ({"data_format": "NCDHW"}, "'data_format' must be"),
        ({"padding_algorithm": "FULL"}, "'padding_algorithm' must be"),
    ],
)
def test_refused_attributes(keywords, message):
    keywords = {"pooling_type": "max", "kernel_size": [2], **keywords}
    x = images("float32", (5, 5), "NCHW")
    with pytest.raises(ValueError, match=f"pool2d: argument {message}"):
        record(lambda b, x: b.pool2d(x, **keywords), x)
    with pytest.raises(ValueError, match=f"pool2d_grad: argument {message}"):
        record(lambda b, x: b.pool2d_grad(x, x, x, **keywords), x)


@pytest.mark.parametrize(
    ("name", "dtype", "shape", "message"),
    [
        ("x", "int32", [1, 1, 4, 4], "must be floating point"),
        ("x", "float32", [1, 4, 4], "must have 4 dimensions"),
        ("y", "float32", [1, 1, 4, 4], "must be what pooling 'x' gives"),
        ("y", "float64", [1, 1, 3, 3], "must have the dtype"),
        ("dy", "float32", [1, 1, 3, 1], "must have the shape of 'y'"),
        ("dy", "float16", [1, 1, 3, 3], "must have the dtype"),
    ],
)
def test_refused_operands(name, dtype, shape, message):
    y = np.zeros([1, 1, 3, 3], "float32")
    operands = {"x": np.zeros([1, 1, 4, 4], "float32"), "y": y, "dy": y}
    operands[name] = np.zeros(shape, dtype)
    with pytest.raises(ValueError, match=f"pool2d_grad: argument '{name}' {message}"):
        record(lambda b, *xs: b.pool2d_grad(*xs, "max", [2]), *operands.values())
