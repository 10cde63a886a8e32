"""Small programs of the kinds that fusing compilers get wrong, with their known results."""

import numpy as np
import pytest

from support.compare import EQUAL, EXACT, Tolerance, assert_matches
from support.fusion_modes import run_fetching_intermediates, run_unfused
from support.programs import run
from support.samples import iota

nan, inf = np.nan, np.inf
f16, f32 = np.float16, np.float32


@pytest.fixture(params=[run, run_fetching_intermediates, run_unfused])
def expect(request):
    """Checks a program's results under one way of running it."""

    def check(program, inputs, expected, tolerance=EXACT):
        results = request.param(program, *inputs)
        for position, pair in enumerate(zip(results, expected, strict=True)):
            assert_matches(*pair, tolerance, label=f"output {position}")

    return check


@pytest.fixture(params=[1, 67], ids=["as_given", "repeated"])
def expect_elementwise(request, expect):
    """Also repeats the data, so that each value lands in a vector body and in a tail."""

    def check(program, inputs, expected, tolerance=EXACT):
        inputs = [np.tile(array, request.param) for array in inputs]
        expected = [np.tile(array, request.param) for array in expected]
        expect(program, inputs, expected, tolerance)

    return check


def constant(b, value):
    return b.fill_constant([1], value, dtype="float32")


def test_max_and_min_keep_nan(expect_elementwise):
    expect_elementwise(
        lambda b, x, y: [b.max(x, y), b.min(x, y), b.relu(x)],
        [f32([nan, 3, -2]), f32([5, nan, -4])],
        [f32([nan, nan, -2]), f32([nan, nan, -4]), f32([nan, 3, 0])],
    )


@pytest.mark.parametrize("repeats", [1, 67])
def test_reduce_max_keeps_nan(expect, repeats):
    expect(lambda b, x: b.reduce_max(x), [np.tile(f32([nan, 3, -2]), repeats)], [f32([nan])])


def test_integer_identities_are_not_applied_to_floats(expect_elementwise):
    expect_elementwise(
        lambda b, x: [b.multiply(x, constant(b, 0)), b.subtract(x, x), b.divide(x, x)],
        [f32([inf, -2, 0])],
        [f32([nan, -0.0, 0]), f32([nan, 0, 0]), f32([nan, 1, nan])],
    )


def test_overflow_is_not_rewritten_away(expect_elementwise):
    expect_elementwise(
        lambda b, x, y: [b.log(b.exp(x)), b.sqrt(b.multiply(y, y))],
        [f32([150, -150]), f32([-4e25, 1e-30])],
        [f32([inf, -inf]), f32([inf, 0])],
    )


def test_one_value_is_rounded_one_way(expect_elementwise):
    def program(b, x, y):
        product = b.multiply(x, y)
        return b.subtract(product, product)

    expect_elementwise(program, [f32([1000.1]), f32([3000.7])], [f32([0])])


def test_division_is_not_approximated(expect_elementwise):
    expect_elementwise(
        lambda b, x, y: [b.divide(x, y), b.divide(x, constant(b, 41))],
        [f32([41, 82]), f32([41, 41])],
        [f32([1, 2]), f32([1, 2])],
    )


def test_the_two_zeros_are_different_constants_in_one_program(expect_elementwise):
    expect_elementwise(
        lambda b, x: [b.divide(x, constant(b, 0.0)), b.divide(x, constant(b, -0.0))],
        [f32([3])],
        [f32([inf]), f32([-inf])],
    )


def test_the_two_zeros_are_different_constants_in_two_programs(expect_elementwise):
    expect_elementwise(lambda b, x: b.divide(x, constant(b, 0.0)), [f32([3])], [f32([inf])])
    expect_elementwise(lambda b, x: b.divide(x, constant(b, -0.0)), [f32([3])], [f32([-inf])])


def test_lowest_integer_over_minus_one_wraps(expect_elementwise):
    expect_elementwise(
        lambda b, x, y: b.floor_divide(x, y),
        [np.int64([-(2**63), 7]), np.int64([-1, -1])],
        [np.int64([-(2**63), -7])],
    )


def test_shift_by_the_width_or_more(expect_elementwise):
    expect_elementwise(
        lambda b, x, count: [b.left_shift(x, count), b.right_shift(x, count)],
        [np.int32([5, -20, 5]), np.int32([32, 40, 31])],
        [np.int32([0, 0, -(2**31)]), np.int32([0, -1, 0])],
    )


def test_integer_intermediate_wraps(expect_elementwise):
    def program(b, x, y):
        difference = b.subtract(x, y)
        return [b.cast(difference, "int32"), b.greater_than(difference, y)]

    inputs = [np.uint8([3, 90]), np.uint8([10, 20])]
    expect_elementwise(program, inputs, [np.int32([249, 70]), np.array([True, True])])


def test_lossy_pair_of_casts_stays(expect_elementwise):
    expect_elementwise(
        lambda b, x: b.cast(b.cast(x, "float16"), "float32"),
        [f32([2049, 0.1, 70000])],
        [f32([2048, 0.099975586, inf])],
    )


def test_float16_intermediate_is_narrow(expect_elementwise):
    def program(b, x):
        doubled = b.add(x, x)
        return [b.is_inf(doubled), b.subtract(doubled, x)]

    expect_elementwise(program, [f16([40000])], [np.array([True]), f16([inf])])
    expect_elementwise(lambda b, x: b.add(x, x), [f16([40000])], [f16([inf])])


