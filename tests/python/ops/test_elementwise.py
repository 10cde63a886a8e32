"""The elementwise ops that have attributes or a signature of their own."""

import numpy as np
import pytest

from support.compare import EQUAL, rounding_tolerance
from support.dtypes import ALL, FLOATS, INTS, NUMBERS
from support.programs import check
from support.reference.casts import cast
from support.samples import SHAPES, hard_pairs, hard_values, uniform, whole_numbers

# Exact on small whole numbers, whichever way the op is computed.
PROGRAMS = {
    "scale": lambda b, x, y: b.scale(x, 3.0, -2.0),
    "select": lambda b, x, y: b.select(b.less_than(x, y), x, y),
    "sum": lambda b, x, y: b.sum([x, y, x]),
    "isclose": lambda b, x, y: b.isclose(x, y, 0.25, 1.0),
    "relu6": lambda b, x, y: b.relu6(x),
    "dropout_infer": lambda b, x, y: b.dropout_infer(x, 0.25),
    "relu_grad": lambda b, x, y: b.relu_grad(x, y),
    "elementwise_add_grad": lambda b, x, y: b.elementwise_add_grad(b.negative(x), x, y),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("op", PROGRAMS)
def test_shapes(op, shape):
    dtype = FLOATS[(list(PROGRAMS).index(op) + list(SHAPES).index(shape)) % len(FLOATS)]
    x, y = (whole_numbers(dtype, SHAPES[shape], -9, 9, seed) for seed in (1, 2))
    check(PROGRAMS[op], x, y, tolerance=EQUAL)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("attributes", [(), (0.1, 0.7), (0.1, 0.7, False), (-3.0,), (0.0, 1.0)])
def test_scale_floats(attributes, dtype):
    tolerance = rounding_tolerance(dtype, cancels=True)
    check(lambda b, x: b.scale(x, *attributes), hard_values(dtype), tolerance=tolerance)


@pytest.mark.parametrize("dtype", INTS)
@pytest.mark.parametrize("attributes", [(2.9, 1.9), (-3.5, 100.0, False), (0.5, 7.0)])
def test_scale_truncates_its_attributes_for_integers(attributes, dtype):
    check(lambda b, x: b.scale(x, *attributes), hard_values(dtype))


def test_scale_of_a_half_rounds_once():
    # The product alone would overflow float16.
    check(lambda b, x: b.scale(x, 2.0, -60000.0), np.full(37, 40000, np.float16))


@pytest.mark.parametrize("dtype", ALL)
def test_select(dtype):
    x, y = hard_pairs(dtype)
    check(lambda b, *operands: b.select(*operands), uniform("bool", x.shape), x, y)


@pytest.mark.parametrize("dtype", NUMBERS)
@pytest.mark.parametrize("count", [1, 2, 5])
def test_sum_adds_left_to_right(count, dtype):
    check(lambda b, *terms: b.sum(terms), *(hard_values(dtype, seed) for seed in range(count)))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("attributes", [(), (0.25, 0.0), (0.0, 0.5), (0.0, 0.0, True)])
def test_isclose(attributes, dtype):
    x, y = hard_pairs(dtype)
    # These straddle the default rtol.
    base = uniform("float64", [201], -100, 100)
    x = np.concatenate([x, cast(base * 1.000005, dtype), cast(base * 1.00002, dtype)])
    y = np.concatenate([y, cast(base, dtype), cast(base, dtype)])
    check(lambda b, x, y: b.isclose(x, y, *attributes), x, y)


def test_isclose_broadcasts():
    x, y = whole_numbers("float32", [5, 1], seed=1), whole_numbers("float32", [19], seed=2)
    check(lambda b, x, y: b.isclose(x, y, 0.5, 0.0), x, y)


@pytest.mark.parametrize("dtype", NUMBERS)
@pytest.mark.parametrize("attributes", [(), (2.0,), (10.3,)])
def test_relu6(attributes, dtype):
    check(lambda b, x: b.relu6(x, *attributes), hard_values(dtype), tolerance=EQUAL)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("attributes", [(), (0.0,), (0.1,), (1.0,), (0.3, "upscale_in_train")])
def test_dropout_infer_of_special_values(attributes, dtype):
    tolerance = rounding_tolerance(dtype)
    check(lambda b, x: b.dropout_infer(x, *attributes), hard_values(dtype), tolerance=tolerance)


@pytest.mark.parametrize("dtype", NUMBERS)
def test_relu_grad(dtype):
    check(lambda b, dout, x: b.relu_grad(dout, x), *hard_pairs(dtype))


def check_add_grad(dtype, out_shape, x_shape, y_shape, axis):
    arrays = [whole_numbers(dtype, shape) for shape in (out_shape, x_shape, y_shape)]
    check(lambda b, *operands: b.elementwise_add_grad(*operands, axis), *arrays, tolerance=EQUAL)


@pytest.mark.parametrize("dtype", NUMBERS)
def test_add_grad_dtypes(dtype):
    check_add_grad(dtype, [5, 19], [5, 1], [19], -1)


@pytest.mark.parametrize(
    ("out_shape", "x_shape", "y_shape", "axis"),
    [
        pytest.param([5, 19], [5, 19], [], -1, id="scalar"),
        pytest.param([5, 19], [1], [5, 19], -1, id="one_element"),
        pytest.param([5, 5, 5], [5, 5, 5], [5], 0, id="leading_axis"),
        pytest.param([2, 3, 4, 17], [3, 4], [2, 3, 4, 17], 1, id="axis_places_x"),
        pytest.param([2, 3, 4, 17], [2, 1, 4, 17], [3, 1], 1, id="both_stretch"),
        pytest.param([0, 4], [0, 4], [1, 4], -1, id="empty_sum"),
        pytest.param([8, 33, 23, 23], [8, 33, 23, 23], [33], 1, id="threaded_channels"),
    ],
)
def test_add_grad_sums_over_broadcast_axes(out_shape, x_shape, y_shape, axis):
    check_add_grad("float32", out_shape, x_shape, y_shape, axis)
