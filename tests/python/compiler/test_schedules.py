"""Shapes that lead each target to each of its schedules, and to their uneven edges.

The data is small whole numbers, so sums are exact in any order and one stray element shows.
"""

import numpy as np
import pytest

import cinn
from support.compare import EQUAL
from support.programs import check, record


def whole_numbers(shape, dtype="float32", seed=0):
    return np.random.default_rng(seed).integers(-4, 5, shape).astype(dtype)


def shape_id(value):
    return "x".join(map(str, value)) if isinstance(value, list) else None


REDUCTIONS = [
    ([70001, 3], [1]),  # More rows than a grid's second dimension could hold.
    ([1001, 10], [1]),
    ([523, 23], [1]),
    ([37, 260], [1]),
    ([9, 4100], [1]),
    ([3, 9001], [1]),
    ([2, 40000], [1]),
    ([300007], [0]),
    ([2, 150002], [1]),
    ([5003, 36], [0]),
    ([5003, 7], [0]),
    ([21, 1301], [0]),
    ([5, 301, 68], [1]),
    ([7, 3, 9001], [0, 2]),
    ([2, 3, 70001], [0, 2]),
    ([41, 5, 43, 6], [0, 2]),
]


@pytest.mark.parametrize(("shape", "axes"), REDUCTIONS, ids=shape_id)
@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_sibling_reductions_with_an_epilogue(shape, axes, dtype):
    def program(b, x):
        total = b.reduce_sum(b.multiply(x, x), axes)
        return [b.subtract(total, b.reduce_min(x, axes)), b.abs(x)]

    check(program, whole_numbers(shape, dtype), tolerance=EQUAL)


@pytest.mark.parametrize(("shape", "axes"), REDUCTIONS, ids=shape_id)
@pytest.mark.parametrize("fetch_all", [False, True])
def test_reductions_fed_back_to_their_rows(shape, axes, fetch_all):
    def program(b, x, y):
        value = b.add(x, y)
        peak = b.reduce_max(value, axes, keepdim=True)
        gap = b.subtract(peak, value)
        result = b.subtract(b.reduce_sum(gap, axes, keepdim=True), b.multiply(gap, x))
        return [result, peak, value] if fetch_all else result

    check(program, whole_numbers(shape), whole_numbers(shape, seed=1), tolerance=EQUAL)


@pytest.mark.parametrize("shape", [[300, 12, 20], [70, 100, 3], [130, 5, 300]], ids=shape_id)
def test_stages_that_read_each_others_rows_in_another_order(shape):
    def program(b, x, y):
        value = b.add(x, y)
        rows = b.reduce_sum(value, [2], keepdim=True)
        columns = b.reduce_max(value, [1], keepdim=True)
        return b.subtract(b.add(b.reverse(value, [1, 2]), rows), columns)

    check(program, whole_numbers(shape), whole_numbers(shape, seed=1), tolerance=EQUAL)


@pytest.mark.parametrize(
    "shape",
    [[1, 128, 192], [1, 131, 301], [1, 130, 68], [3, 2051, 3], [3, 3, 2051], [50, 17, 33]],
    ids=shape_id,
)
@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64"])
def test_transposed_operands(shape, dtype):
    def program(b, x, y, z):
        return b.subtract(b.transpose(b.add(x, y), [0, 2, 1]), z)

    x, y = (whole_numbers(shape, dtype, seed) for seed in (0, 1))
    check(program, x, y, whole_numbers([shape[0], shape[2], shape[1]], dtype, 2), tolerance=EQUAL)


@pytest.mark.parametrize("shape", [[1031, 3], [7, 1031], [513, 20], [2003, 1091]], ids=shape_id)
@pytest.mark.parametrize("dtype", ["int8", "bfloat16", "float64"])
def test_broadcasts_along_both_axes(shape, dtype):
    def program(b, x, row, column):
        return b.multiply(b.add(x, row), column)

    operands = [shape, shape[1:], [shape[0], 1]]
    arrays = [whole_numbers(one, dtype, seed) for seed, one in enumerate(operands)]
    check(program, *arrays, tolerance=EQUAL)


@pytest.mark.parametrize("fields", [2, 3, 5])
@pytest.mark.parametrize("dtype", ["int8", "float32", "float64"])
def test_distances_between_records_of_a_few_fields(fields, dtype):
    def program(b, x, y):
        return b.scale(b.reduce_sum(b.abs(b.subtract(b.expand_dims(x, [1]), y)), [2]), 2)

    x, y = whole_numbers([9, fields], dtype), whole_numbers([1216, fields], dtype, seed=1)
    check(program, x, y, tolerance=EQUAL)


@pytest.mark.parametrize("rows", [100, 3000, 500000])
def test_softmax_is_one_kernel_at_any_row_length(rows):
    for length in (2, 3, 10, 33, 256, 1000, 20000):
        unallocated = np.broadcast_to(np.float32(0), (rows, length))
        program, signature = record(lambda b, x: b.softmax(b.scale(x, 0.125), [1]), unallocated)
        assert "kernel 1" not in cinn.explain(program, **signature, stage="kernels"), length


@pytest.mark.parametrize("shape", [[67, 48], [1, 8208], [67, 50]], ids=shape_id)
@pytest.mark.parametrize("dtype", ["int8", "float16", "float64"])
def test_reversed_operands(shape, dtype):
    def program(b, x, y):
        difference = b.subtract(b.reverse(x, [1]), y)
        return [difference, b.reduce_max(difference, [0])]

    x, y = (whole_numbers(shape, dtype, seed) for seed in (0, 1))
    check(program, x, y, tolerance=EQUAL)
