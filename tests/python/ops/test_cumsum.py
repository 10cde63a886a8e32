"""Running sums."""

import itertools

import numpy as np
import pytest

from support.compare import Tolerance, assert_matches
from support.dtypes import HALVES, INTS, NUMBERS
from support.programs import check, record, run
from support.samples import random_bits, uniform, whole_numbers


def every_cumsum(axis):
    flags = list(itertools.product([False, True], repeat=2))
    return lambda b, x: [b.cumsum(x, axis, exclusive, reverse) for exclusive, reverse in flags]


def revealing_data(dtype, shape):
    """Sums of floats are exact in any order, and those of integers wrap."""
    return random_bits(dtype, shape) if dtype in INTS else whole_numbers(dtype, shape)


LAYOUTS = {
    "zero_d": ([], 0),
    "no_terms": ([3, 0, 2], 1),
    "no_sums": ([3, 0, 2], 2),
    "one_term": ([5, 1, 19], 1),
    "short_rows": ([67, 3], -1),
    "rows": ([5, 257], 1),
    "few_columns": ([3, 33, 5], 1),
    "columns_with_tail": ([33, 1035], 0),
    "rank_six": ([2, 3, 1, 5, 2, 7], -3),
    "rows_in_pieces": ([3, 70_001], 1),
    "few_columns_in_pieces": ([2, 23_003, 3], 1),
    "columns_in_pieces": ([2, 1031, 67], 1),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["float32", "int16"])
def test_layouts(dtype, layout):
    shape, axis = LAYOUTS[layout]
    check(every_cumsum(axis), revealing_data(dtype, shape))


@pytest.mark.parametrize("dtype", NUMBERS)
def test_dtypes(dtype):
    def program(b, x):
        return [b.cumsum(x), b.cumsum(x, 0, reverse=True), b.cumsum(x, 1, exclusive=True)]

    check(program, revealing_data(dtype, [3, 131, 37]))


def test_infinity_and_nan_reach_only_later_sums():
    x = np.ones([3, 5000], np.float32)
    x[0, 2500], x[1, 70], x[1, 4200], x[2, 4999] = np.nan, np.inf, -np.inf, np.inf
    check(every_cumsum(1), x)


@pytest.mark.parametrize("shape", [[300_000], [100_000, 2], [20_000, 9]], ids=str)
def test_float32_does_not_drift(shape):
    x = np.full(shape, 0.1, np.float32)
    check(lambda b, x: b.cumsum(x, 0), x, tolerance=Tolerance(rtol=2e-7))


def test_cancellation():
    check(lambda b, x: b.cumsum(x), uniform("float32", [100_003]), tolerance=Tolerance(2e-7, 1e-9))


@pytest.mark.parametrize("dtype", HALVES)
def test_halves_round_once(dtype):
    (sums,) = run(lambda b, x: b.cumsum(x), np.ones(5000, dtype))
    assert_matches(sums, np.arange(1, 5001, dtype=np.float32).astype(dtype))


@pytest.mark.parametrize(
    ("dtype", "axis", "message"),
    [("float32", 2, "cumsum: argument 'axis' is 2"), ("bool", 0, "cumsum: argument 'x' must be")],
)
def test_bad_arguments(dtype, axis, message):
    with pytest.raises(ValueError, match=message):
        record(lambda b, x: b.cumsum(x, axis), np.zeros([2, 3], dtype))
