"""`scatter_assign` and `scatter_add`."""

import numpy as np
import pytest

from support.bits import check_bits
from support.compare import assert_matches
from support.dtypes import ALL, HALVES, INTS, NUMBERS
from support.programs import check, compile_program, record, run
from support.samples import random_bits, whole_numbers

OPS = ("scatter_assign", "scatter_add")


def scatter(op, axis=0):
    return lambda b, x, updates, index: getattr(b, op)(x, updates, index, axis)


def both(axis=0):
    return lambda b, *operands: [scatter(op, axis)(b, *operands) for op in OPS]


def operands(draw, dtype, shape, axis, count):
    """The index has repeats and negative entries."""
    updates_shape = list(shape)
    updates_shape[axis] = count
    extent = max(shape[axis], 1)
    index = np.random.default_rng(2).integers(-extent, extent, count, np.int32)
    return draw(dtype, shape), draw(dtype, updates_shape, seed=1), index


# The shape of x, the axis, and the number of updates.
LAYOUTS = {
    "no_updates": ([3, 4], 0, 0),
    "empty_axis": ([0, 4], 0, 0),
    "empty_slices": ([3, 0], 0, 5),
    "one_update": ([5], 0, 1),
    "one_destination": ([1, 3], 0, 700),
    "few_updates": ([3001], 0, 90),
    "many_updates": ([7], -1, 5003),
    "last_axis": ([19, 33], 1, 45),
    "middle_axis": ([3, 9, 11], -2, 14),
    "few_in_each_row": ([5, 1400, 2], 1, 40),
    "long_slices": ([2, 6, 1035], 1, 9),
    "long_runs_of_long_slices": ([2, 2, 33], 1, 1100),
    "rank_six": ([2, 3, 1, 5, 2, 7], 3, 4),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_layouts(dtype, layout):
    shape, axis, count = LAYOUTS[layout]
    check(both(axis), *operands(whole_numbers, dtype, shape, axis, count))


@pytest.mark.parametrize("dtype", ALL)
def test_assign_copies_bits(dtype):
    for axis in (0, 1):
        check_bits(scatter("scatter_assign", axis), *operands(random_bits, dtype, [9, 21], axis, 9))


@pytest.mark.parametrize("dtype", NUMBERS)
def test_add_dtypes(dtype):
    draw = random_bits if dtype in INTS else whole_numbers
    for axis in (0, 1):
        check(scatter("scatter_add", axis), *operands(draw, dtype, [9, 21], axis, 30))


@pytest.mark.parametrize("dtype", INTS)
def test_index_dtypes(dtype):
    """The axis is longer than the narrowest index can count."""
    info = np.iinfo(dtype)
    index = np.array([0, 7, 7, max(info.min, -300), min(info.max, 299), max(info.min, -1)], dtype)
    check(both(), whole_numbers("int32", [300]), np.arange(10, 16, dtype=np.int32), index)


def test_axis_longer_than_the_table_of_winners_on_a_gpu():
    check(scatter("scatter_assign"), *operands(random_bits, "int8", [2**20 + 2**17], 0, 4001))


@pytest.mark.parametrize("shape", [[2], [2, 33], [10**7]], ids=str)
@pytest.mark.host_only
def test_float32_does_not_drift(shape):
    updates = np.full([10**5, *shape[1:]], 0.1, np.float32)
    arrays = np.zeros(shape, np.float32), updates, np.ones(10**5, np.int16)
    (sums,) = run(scatter("scatter_add"), *arrays)
    assert np.all(sums[1] == np.float32(10**4))
    assert np.count_nonzero(sums) == sums[1].size


def test_small_updates_survive_a_large_total():
    arrays = np.float32([2**24]), np.full(600, 0.25, np.float32), np.zeros(600, np.int8)
    check(scatter("scatter_add"), *arrays)


@pytest.mark.parametrize("dtype", HALVES)
def test_halves_round_once(dtype):
    arrays = np.zeros(2, dtype), np.ones(4096, dtype), np.ones(4096, np.int32)
    assert_matches(*run(scatter("scatter_add"), *arrays), np.array([0, 4096], dtype))


def test_between_other_ops():
    def program(b, x, updates, index):
        base = b.negative(x)
        added = b.scatter_add(base, b.abs(updates), b.reverse(index, [0]))
        return [base, added, b.abs(b.scatter_assign(added, updates, index))]

    check(program, *operands(whole_numbers, "int32", [6, 5], 0, 8))


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize(
    ("dtype", "outside"),
    [("int64", [5, -6, 2**32, 2**63 - 1, -(2**63)]), ("uint64", [2**64 - 1]), ("int8", [-128])],
)
def test_index_out_of_range(op, dtype, outside):
    x, updates, index = np.zeros(5, np.float32), np.ones(3, np.float32), np.array([0, 4, 2], dtype)
    executable = compile_program(scatter(op), x, updates, index)
    for value in outside:
        with pytest.raises(IndexError, match=f"{op}.*'index'"):
            executable(x, updates, np.array([0, value, 2], dtype))
    assert_matches(*executable(x, updates, index), np.float32([1, 0, 1, 0, 1]))


@pytest.mark.parametrize("op", OPS)
def test_no_index_is_in_an_empty_axis(op):
    with pytest.raises(IndexError, match=f"{op}: argument 'index' cannot be in range"):
        record(scatter(op), np.zeros(0), np.zeros(1), np.int32([0]))


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize(
    ("x", "updates", "index", "axis", "message"),
    [
        (np.zeros(()), np.zeros(1), np.int32([0]), 0, "'x' must have an axis"),
        (np.zeros(3), np.zeros(1), np.int32([0]), 1, "'axis' is 1"),
        (np.zeros(3), np.float32([0]), np.int32([0]), 0, "'updates' must have the dtype"),
        (np.zeros([3, 2]), np.zeros([1, 3]), np.int32([0]), 0, r"'updates' must .* \[1, 2\]"),
        (np.zeros(3), np.zeros(1), np.int32([[0]]), 0, "'index' must be a 1-D"),
        (np.zeros(3), np.zeros(1), np.zeros(1), 0, "'index' must be .* integers"),
    ],
)
def test_bad_arguments(op, x, updates, index, axis, message):
    with pytest.raises(ValueError, match=f"{op}: argument {message}"):
        record(scatter(op, axis), x, updates, index)


def test_bools_cannot_be_added():
    with pytest.raises(ValueError, match="scatter_add: argument 'x' must be"):
        record(scatter("scatter_add"), np.zeros(3, bool), np.zeros(1, bool), np.int32([0]))
