"""`sort`, `argsort` and `top_k`."""

import numpy as np
import pytest

from support.bits import check_bits
from support.dtypes import FLOATS, NUMBERS
from support.programs import record
from support.samples import hard_values, random_bits, uniform, whole_numbers

host_only = pytest.mark.host_only


def every_ordering(axis, counts=(3,), directions=(True, False)):
    def program(b, x):
        results = []
        for ascends in directions:
            results += [b.sort(x, axis, ascends), *b.argsort(x, axis, ascends)]
            for k in counts:
                results += b.top_k(x, k, axis, not ascends)
        return results

    return program


def with_ties(dtype, shape):
    """Draw from fewer values than there are elements, special ones among them."""
    size = int(np.prod(shape))
    pool = np.concatenate([hard_values(dtype), random_bits(dtype, [size // 2])])
    return np.random.default_rng(1).choice(pool, size).reshape(shape)


@pytest.mark.parametrize("dtype", NUMBERS)
def test_special_values(dtype):
    check_bits(every_ordering(0, counts=(5, 200)), hard_values(dtype))


@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        ([], 0),
        ([], -1),
        ([0], 0),
        ([3, 0, 2], 1),
        ([3, 0, 2], 2),
        ([1], 0),
        ([5, 1, 3], 1),
        ([1031, 2], 1),
        ([7, 33], -1),
        ([67, 5], 0),
        ([3, 129, 5], -2),
        ([2, 3, 1, 5, 2, 7], 3),
        ([3, 2048], 1),
        ([2, 2049], 1),
    ],
    ids=str,
)
def test_layouts(shape, axis):
    check_bits(every_ordering(axis, counts=(0, 1, 4, 2**40)), with_ties("float32", shape))


@host_only
@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "float64"])
def test_lengths_around_each_change_of_method(dtype):
    for length in (7, 8, 9, 32, 33, 48, 49, 63, 64, 65, 96, 97, 16_385, 32_769, 65_537):
        check_bits(every_ordering(1, directions=[length % 2 == 0]), with_ties(dtype, [2, length]))


@pytest.mark.parametrize("dtype", ["uint8", "bfloat16", "float32", "int64"])
def test_rows_of_several_tiles(dtype):
    """On a GPU, five runs merge in three rounds, of which some leave one unpaired or cut short."""
    program = every_ordering(1, counts=(7, 2500), directions=[False])
    check_bits(program, with_ties(dtype, [2, 4 * 2048 + 3]))


def few_outliers(dtype, size):
    x = uniform(dtype, [size], 1000, 1100)
    x[:: size // 5] = random_bits(dtype, [len(x[:: size // 5])])
    return x


DISTRIBUTIONS = {
    "any_bits": lambda dtype, size: with_ties(dtype, [size]),
    "around_zero": lambda dtype, size: uniform(dtype, [size], -300, 300),
    "three_values": lambda dtype, size: whole_numbers(dtype, [size], -1, 1),
    "constant": lambda dtype, size: np.ones(size, dtype),
    "ascending": lambda dtype, size: np.arange(size).astype(dtype),
    "few_outliers": few_outliers,
}


@host_only
@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64"])
def test_row_beyond_the_cache(dtype, distribution):
    program = every_ordering(0, counts=(10, 9000), directions=[dtype in FLOATS])
    check_bits(program, DISTRIBUTIONS[distribution](dtype, 100_003))


def test_between_other_ops():
    def program(b, x):
        ordered = b.sort(b.negative(b.transpose(x, [1, 0])), 1, True)
        values, indices = b.top_k(b.abs(ordered), 2, 0, True)
        return [b.negative(values), b.cast(indices, "int8")]

    check_bits(program, uniform("float32", [9, 6]))


@pytest.mark.parametrize(
    ("program", "dtype", "shape", "message"),
    [
        (lambda b, x: b.sort(x, 2, True), "float32", [2, 3], "sort: argument 'axis' is 2"),
        (lambda b, x: b.argsort(x, -3, True), "int32", [2, 3], "argsort: argument 'axis' is -3"),
        (lambda b, x: b.top_k(x, 1, 1, True), "float32", [], "top_k: argument 'axis' is 1"),
        (lambda b, x: b.top_k(x, -1, 0, True), "float32", [3], "'k' must not be negative"),
        (lambda b, x: b.sort(x, 0, True), "bool", [3], "sort: argument 'operand' must be"),
        (lambda b, x: b.top_k(x, 1, 0, True), "bool", [3], "top_k: argument 'x' must be"),
        (lambda b, x: b.argsort(x, 0, True), "int8", [2**31 + 1], "too long for int32"),
    ],
)
def test_bad_arguments(program, dtype, shape, message):
    with pytest.raises(ValueError, match=message):
        record(program, np.broadcast_to(np.zeros((), dtype), shape))
