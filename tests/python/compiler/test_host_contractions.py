"""Sizes that lead the host's contraction schedule to each of its parts, and to their uneven edges.

The data is small whole numbers, so sums are exact in any order and one stray element shows.
"""

import numpy as np
import pytest

import cinn
from support.compare import EQUAL
from support.processes import run_python
from support.processors import OLDER_LEVELS
from support.programs import check, compile_program, explain, record

pytestmark = pytest.mark.host_only

# Rows, columns and depth.
PRODUCTS = {
    "smaller_than_a_tile": (3, 5, 7),
    "ragged_tiles": (37, 83, 29),
    "short_even_runs": (61, 70, 64),
    "several_runs": (23, 70, 1021),
    "short_last_run_in_a_short_last_block": (16, 188, 2448),
    "several_tasks": (601, 523, 67),
    "few_rows": (2, 1301, 701),
    "few_columns": (1301, 3, 701),
    "split_unevenly": (13, 19, 20011),
    "wide_sums": (300, 250, 25013),
}


def whole_numbers(shape, dtype="float32", seed=0):
    return np.random.default_rng(seed).integers(-2, 3, shape, np.int8).astype(dtype)


def check_product(name, dtype, transpose_x, transpose_y):
    rows, columns, depth = PRODUCTS[name]
    x = whole_numbers((depth, rows) if transpose_x else (rows, depth), dtype)
    y = whole_numbers((columns, depth) if transpose_y else (depth, columns), dtype, seed=1)
    check(lambda b, x, y: b.matmul(x, y, transpose_x, transpose_y), x, y, tolerance=EQUAL)


@pytest.mark.parametrize("name", PRODUCTS)
@pytest.mark.parametrize(
    ("dtype", "transpose_x", "transpose_y"),
    [
        ("float32", False, False),
        ("float32", True, True),
        ("float64", True, False),
        ("float16", False, True),
    ],
)
def test_products(name, dtype, transpose_x, transpose_y):
    check_product(name, dtype, transpose_x, transpose_y)


@pytest.mark.parametrize("level", OLDER_LEVELS)
def test_products_on_older_instruction_sets(level):
    script = (
        "from compiler.test_host_contractions import check_product\n"
        "for name in ('ragged_tiles', 'short_last_run_in_a_short_last_block', 'split_unevenly'):\n"
        "    check_product(name, 'float32', False, False)\n"
        "    check_product(name, 'float64', True, True)\n"
    )
    process = run_python("-c", script, CINN_CPU=level)
    assert process.returncode == 0, process.stdout


# The input's shape and the filters', in NCHW.
CONVOLUTIONS = {
    "wide_image": ([2, 5, 9, 131], [7, 5, 3, 3]),
    "many_filters": ([3, 17, 7, 7], [83, 17, 3, 3]),
    "short_last_block": ([3, 73, 40, 19], [6, 73, 3, 7]),
    "pointwise": ([2, 401, 13, 11], [37, 401, 1, 1]),
}


@pytest.mark.parametrize("name", CONVOLUTIONS)
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize(("stride", "dtype"), [(1, "float32"), (2, "float64")])
def test_convolutions_with_an_epilogue(name, layout, stride, dtype):
    order = (0, 1, 2, 3) if layout == "NCHW" else (0, 2, 3, 1)
    x, w = (whole_numbers(shape, dtype).transpose(order).copy() for shape in CONVOLUTIONS[name])

    def program(b, x, w):
        return b.relu(b.conv2d(x, w, [stride, stride], [2, 2], data_format=layout))

    check(program, x, w, tolerance=EQUAL)


# The input's shape, the filters', and options. Tasks are uneven bands of rows, or several images.
# Whether they pad for themselves depends on the processor: tests/schedule checks that for one.
PADDED = {
    "bands": ([2, 24, 61, 45], [32, 24, 3, 3], {"paddings": [1, 1]}),
    "strided_bands": ([1, 3, 203, 97], [16, 3, 7, 7], {"paddings": [3, 3], "strides": [2, 2]}),
    "dilated": ([2, 16, 53, 38], [16, 16, 3, 5], {"paddings": [4, 1], "dilations": [3, 2]}),
    "images": ([37, 8, 6, 5], [32, 8, 2, 3], {"paddings": [1, 2]}),
}


@pytest.mark.parametrize("name", PADDED)
def test_convolutions_whose_tasks_may_pad_what_they_read(name):
    x_shape, w_shape, options = PADDED[name]

    def program(b, x, w):
        return b.relu(b.conv2d(b.abs(x), w, **options))

    x, w = whole_numbers(x_shape), whole_numbers(w_shape, seed=1)
    check(program, x, w, tolerance=EQUAL)


