"""`layer_norm`, `rms_norm`, `batchnorm` and `batch_norm_grad`."""

import numpy as np
import pytest

from cinn.frontend import NetBuilder
from support.compare import assert_matches, rounding_tolerance
from support.dtypes import FLOATS, HALVES
from support.programs import check, compile_program, evaluate, run
from support.samples import uniform, whole_numbers


def check_norm(program, *arrays):
    """Like `check`, but each result has the tolerance of its own dtype."""
    pairs = zip(run(program, *arrays), evaluate(program, *arrays), strict=True)
    for position, (actual, expected) in enumerate(pairs):
        tolerance = rounding_tolerance(expected.dtype.name, cancels=True)
        assert_matches(actual, expected, tolerance, label=f"output {position}")


def parameters(dtype, shape, count):
    dtype = "float32" if dtype in HALVES else dtype
    return [uniform(dtype, shape, 0.5, 1.5, seed) for seed in range(1, count + 1)]


# The input's shape and `begin_norm_axis`.
ROWS = {
    "vector": ([131], 0),
    "one_column": ([4, 1], -1),
    "no_rows": ([0, 5], 1),
    "empty_rows": ([5, 0], 1),
    "short_rows": ([67, 3], 1),
    "rows_with_tail": ([2, 3, 257], -1),
    "two_axes": ([3, 5, 7], -2),
    "all_axes": ([3, 5, 7], 0),
    "rank_six": ([2, 3, 1, 5, 1, 7], 3),
    "threaded_rows": ([521, 257], 1),
    "threaded_long_rows": ([2, 100_003], 1),
}


@pytest.mark.parametrize("layout", ROWS)
def test_layer_and_rms_layouts(layout):
    dtype = FLOATS[list(ROWS).index(layout) % len(FLOATS)]
    shape, begin = ROWS[layout]
    scale, bias = parameters(dtype, shape[begin:], 2)

    def program(b, x, scale, bias):
        return [b.layer_norm(x, scale, bias, 1e-3, begin), b.rms_norm(x, scale, 1e-3, begin)]

    check_norm(program, uniform(dtype, shape, -3, 5), scale, bias.ravel())


@pytest.mark.parametrize("dtype", FLOATS)
def test_layer_and_rms_with_defaults_and_parameters_like_x(dtype):
    def program(b, x, w):
        layer = [b.layer_norm(x), b.layer_norm(x, scale=w), b.layer_norm(x, bias=w)]
        return [*layer, b.rms_norm(x), b.rms_norm(x, w)]

    # So small that epsilon matters.
    check_norm(program, uniform(dtype, [5, 37], -0.01, 0.01), uniform(dtype, [37], -1, 1, seed=1))


def test_squares_of_halves_do_not_overflow():
    check_norm(lambda b, x: [b.layer_norm(x), b.rms_norm(x)], uniform("float16", [3, 37], 0, 6e4))


def test_special_values_stay_in_their_row():
    x = uniform("float32", [6, 37])
    x[1, 36], x[2, 0], x[3], x[4] = np.nan, np.inf, 0, 0.1
    check_norm(lambda b, x: [b.layer_norm(x), b.rms_norm(x)], x)


@pytest.mark.parametrize("offset", [1e3, -1e6])
def test_variance_does_not_cancel_far_from_zero(offset):
    def program(b, x, *parameters):
        return [b.layer_norm(x, begin_norm_axis=1), *b.batchnorm(x, *parameters, is_test=False)]

    x = uniform("float32", [4, 3, 9, 11], offset - 1, offset + 1)
    check_norm(program, x, *parameters("float32", [3], 4))


IMAGES = {
    "one_pixel": [1, 1, 1, 1],
    "no_images": [0, 3, 2, 3],
    "no_channels": [2, 0, 3, 0],
    "features": [37, 19, 1, 1],
    "equal_extents": [5, 5, 5, 5],
    "tails": [3, 7, 9, 19],
    "threaded": [8, 19, 31, 29],
}


def image_case(image, layout):
    turn = list(IMAGES).index(image) + 2 * (layout == "NHWC")
    shape = IMAGES[image]
    return FLOATS[turn % len(FLOATS)], shape, [shape[3 if layout == "NHWC" else 1]]


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("image", IMAGES)
def test_batchnorm_in_both_modes(image, layout):
    def program(b, *operands):
        inference = b.batchnorm(*operands, 0.01, 0.7, layout)
        return inference + b.batchnorm(*operands, 0.01, 0.7, layout, is_test=False)

    dtype, shape, channels = image_case(image, layout)
    check_norm(program, uniform(dtype, shape, -3, 5), *parameters(dtype, channels, 4))


