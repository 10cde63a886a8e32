"""AutoCast and Decomposer, which add instructions."""

import numpy as np
import pytest

from passes.rewriting import FUSION, Recorded, assert_all_match, rewrite
from support.compare import rounding_tolerance
from support.dtypes import HALVES
from support.samples import hard_values, uniform, whole_numbers

# These rewrites know no target.
pytestmark = pytest.mark.host_only

WIDENED_UNARY = [
    *("sin", "cos", "exp", "log", "log2", "log10", "sqrt", "rsqrt"),
    *("cbrt", "erf", "sinh", "cosh", "tanh", "asin", "acos", "atan"),
    *("asinh", "acosh", "atanh", "sigmoid", "gelu", "softmax", "reduce_sum", "reduce_prod"),
]


def images_and_parameters(dtype, layout, count):
    channels = 3 if layout == "NCHW" else 5
    parameter_dtype = "float32" if dtype in HALVES else dtype
    parameters = [uniform(parameter_dtype, [channels], 0.5, 2, seed) for seed in range(count)]
    return uniform(dtype, [2, 3, 4, 5], seed=9), parameters


@pytest.mark.parametrize("dtype", HALVES)
def test_auto_cast_wraps_the_listed_ops_and_changes_no_bit(dtype):
    def program(b, x):
        results = [getattr(b, op)(x) for op in WIDENED_UNARY]
        return [*results, b.pow(x, x), b.remainder(x, x), b.sum([x, x, x])]

    x = uniform(dtype, [5, 67], 0.5, 1.5)
    plain, widened = Recorded(program, x), Recorded(program, x)
    assert widened.apply(["AutoCast"]) == 3 * len(WIDENED_UNARY) + 4 + 4 + 5
    assert_all_match(widened.run(FUSION), plain.run([]))


def test_auto_cast_leaves_other_ops_and_dtypes():
    def program(b, x, y):
        return b.add(x, x), b.reduce_max(x), b.sqrt(y)

    arrays = whole_numbers("float16", [4]), uniform("float32", [4], 1, 2)
    assert rewrite(program, *arrays, passes=["AutoCast"]) == [
        "elementwise_add",
        "reduce_max",
        "sqrt",
    ]


def test_auto_cast_leaves_float32_parameters_of_a_batch_norm():
    x, parameters = images_and_parameters("float16", "NCHW", 4)
    recorded = Recorded(lambda b, *xs: b.batchnorm(*xs, is_test=False), x, *parameters)
    recorded.apply(["AutoCast"])
    assert recorded.ops() == ["cast", "batchnorm", "cast"]


def check_expansion(op, program, *arrays):
    """The op must be gone, and the results within its tolerance of NumPy's."""
    tolerance = rounding_tolerance(arrays[0].dtype.name, cancels=True)
    assert op not in rewrite(program, *arrays, passes=["Decomposer"], tolerance=tolerance)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_elementwise_expansions_change_no_bit(dtype):
    def program(b, x, y):
        return b.relu(x), b.relu_grad(x, y), b.gelu(x), b.sum([x, y, x]), b.sum([x])

    arrays = hard_values(dtype), hard_values(dtype, seed=1)[::-1]
    expanded = Recorded(program, *arrays)
    expanded.apply(["Decomposer"])
    assert not {"relu", "relu_grad", "gelu", "sum"} & set(expanded.ops())
    assert_all_match(expanded.run(FUSION), Recorded(program, *arrays).run([]))


@pytest.mark.parametrize("op", ["relu", "gelu", "softmax"])
@pytest.mark.parametrize("shape", [(1,), (3, 0), (4, 9)])
def test_activation_is_expanded(op, shape):
    check_expansion(op, lambda b, x: getattr(b, op)(x), uniform("float16", shape))


def test_expansions_keep_rank_0():
    def program(b, x):
        return b.relu(x), b.gelu(x), b.softmax(x), b.sum([x, x])

    results = Recorded(program, np.array(8, "float16")).run(["Decomposer"])
    assert_all_match(results, np.float16([8, 8, 1, 16]))


@pytest.mark.parametrize("axes", [[0], [0, 2]])
def test_softmax_is_expanded_over_its_axes(axes):
    check_expansion("softmax", lambda b, x: b.softmax(x, axes), uniform("float32", [3, 4, 5]) * 20)


@pytest.mark.parametrize(
    ("dout", "x", "y", "axis"),
    [
        ((), (), (), -1),
        ((2, 3), (), (2, 3), -1),
        ((3, 3), (3, 3), (3,), 0),
        ((2, 3, 4), (2, 1, 4), (3, 1), -1),
        ((1, 3), (1, 3), (3,), -1),
        ((2, 0), (0,), (2, 1), -1),
    ],
)
def test_gradient_of_add_is_expanded(dout, x, y, axis):
    arrays = [whole_numbers("float32", shape) for shape in (dout, x, y)]
    op = "elementwise_add_grad"
    check_expansion(op, lambda b, *xs: b.elementwise_add_grad(*xs, axis), *arrays)


def test_only_an_add_that_broadcasts_is_expanded():
    def program(b, x, y):
        return b.subtract(b.add(b.add(x, y), x), y)

    arrays = whole_numbers("int32", [3, 3]), whole_numbers("int32", [3])
    ops = rewrite(program, *arrays, passes=["Decomposer"])
    assert ops == ["broadcast_to", "elementwise_add", "elementwise_add", "subtract"]


@pytest.mark.parametrize(("k", "axis", "largest"), [(2, -1, True), (3, 0, False), (99, 1, True)])
def test_top_k_is_expanded(k, axis, largest):
    x = whole_numbers("float32", [5, 9])
    x[2, 3] = float("nan")
    check_expansion("top_k", lambda b, x: b.top_k(x, k, axis, largest), x)


@pytest.mark.parametrize(("shape", "k"), [((), 1), ((), 0), ((3,), 0), ((0,), 2)])
def test_top_k_of_one_value_or_none_keeps_its_shape(shape, k):
    recorded = Recorded(lambda b, x: b.top_k(x, k, -1, True), uniform("float32", shape))
    assert_all_match(recorded.run(["Decomposer"]), recorded.run([]))


@pytest.mark.parametrize(("dtype", "layout"), [("float16", "NCHW"), ("float64", "NHWC")])
@pytest.mark.parametrize("is_test", [True, False])
def test_batch_norm_is_expanded(dtype, layout, is_test):
    def program(b, *operands):
        return b.batchnorm(*operands, 0.01, 0.75, layout, is_test)

    x, parameters = images_and_parameters(dtype, layout, 4)
    check_expansion("batchnorm", program, x, *parameters)


def test_expanded_batch_norm_changes_no_bit_in_inference():
    x, parameters = images_and_parameters("float32", "NCHW", 4)
    recorded = Recorded(lambda b, *operands: b.batchnorm(*operands), x, *parameters)
    assert_all_match(recorded.run(["Decomposer"]), recorded.run([]))


@pytest.mark.parametrize(("dtype", "layout"), [("float16", "NHWC"), ("float64", "NCHW")])
def test_gradient_of_batch_norm_is_expanded(dtype, layout):
    def program(b, *operands):
        return b.batch_norm_grad(*operands, 0.01, layout)

    x, parameters = images_and_parameters(dtype, layout, 3)
    check_expansion("batch_norm_grad", program, uniform(dtype, x.shape), x, *parameters)