def test_results_do_not_depend_on_the_number_of_threads():
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((2, 301, 9001), np.float32)
    executable = compile_program(lambda b, x, y: b.matmul(x, y, transpose_y=True), x, y)
    threads = cinn.get_num_threads()
    try:
        results = []
        for count in (1, 3):
            cinn.set_num_threads(count)
            results.append(executable(x, y)[0])
    finally:
        cinn.set_num_threads(threads)
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize(("side", "depth"), [(12, 200_003), (270, 30_011)])
def test_long_sums_with_cancellation_are_about_as_accurate_as_pairwise_ones(side, depth):
    x, y = np.random.default_rng(0).standard_normal((2, side, depth), np.float32)
    (result,) = compile_program(lambda b, x, y: b.matmul(x, y, transpose_y=True), x, y)(x, y)
    exact = x[:12].astype(np.float64) @ y[:12].astype(np.float64).T
    pairwise = (x[:12, None] * y[:12]).sum(-1)
    assert np.linalg.norm(result[:12, :12] - exact) <= 1.5 * np.linalg.norm(pairwise - exact)


def unallocated(*shape):
    return np.broadcast_to(np.float32(0), shape)


@pytest.mark.parametrize(("rows", "depth", "columns"), [(40, 50, 60), (997, 1031, 515)])
def test_linear_layer_is_one_kernel_in_register_tiles(rows, depth, columns):
    def layer(b, x, w, bias, residual):
        return b.gelu(b.matmul(x, w) + bias) + residual

    shapes = [(rows, depth), (depth, columns), (columns,), (rows, columns)]
    program, signature = record(layer, *(unallocated(*shape) for shape in shapes))
    schedule = cinn.explain(program, **signature, stage="schedule")
    assert "stage 0: contraction" in schedule
    assert "kernel 1" not in schedule


@pytest.mark.parametrize("depth", [4, 63, 64, 256])
def test_a_sum_of_negative_zeros_is_zero(depth):
    x, y = np.zeros([96, depth], np.float32), np.full([depth, 64], -1, np.float32)
    (z,) = compile_program(lambda b, x, y: b.matmul(x, y), x, y)(x, y)
    assert not np.signbit(z).any()


def test_constant_factor_gives_one_row_of_sums():
    def program(b, w):
        return b.matmul(b.fill_constant([3, 300, 200], 2, dtype="float16"), w)

    w = whole_numbers((200, 50), "float16")
    check(program, w, tolerance=EQUAL)
    assert "float32[1, 1, 50] = contract" in explain("primitives", program, w)


def test_product_of_a_fused_operand_stays_in_register_tiles():
    operands = unallocated(256, 512), unallocated(512, 256)
    program, signature = record(lambda b, x, w: b.matmul(b.tanh(x), w), *operands)
    assert ": contraction" in cinn.explain(program, **signature, stage="schedule")


LONG_SEQUENCES = [(1, 4096, 64), (4, 4099, 64), (1, 8192, 128), (1, 65536, 128)]


@pytest.mark.parametrize("shape", [(8, 128, 32), (12, 512, 64), (3, 1000, 80), *LONG_SEQUENCES])
def test_attention_scores_never_reach_memory(shape):
    def attention(b, q, k, v):
        return b.matmul(b.softmax(b.matmul(q, k, transpose_y=True, alpha=0.125)), v)

    executable = compile_program(attention, *3 * [unallocated(*shape)])
    assert executable.num_kernels == 1
    assert executable.workspace_bytes == 0


@pytest.mark.parametrize(("queries", "keys"), [(131, 301), (45, 2309)])
@pytest.mark.parametrize("has_mask", [False, True])
def test_products_chained_through_row_reductions(queries, keys, has_mask):
    def program(b, q, k, v, mask):
        scores = b.matmul(q, k, transpose_y=True)
        scores = b.add(scores, mask) if has_mask else scores
        gaps = b.subtract(b.reduce_max(scores, [2], keepdim=True), scores)
        return b.matmul(b.multiply(gaps, b.reduce_min(scores, [2], keepdim=True)), v)

    shapes = [(3, queries, 9), (3, keys, 9), (3, keys, 21), (queries, keys)]
    arrays = [whole_numbers(shape, seed=seed) for seed, shape in enumerate(shapes)]
    check(program, *arrays, tolerance=EQUAL)
