"""The reductions."""

import itertools

import numpy as np
import pytest

from support.compare import EQUAL, assert_matches, rounding_tolerance
from support.dtypes import FLOATS, INTS, NUMBERS
from support.programs import check, record, run
from support.reference.casts import cast
from support.samples import iota, random_bits, special_values, uniform, whole_numbers

DTYPES = {
    **dict.fromkeys(["reduce_sum", "reduce_prod", "reduce_max", "reduce_min"], NUMBERS),
    **dict.fromkeys(["reduce_all", "reduce_any"], ("bool",)),
}

# The input's shape and the reduced axes.
LAYOUTS = {
    "zero_d": ([], []),
    "one_element": ([1], [0]),
    "unit_axis": ([5, 1, 19], [1]),
    "nothing_kept": ([0, 5], [1]),
    "everything": ([3, 5, 7], []),
    "negative_axes": ([3, 5, 7], [-1, -3]),
    "short_rows": ([67, 3], [1]),
    "one_vector": ([4, 16], [1]),
    "rows_with_tail": ([5, 257], [1]),
    "short_columns": ([3, 67], [0]),
    "columns_with_tail": ([257, 21], [0]),
    "middle": ([3, 33, 17], [1]),
    "alternating": ([2, 3, 4, 5, 3, 2], [0, 2, 4]),
    "threaded_everything": ([300_007], [0]),
    "threaded_few_rows": ([3, 100_003], [1]),
    "threaded_many_rows": ([1031, 257], [1]),
    "threaded_short_rows": ([100_003, 2], [1]),
    "threaded_few_columns": ([100_003, 3], [0]),
    "threaded_many_columns": ([257, 1031], [0]),
    "threaded_middle": ([7, 1031, 33], [1]),
    "threaded_channels": ([16, 19, 23, 29], [0, 2, 3]),
}


def revealing_data(op, dtype, shape, axes):
    """Data with an exact result in any order, which a missed or repeated element changes."""
    length = int(np.prod([shape[axis] for axis in axes] if axes else shape))
    rng = np.random.default_rng(0)
    if dtype == "bool":
        rare = np.asarray(rng.random(shape) < 0.7 / length)
        return rare if op == "reduce_any" else np.asarray(~rare)
    if op == "reduce_prod" and dtype in INTS:
        return np.asarray(random_bits(dtype, shape) | 1, dtype)  # Odd factors never wrap to 0.
    if op == "reduce_prod":
        doubled = rng.random(shape) < min(3 / length, 0.5)
        return cast(rng.choice([-1, 1], shape) * np.where(doubled, 2, 1), dtype)
    if dtype in INTS:
        return random_bits(dtype, shape)
    if op == "reduce_sum":
        return whole_numbers(dtype, shape)
    # One sign only, so that an idle lane holding 0 would win.
    return uniform(dtype, shape, *((-100, -1) if op == "reduce_max" else (1, 100)))


def check_op(op, x, axes, keepdim=False):
    check(lambda b, x: getattr(b, op)(x, axes, keepdim), x, tolerance=EQUAL)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(("op", "dtype"), [(op, dtype) for op in DTYPES for dtype in DTYPES[op]])
def test_dtypes(op, dtype, axis):
    check_op(op, revealing_data(op, dtype, [37, 131], [axis]), [axis])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("op", DTYPES)
def test_layouts(op, layout):
    # The dtype turns with the op and the layout, which covers the product without running it.
    turn = list(DTYPES).index(op) * 3 + list(LAYOUTS).index(layout)
    shape, axes = LAYOUTS[layout]
    x = revealing_data(op, DTYPES[op][turn % len(DTYPES[op])], shape, axes)
    check_op(op, x, axes, keepdim=turn % 2 == 0)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_float32_sums_are_accurate(layout):
    shape, axes = LAYOUTS[layout]
    x = uniform("float32", shape, 0, 1)
    check(lambda b, x: b.reduce_sum(x, axes), x, tolerance=rounding_tolerance("float32"))


@pytest.mark.parametrize("keepdim", [False, True])
@pytest.mark.parametrize(
    "axes", [list(axes) for n in range(4) for axes in itertools.combinations(range(3), n)], ids=str
)
def test_every_set_of_axes(axes, keepdim):
    check_op("reduce_sum", iota(3, 5, 7), axes, keepdim)


