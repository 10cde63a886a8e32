"""`matmul` and `mul`. Whole numbers make a sum exact in any order, so most cases allow no error."""

import itertools

import numpy as np
import pytest

from support.compare import EQUAL, Tolerance, assert_everywhere
from support.dtypes import FLOATS, float_info
from support.programs import check, compile_program, record, run
from support.samples import uniform, whole_numbers

FLAGS = list(itertools.product([False, True], repeat=2))


def operands(*shapes, dtype="float32"):
    return [whole_numbers(dtype, shape, seed=seed) for seed, shape in enumerate(shapes)]


def swapped(array):
    return np.ascontiguousarray(array.swapaxes(-1, -2)) if array.ndim > 1 else array


def check_matmul(x, y, transpose_x=False, transpose_y=False, alpha=1.0):
    """The operands are given as the product sees them."""
    x, y = swapped(x) if transpose_x else x, swapped(y) if transpose_y else y
    check(lambda b, x, y: b.matmul(x, y, transpose_x, transpose_y, alpha), x, y, tolerance=EQUAL)


SHAPES = {
    "one_element": ([1, 1], [1, 1]),
    "vector_vector": ([37], [37]),
    "vector_matrix": ([19], [19, 35]),
    "matrix_vector": ([35, 19], [19]),
    "vector_batch": ([6], [2, 3, 6, 5]),
    "batch_vector": ([2, 3, 5, 6], [6]),
    "outer_product": ([9, 1], [1, 21]),
    "smallest": ([2, 2], [2, 2]),
    "primes": ([37, 29], [29, 41]),
    "whole_vectors": ([32, 48], [48, 64]),
    "thin_result": ([131, 20], [20, 3]),
    "flat_result": ([3, 20], [20, 131]),
    "batches": ([3, 9, 8], [3, 8, 20]),
    "many_small_batches": ([67, 2, 3], [67, 3, 2]),
    "batch_of_left": ([3, 7, 5], [5, 18]),
    "batch_of_right": ([7, 5], [3, 5, 18]),
    "batches_stretch_both_ways": ([2, 1, 3, 5, 4], [4, 3, 4, 6]),
    "rank_seven": ([2, 1, 2, 1, 2, 3, 4], [1, 3, 2, 2, 1, 4, 5]),
    "no_terms": ([3, 0], [0, 5]),
    "no_terms_in_vectors": ([0], [0]),
    "no_rows": ([0, 4], [4, 5]),
    "no_batch": ([0, 3, 4], [1, 4, 5]),
}


@pytest.mark.parametrize("flags", FLAGS, ids=str)
@pytest.mark.parametrize("shapes", SHAPES)
def test_shapes(shapes, flags):
    check_matmul(*operands(*SHAPES[shapes]), *flags)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shapes", ["primes", "whole_vectors", "matrix_vector"])
def test_dtypes_and_alpha(shapes, dtype):
    check_matmul(*operands(*SHAPES[shapes], dtype=dtype), alpha=-0.75)