def test_float16_accumulates_in_float32(expect):
    expect(lambda b, x: b.reduce_sum(x, [0]), [np.ones([5000, 3], f16)], [f16([5000] * 3)])


@pytest.mark.parametrize(("shape", "axis"), [([2, 10**7], 1), ([10**7, 2], 0)])
def test_long_sum_does_not_drift(shape, axis):
    (result,) = run(lambda b, x: b.reduce_sum(x, [axis]), np.full(shape, 0.1, f32))
    assert_matches(result, f32([1e6, 1e6]), Tolerance(rtol=1e-5))


def test_idle_lanes_stay_out_of_a_reduction(expect):
    expect(
        lambda b, x, y: [b.reduce_max(x), b.reduce_min(y)],
        [np.arange(-100, -63, dtype=np.int8), np.arange(236, 199, -1).astype(np.uint8)],
        [np.int8([-64]), np.uint8([200])],
    )


def test_math_functions_are_accurate_near_zero(expect_elementwise):
    expect_elementwise(
        lambda b, x: [b.erf(x), b.atanh(x), b.tanh(x)],
        [f32([3e-9])],
        [f32([3.3851375e-9]), f32([3e-9]), f32([3e-9])],
        Tolerance(rtol=1e-5),
    )


def test_math_functions_at_extremes(expect_elementwise):
    expect_elementwise(
        lambda b, x: [b.tanh(x), b.sigmoid(x), b.exp(x), b.gelu(x)],
        [f32([-200, 200])],
        [f32([-1, 1]), f32([0, 1]), f32([0, inf]), f32([0, 200])],
        EQUAL,
    )


def test_tanh_never_exceeds_one():
    first, last = f32([4, 12]).view(np.int32)
    every_value = np.arange(first, last + 1, dtype=np.int32).view(f32)
    (result,) = run(lambda b, x: b.tanh(x), every_value)
    assert result.max() == 1


def test_empty_tensor(expect):
    expect(
        lambda b, x: [b.reduce_sum(x, [1]), b.reduce_prod(x, [1]), b.reduce_sum(x, [0]), b.relu(x)],
        [np.zeros([2, 0], f32)],
        [f32([0, 0]), f32([1, 1]), f32([]), f32([[], []])],
    )


def test_reduction_through_broadcast_and_reshape(expect):
    def program(b, x):
        spread = b.broadcast_to(b.reduce_sum(x, [1]), [2, 3], [0])
        return b.broadcast_to(b.reshape(spread, [3, 2]), [2, 3, 2], [1, 2])

    expect(program, [iota(2, 3)], [f32([[[3, 3], [3, 12], [12, 12]]] * 2)])


def test_axes_of_size_one(expect):
    expect(
        lambda b, x, y: b.add(b.reduce_sum(x, [0, 2]), y),
        [iota(1, 3, 1), f32([[10], [20]])],
        [f32([[10, 11, 12], [20, 21, 22]])],
    )


def test_negative_stride_reaches_the_first_element(expect):
    expect(lambda b, x: b.slice(x, [0], [-1], [-8], strides=[-3]), [iota(7)], [f32([6, 3, 0])])


@pytest.mark.parametrize("repeats", [1, 16, 17])
def test_masked_softmax(expect, repeats):
    x = np.tile(f32([[-inf, -inf, 2, 2], [-inf] * 4]), repeats)
    expected = np.tile(f32([[0, 0, 0.5 / repeats, 0.5 / repeats], [nan] * 4]), repeats)
    expect(lambda b, x: b.softmax(x, [1]), [x], [expected])


def test_bad_data_gives_documented_values(expect_elementwise):
    def program(b, x, y, z):
        return [b.floor_divide(x, y), b.cast(z, "int32")]

    inputs = [np.int32([9, 9, 9]), np.int32([0, 0, 2]), f32([nan, 1e20, 2.5])]
    expect_elementwise(program, inputs, [np.int32([0, 0, 4]), np.int32([0, 2**31 - 1, 2])])


def test_zero_d_tensor(expect):
    expect(
        lambda b, x, y: [b.exp(b.subtract(x, x)), b.add(x, y)],
        [np.array(2, f32), f32([1, 2])],
        [np.array(1, f32), f32([3, 4])],
    )


def test_index_beyond_32_bits():
    def program(b, p, q):
        regrouped = b.reshape(b.add(p, q), [43000, 50000])
        return b.slice(regrouped, [0, 1], [42999, 49997], [43000, 50000])

    p = (np.arange(50000) % 100).astype(np.uint8).reshape(-1, 1)
    q = (np.arange(43000) % 7).astype(np.uint8).reshape(1, -1)
    assert_matches(*run(program, p, q), np.uint8([[102, 103, 104]]))


def test_long_chain_does_not_overflow_the_stack():
    def program(b, x, y):
        for _ in range(20000):
            x = b.add(x, y)
        return x

    assert_matches(*run(program, f32([0, 5]), f32([1, 2])), f32([20000, 40005]))


def test_diamonds_do_not_explode():
    def program(b, x):
        for _ in range(64):
            x = b.scale(b.add(x, b.reverse(x, [0])), 0.5)
        return x

    assert_matches(*run(program, f32([1, 2, 3, 6])), f32([3.5, 2.5, 2.5, 3.5]))