@pytest.mark.parametrize("op", DTYPES)
def test_both_spellings(op):
    x = revealing_data(op, DTYPES[op][-1], [5, 7], [0])

    def program(b, x):
        reduction = getattr(b, op)
        return [reduction(x, axis=[0], keepdim=True), reduction(x, dim=[0], keep_dim=True)]

    expected = getattr(np, op.removeprefix("reduce_"))(x, axis=0, keepdims=True)
    for result in run(program, x):
        assert_matches(result, expected)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(
    ("op", "dtype"),
    [
        ("reduce_sum", "float16"),
        ("reduce_sum", "int64"),
        ("reduce_prod", "float64"),
        ("reduce_prod", "uint8"),
        ("reduce_all", "bool"),
        ("reduce_any", "bool"),
    ],
)
def test_empty_axis_gives_the_identity(op, dtype, axis):
    check_op(op, np.zeros([3, 0] if axis else [0, 3], dtype), [axis])


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("op", ["reduce_sum", "reduce_prod", "reduce_max", "reduce_min"])
def test_nan_and_infinity_count_at_every_position(op, dtype, axis):
    lines = [np.where(np.eye(67), special, 1) for special in (np.nan, np.inf, -np.inf, 0)]
    x = cast(np.concatenate([*lines, np.full((1, 67), np.inf), np.full((1, 67), -np.inf)]), dtype)
    check_op(op, x if axis else x.T.copy(), [axis])


@pytest.mark.parametrize("dtype", INTS)
def test_integer_limits_are_results_too(dtype):
    rows = np.repeat(special_values(dtype)[:, None], 37, axis=1)
    check(lambda b, x: [b.reduce_max(x, [1]), b.reduce_min(x, [1])], rows)


@pytest.mark.parametrize("position", [0, 150_000, 300_006])
def test_nan_survives_a_split_reduction(position):
    x = np.ones(300_007, np.float32)
    x[position] = np.nan
    check(lambda b, x: [b.reduce_max(x), b.reduce_min(x), b.reduce_sum(x)], x)


def test_half_product_does_not_overflow_on_the_way():
    check_op("reduce_prod", np.float16([[1024, 1024, 1 / 1024], [1 / 1024, 1024, 1024]]), [1])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_mean_layouts(layout):
    turn = list(LAYOUTS).index(layout)
    dtype = FLOATS[turn % len(FLOATS)]
    shape, axes = LAYOUTS[layout]
    check(
        lambda b, x: b.reduce_mean(x, axes, turn % 3 == 0),
        uniform(dtype, shape, 0, 1),
        tolerance=rounding_tolerance(dtype),
    )


def test_mean_in_both_spellings():
    def program(b, x):
        return [b.reduce_mean(x, axis=[0], keepdim=True), b.reduce_mean(x, dim=[0], keep_dim=True)]

    for result in run(program, iota(3, 2)):
        assert_matches(result, np.float32([[2, 3]]))


def test_half_mean_does_not_overflow_on_the_way():
    check(lambda b, x: b.reduce_mean(x), np.full(1000, 60000, np.float16))


def test_mean_of_nothing_is_nan():
    (mean,) = run(lambda b, x: b.reduce_mean(x, [1]), np.zeros([3, 0], np.float32))
    assert_matches(mean, np.full(3, np.nan, np.float32))


def test_mean_refuses_integers():
    with pytest.raises(ValueError, match="reduce_mean: argument 'x' must be floating point"):
        record(lambda b, x: b.reduce_mean(x), iota(3, dtype="int32"))


@pytest.mark.host_only
@pytest.mark.parametrize("axis", [0, 1])
def test_a_long_product_of_exponentials_may_pass_beyond_float32_on_its_way(axis):
    """It has a float64 accumulator. A GPU's threads take so few steps each that they have none."""
    x = np.repeat(np.float32([2, -2]), 4160 if axis else 300)
    x = np.tile(x / (16 if axis else 1), [64, 1])
    x = x if axis else x.T.copy()
    (product,) = run(lambda b, x: b.reduce_prod(b.exp(x), [axis]), x)
    np.testing.assert_allclose(product, 1, rtol=1e-3)