@pytest.mark.host_only
@pytest.mark.parametrize("seed", range(32))
def test_extents_around_the_edges_of_tiles(seed):
    rng = np.random.default_rng(seed)
    edges = rng.choice([6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256, 384, 512], 3)
    m, n, k = (edges + rng.integers(-1, 2, 3)).tolist()
    check_matmul(*operands([m, k], [k, n], dtype=FLOATS[seed // 4 % 4]), *FLAGS[seed % 4])


@pytest.mark.host_only
@pytest.mark.parametrize("extents", [(1031, 1033, 67), (67, 4099, 1031), (4099, 67, 1031)], ids=str)
def test_operands_beyond_the_caches(extents):
    m, n, k = extents
    check_matmul(*operands([m, k], [k, n]))


def test_the_highest_rank():
    check_matmul(*operands([2, *[1] * 29, 3, 4], [4, 5]))


@pytest.mark.parametrize(("dtype", "terms"), [("float16", 4100), ("bfloat16", 516)])
def test_halves_are_rounded_once(dtype, terms):
    """The sum of 256 * 256 also overflows float16 before alpha brings it back."""
    check_matmul(np.full([3, terms], 256, dtype), np.full([terms, 5], 256, dtype), alpha=2**-16)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_rounding_errors_are_small_beside_the_terms(dtype):
    x, y = uniform(dtype, [21, 700], seed=1), uniform(dtype, [700, 19], seed=2)
    (actual,) = run(lambda b, x, y: b.matmul(x, y), x, y)
    x, y = x.astype(np.longdouble), y.astype(np.longdouble)
    bound = 4 * float_info(dtype).eps * (abs(x) @ abs(y))
    assert_everywhere(abs(actual - x @ y) <= bound, "product", {"expected": x @ y, "got": actual})


LONG = [(1, 1), (2, 3), (9, 17), pytest.param((30, 70), marks=pytest.mark.host_only)]


@pytest.mark.parametrize("extents", LONG, ids=str)
def test_long_sums_do_not_drift(extents):
    """Equal terms round the same way at every step. A running float32 sum errs by 1e-4 and more."""
    rows, columns = extents
    x, y = np.full([rows, 100_003], 0.1, "float32"), np.full([100_003, columns], 0.7, "float32")
    check(lambda b, x, y: b.matmul(x, y), x, y, tolerance=Tolerance(1e-5, 1e-6))


@pytest.mark.parametrize("extents", LONG, ids=str)
def test_long_sums_that_cancel(extents):
    """The second half of the terms takes back 98% of the first."""
    rows, columns = extents
    x = uniform("float32", [rows, 50_000], 0, 1, seed=1)
    y = uniform("float32", [50_000, columns], 0, 1, seed=2)
    x, y = np.hstack([x, x[:, ::-1]]), np.vstack([y, y[::-1] * np.float32(-0.98)])
    check(lambda b, x, y: b.matmul(x, y), x, y, tolerance=Tolerance(1e-5, 1e-6))


@pytest.mark.parametrize("flags", FLAGS, ids=str)
def test_special_values_stay_in_their_row_and_column(flags):
    """Those at the last row, column and term are what a ragged tile would repeat."""
    x, y = operands([19, 21], [21, 23])
    x[18, 20] = y[20, 22] = x[3, 20] = np.inf
    x[0, 0] = y[7, 9] = np.nan
    y[0, 0] = -np.inf
    check_matmul(x, y, *flags)


def test_padding_terms_are_zero_whatever_the_factors_make_of_zero():
    def program(b, x, y):
        return b.matmul(b.scale(x, 1.0, 3.0), b.scale(y, 2.0, -1.0))

    check(program, *operands([9, 13], [13, 11]), tolerance=EQUAL)


def dense_layer(b, x, w, bias):
    return b.relu(b.add(b.matmul(x, w), bias))


def two_epilogues(b, x, w, bias):
    product = b.matmul(x, w)
    return [b.add(product, bias), product, b.cast(b.relu(product), "float16")]


def with_row_maxima(b, x, w, _):
    product = b.matmul(x, w)
    return b.subtract(product, b.reduce_max(product, [1], True))


def with_own_transpose(b, x, *_):
    gram = b.matmul(x, b.reverse(x, [1]), transpose_y=True)
    return b.subtract(gram, b.transpose(gram, [1, 0]))


def through_float16(b, x, w, _):
    return b.cast(b.matmul(b.cast(x, "float16"), b.cast(w, "float16")), "float32")


# Each takes x [m, k], w [k, n] and bias [n].
FUSED = {
    "dense_layer": dense_layer,
    "two_epilogues": two_epilogues,
    "with_row_maxima": with_row_maxima,
    "with_own_transpose": with_own_transpose,
    "through_float16": through_float16,
    "scaled_operands": lambda b, x, w, _: b.matmul(b.scale(x, 0.5), b.relu(w)),
    "operand_with_bias": lambda b, x, w, bias: b.matmul(x, b.add(w, bias)),
    "transposed_operands": lambda b, x, w, _: b.matmul(*(b.transpose(v, [1, 0]) for v in (w, x))),
    "reversed_operands": lambda b, x, w, _: b.matmul(b.reverse(x, [0, 1]), b.reverse(w, [1])),
    "same_operand_twice": lambda b, x, *_: b.matmul(x, x, transpose_x=True),
    "transposed_result": lambda b, x, w, bias: b.transpose(dense_layer(b, x, w, bias), [1, 0]),
    "reversed_result": lambda b, x, w, _: b.reverse(b.matmul(x, w), [1]),
    "part_of_result": lambda b, x, w, _: b.slice(b.matmul(x, w), [0, 1], [1, 2], [5, 9]),
    "column_sums": lambda b, x, w, _: b.reduce_sum(b.matmul(x, w), [0]),
    "residual": lambda b, x, w, _: b.add(b.matmul(b.matmul(x, w), w, transpose_y=True), x),
    "two_layers": lambda b, x, w, bias: b.matmul(dense_layer(b, x, w, bias), w, transpose_y=True),
    "sum_of_products": lambda b, x, w, _: b.add(b.matmul(x, w), b.matmul(b.abs(x), w)),
    "operand_also_fetched": lambda b, x, w, _: [h := b.relu(x), b.matmul(h, w)],
    "after_a_reduction": lambda b, x, w, _: b.matmul(b.add(x, b.reduce_max(x, [1], True)), w),
}
FUSED_EXTENTS = [
    (24, 16, 32),
    (21, 19, 22),
    pytest.param((201, 70, 300), marks=pytest.mark.host_only),
]


@pytest.mark.parametrize("extents", FUSED_EXTENTS, ids=str)
@pytest.mark.parametrize("name", FUSED)
def test_fused_with_neighbours(name, extents):
    m, k, n = extents
    check(FUSED[name], *operands([m, k], [k, n], [n]), tolerance=EQUAL)


@pytest.mark.parametrize("extents", FUSED_EXTENTS, ids=str)
def test_result_split_into_heads(extents):
    m, k, n = extents

    def program(b, x, w, bias):
        return b.transpose(b.reshape(dense_layer(b, x, w, bias), [m // 3, 3, 2, -1]), [0, 2, 1, 3])

    check(program, *operands([m, k], [k, n], [n]), tolerance=EQUAL)


# Each takes x [m, k], w [k, n], and indices along k and m.
INDEXED = {
    "gathered_rows": lambda b, x, w, _, rows: b.matmul(b.gather(x, rows, 0), w),
    "gathered_terms": lambda b, x, w, terms, _: b.matmul(b.gather(x, terms, 1), w),
    "gathered_result": lambda b, x, w, _, rows: b.gather(b.matmul(x, w), rows, 0),
    "gathered_residual": lambda b, x, w, _, rows: b.add(
        b.matmul(x, x, transpose_y=True), b.gather(b.reduce_max(x, [1]), rows, 0)
    ),
    "joined_terms": lambda b, x, w, *_: b.matmul(b.concat([x, x], 1), b.concat([w, b.abs(w)], 0)),
    "many_joined_results": lambda b, x, w, *_: b.concat(
        [b.scale(b.matmul(x, w), factor) for factor in range(2, 12)], 1
    ),
    "joined_results": lambda b, x, w, *_: b.concat([b.matmul(x, w), x], 1),
}


@pytest.mark.parametrize("extents", FUSED_EXTENTS, ids=str)
@pytest.mark.parametrize("name", INDEXED)
def test_fused_with_indexing(name, extents):
    m, k, n = extents
    indices = [whole_numbers("int64", [extent], 0, extent - 1) for extent in (k, m)]
    check(INDEXED[name], *operands([m, k], [k, n]), *indices, tolerance=EQUAL)


def test_epilogue_after_a_long_sum():
    check(two_epilogues, *operands([5, 9001], [9001, 12], [12]), tolerance=EQUAL)


@pytest.mark.parametrize("program", [dense_layer, two_epilogues])
def test_pointwise_epilogues_need_no_kernel_of_their_own(program):
    assert compile_program(program, *operands([96, 40], [40, 80], [80])).num_kernels == 1


@pytest.mark.parametrize(
    "shape", [(2, 2, 19, 8), pytest.param((2, 3, 200, 64), marks=pytest.mark.host_only)], ids=str
)
def test_attention(shape):
    def attention(b, q, k, v):
        scores = b.matmul(q, k, transpose_y=True, alpha=shape[-1] ** -0.5)
        return b.matmul(b.softmax(scores, [-1]), v)

    q, k, v = (uniform("float32", shape, -1, 1, seed) for seed in range(3))
    check(attention, q, k, v, tolerance=Tolerance(1e-5, 1e-6))


MUL_CASES = {
    "matrices": ([5, 6], [6, 7], 1, 1, False),
    "flattened_terms": ([5, 2, 3], [3, 2, 7], 1, 2, False),
    "flattened_results": ([2, 5, 6], [6, 3, 4], 2, 1, False),
    "transposed": ([2, 5, 6], [3, 4, 2, 3], 2, 2, True),
    "counted_from_the_end": ([2, 5, 6], [6, 3, 4], -1, -2, False),
    "whole_operands": ([2, 3], [6], 0, 1, False),
    "no_terms": ([4, 0, 3], [0, 5], 1, 1, False),
}


@pytest.mark.parametrize("dtype", ["float16", "float64"])
@pytest.mark.parametrize("case", MUL_CASES)
def test_mul(case, dtype):
    x, y, *attributes = MUL_CASES[case]
    check(lambda b, x, y: b.mul(x, y, *attributes), *operands(x, y, dtype=dtype), tolerance=EQUAL)


ERRORS = [
    ("matmul", [3, 4], [5, 6], {}, "'y' .* gives 5 terms .* gives 4"),
    ("matmul", [3, 4], [4, 6], {"transpose_x": True}, "'y' .* gives 4 terms .* gives 3"),
    ("matmul", [3, 1], [4, 6], {}, "'y' .* gives 4 terms .* gives 1"),
    ("matmul", [2, 3, 4], [3, 4, 5], {}, "'y' .* batch dimensions do not broadcast"),
    ("matmul", [], [4], {}, "'x' must have at least one dimension"),
    ("matmul", [2**20] * 2, [2**20] * 2, {}, r"'y' .* more than 2\^48 multiplications"),
    ("mul", [3, 4], [4, 6], {"is_infer": True}, "'y' .* gives 6 terms"),
    ("mul", [3, 4], [4, 6], {"x_num_col_dims": 3}, "'x_num_col_dims' must be from -2 to 2"),
    ("mul", [3, 4], [4, 6], {"y_num_col_dims": -(2**63)}, "'y_num_col_dims' must be from"),
]


@pytest.mark.parametrize(("op", "x", "y", "options", "message"), ERRORS)
def test_bad_shapes(op, x, y, options, message):
    x, y = (np.broadcast_to(np.float32(0), shape) for shape in (x, y))
    with pytest.raises(ValueError, match=f"{op}: argument {message}"):
        record(lambda b, x, y: getattr(b, op)(x, y, **options), x, y)


@pytest.mark.parametrize(
    ("dtypes", "message"),
    [(["int32"] * 2, "'x' must be floating"), (["float32", "float16"], "'y' must have the dtype")],
)
def test_bad_dtypes(dtypes, message):
    with pytest.raises(ValueError, match=f"matmul: argument {message}"):
        record(lambda b, x, y: b.matmul(x, y), *(np.zeros([2, 2], dtype) for dtype in dtypes))