@pytest.mark.parametrize(("dtype", "other"), [("float64", "float32"), ("float32", "float64")])
def test_batch_norms_with_parameters_of_the_other_width(dtype, other):
    def program(b, x, scale, *rest):
        results = b.batchnorm(x, scale, *rest, is_test=False)
        return results + b.batch_norm_grad(x, x, scale, *rest[1:])

    check_norm(program, uniform(dtype, [2, 3, 4, 5], -3, 5), *parameters(other, [3], 4))


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("image", IMAGES)
def test_batch_norm_grad(image, layout):
    dtype, shape, channels = image_case(image, layout)
    scale, variance = parameters(dtype, channels, 2)
    # Whole numbers, so that sums which cancel are still exact.
    dy, x = (whole_numbers(dtype, shape, -2, 2, seed) for seed in (1, 2))
    mean = whole_numbers(scale.dtype.name, channels, -1, 1)
    check_norm(lambda b, *v: b.batch_norm_grad(*v, 0.01, layout), dy, x, scale, mean, variance)


def test_batch_norm_grad_is_the_derivative_of_batchnorm():
    x, dy, step = (uniform("float64", [3, 2, 4, 5], seed=seed) for seed in range(3))
    scale, bias = parameters("float64", [2], 2)

    def loss(x):
        y = evaluate(lambda b: b.batchnorm(x, scale, bias, bias, bias, is_test=False))[0]
        return (y * dy).sum()

    def program(b, x, dy, scale):
        _, mean, variance, _, _ = b.batchnorm(x, scale, scale, scale, scale, is_test=False)
        return b.batch_norm_grad(dy, x, scale, mean, variance)

    dx = run(program, x, dy, scale)[0]
    slope = (loss(x + 1e-5 * step) - loss(x - 1e-5 * step)) / 2e-5
    assert (dx * step).sum() == pytest.approx(slope, rel=1e-7)


def test_batchnorm_defaults_and_any_layout():
    def program(b, *operands):
        return b.batchnorm(*operands) + b.batchnorm(*operands, data_layout="AnyLayout", is_test=0)

    x = uniform("float32", [2, 3, 4, 5], -0.01, 0.01)
    tolerance = rounding_tolerance("float32", cancels=True)
    check(program, x, *parameters("float32", [3], 4), tolerance=tolerance)


@pytest.mark.parametrize(
    "program",
    [
        pytest.param(lambda b, x, w: b.layer_norm(x, w, w), id="layer_norm"),
        pytest.param(lambda b, x, w: b.rms_norm(x, w), id="rms_norm"),
        pytest.param(lambda b, x, w: b.batchnorm(x, w, w, w, w), id="batchnorm"),
    ],
)
def test_is_one_kernel(program):
    x, w = np.zeros([8, 256, 4, 256], np.float32), np.zeros(256, np.float32)
    assert compile_program(program, x, w).num_kernels == 1


REFUSALS = [
    (lambda b, v: b.layer_norm(v([2, 3], "int32")), "layer_norm: .*'x' must be floating point"),
    (lambda b, v: b.layer_norm(v([])), "'begin_norm_axis' is -1, which is out of range"),
    (lambda b, v: b.rms_norm(v([2, 3]), begin_norm_axis=2), "'begin_norm_axis' is 2"),
    (lambda b, v: b.rms_norm(v([2, 3]), epsilon=-1), "rms_norm: .*'epsilon' must be finite"),
    (lambda b, v: b.layer_norm(v([2, 3]), v([2])), r"'scale' must have the shape .* \[3\]"),
    (lambda b, v: b.layer_norm(v([2, 3]), bias=v([1, 3])), "'bias' must have the shape"),
    (lambda b, v: b.rms_norm(v([2, 3]), v([3], "float64")), "'scale' must be float32, since"),
    (lambda b, v: b.batchnorm(v([2, 3]), *[v([3])] * 4), "batchnorm: .*'x' must have rank 4"),
    (lambda b, v: b.batchnorm(v(), *[v([3])] * 3, v([5])), r"'variance' must have shape \[3\]"),
    (
        lambda b, v: b.batchnorm(v(), *[v([3])] * 3, v([3], "half")),
        "'variance' must have the dtype",
    ),
    (lambda b, v: b.batchnorm(v(), *[v([3], "half")] * 4), "'scale' must be float32"),
    (lambda b, v: b.batchnorm(v(), *[v([3])] * 4, data_layout="CHWN"), "'data_layout' must be"),
    (
        lambda b, v: b.batch_norm_grad(v(), v([1, 3, 4, 5]), *[v([3])] * 3),
        "'x' must have the shape",
    ),
    (lambda b, v: b.batch_norm_grad(v(), v(), *[v([3])] * 3, np.nan), "'epsilon' must be finite"),
]


@pytest.mark.parametrize(("program", "message"), REFUSALS)
def test_refusals(program, message):
    b = NetBuilder()
    with pytest.raises(ValueError, match=message):
        program(b, lambda shape=(2, 3, 4, 5), dtype="float32": b.create_input(dtype, shape, ""))


def test_instruction_cannot_claim_an_operand_that_it_lacks():
    b = NetBuilder()
    b.layer_norm(b.create_input("float32", [2, 3], "x"))
    with pytest.raises(ValueError, match="must say which operands follow 'x'"):
        b.build()[0].set_attr("has_bias", True)
