"""gather, gather_nd, lookup_table and one_hot."""

import numpy as np
import pytest

from support.dtypes import ALL, INTS
from support.programs import check, compile_program, evaluate, record, run
from support.samples import iota, random_bits, whole_numbers


def indices(shape, extent, dtype="int64", seed=0):
    """Positions on an axis of `extent`, of which about half count from the end."""
    return whole_numbers(dtype, shape, -extent, extent - 1, seed)


@pytest.mark.parametrize("dtype", ALL)
def test_every_bit_is_copied(dtype):
    def program(b, x, index):
        return [
            b.gather(x, index, 0),
            b.gather(x, index, 1),
            b.gather_nd(x, b.reshape(index, [-1, 2])),
            b.lookup_table(x, b.reshape(index, [-1, 1]), 3),
        ]

    arrays = random_bits(dtype, [9, 80]), whole_numbers("int32", [74], 0, 8)
    for actual, expected in zip(run(program, *arrays), evaluate(program, *arrays), strict=True):
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        assert actual.tobytes() == expected.tobytes()


@pytest.mark.parametrize("dtype", INTS)
def test_indices_of_any_integer_dtype(dtype):
    def program(b, x, index):
        on, off = b.fill_constant([1], 1, dtype="int8"), b.fill_constant([1], 0, dtype="int8")
        return [
            b.gather(x, index),
            b.gather_nd(x, b.reshape(index, [-1, 1])),
            b.lookup_table(x, b.reshape(index, [-1, 1]), -1),
            b.one_hot(index, on, off, 300),
        ]

    check(program, iota(300, 3), whole_numbers(dtype, [37], 0, min(299, np.iinfo(dtype).max)))


@pytest.mark.parametrize(
    ("shape", "index_shape", "axis"),
    [
        ([5], [1], 0),
        ([1], [19], 0),
        ([50], [5003], -1),
        ([50, 3], [301], 0),
        ([50, 100], [7], 0),
        ([7, 50], [37], 1),
        ([3, 11, 33], [20], -2),
        ([2, 3, 1, 5, 1, 7], [4], 3),
        ([4, 3], [0], 0),
        ([0, 3], [0], 0),
        ([4, 0], [5], 0),
        ([7, 50], [7, 37], 1),
        ([7, 50], [9, 50], 0),
        ([7, 50], [7, 1], 1),
        ([7, 50], [1, 19], 1),
        ([1, 50], [3, 19], 1),
        ([3, 11, 33], [3, 5, 1], 1),
        pytest.param([300, 257], [521], 0, marks=pytest.mark.host_only),
    ],
    ids=str,
)
def test_gather(shape, index_shape, axis):
    index = indices(index_shape, max(shape[axis], 1))
    check(lambda b, x, index: b.gather(x, index, axis), iota(*shape), index)


@pytest.mark.parametrize(
    ("shape", "index_shape"),
    [
        ([9], [1]),
        ([5, 7], [2]),
        ([5, 7], [37, 2]),
        ([5, 7], [3, 0]),
        ([5, 7], [0, 2]),
        ([5, 7, 33], [4, 3, 1]),
        ([5, 7, 33], [19, 2]),
        ([5, 1, 33], [2, 21, 3]),
        ([2, 3, 4, 5, 2, 3], [2, 1, 3, 4]),
    ],
    ids=str,
)
def test_gather_nd(shape, index_shape):
    index = np.zeros(index_shape, np.int32)
    for axis in range(index_shape[-1]):
        index[..., axis] = indices(index_shape[:-1], shape[axis], seed=axis)
    check(lambda b, x, index: b.gather_nd(x, index), iota(*shape), index)


@pytest.mark.parametrize("ids_shape", [[1], [37, 1], [3, 0, 1], [4, 5, 1]], ids=str)
@pytest.mark.parametrize("width", [1, 3, 64, 101])
def test_lookup_table(width, ids_shape):
    def program(b, table, ids):
        return [b.lookup_table(table, ids, padding) for padding in (-1, 0, 4, -2)]

    check(program, iota(5, width) + 1, whole_numbers("int64", ids_shape, 0, 4))


@pytest.mark.parametrize("shape", [[], [37], [3, 0], [4, 1, 19]], ids=str)
@pytest.mark.parametrize("depth", [0, 1, 21])
def test_one_hot(depth, shape):
    def program(b, index, on, off):
        return [b.one_hot(index, on, off, depth, axis) for axis in (-1, 0, len(shape) // 2)]

    index = whole_numbers("int32", shape, -3, depth + 2)
    check(program, index, np.float64([2.5]), np.int8([-1]))


def test_one_hot_casts_its_values_and_matches_no_huge_index():
    def program(b, index, on, off):
        return [b.one_hot(index, on, off, 4, dtype=dtype) for dtype in ALL]

    index = np.array([1, 2**32 + 1, 2**63 + 1, 2**64 - 1, 3], np.uint64)
    check(program, index, np.float16([7.7]), np.array([False]))


# Each takes a [6, 20] table and a vector of indices into its first axis.
LOOKUPS = {
    "rows": lambda b, x, index: b.gather(x, index, 0),
    "columns": lambda b, x, index: b.gather(b.transpose(x, [1, 0]), index, 1),
    "summed": lambda b, x, index: b.reduce_sum(b.gather(x, index, 0), [0]),
    "gather_nd": lambda b, x, index: b.gather_nd(x, b.reshape(index, [-1, 1])),
    "lookup_table": lambda b, x, index: b.lookup_table(x, b.reshape(index, [-1, 1]), 2),
}


@pytest.mark.parametrize("name", LOOKUPS)
def test_an_index_out_of_range_raises_wherever_it_is(name):
    x, good = iota(6, 20), whole_numbers("int64", [37], 0, 5)
    executable = compile_program(LOOKUPS[name], x, good)
    lowest = 0 if name == "lookup_table" else -6
    for position in (0, 13, 36):
        for bad in (6, lowest - 1, 2**32, -(2**63), 2**63 - 1):
            index = good.copy()
            index[position] = bad
            with pytest.raises(IndexError, match=f"argument '(index|ids)' holds {bad}.* length 6"):
                executable(x, index)
    np.testing.assert_array_equal(executable(x, good)[0], evaluate(LOOKUPS[name], x, good)[0])


@pytest.mark.parametrize("dtype", ["uint8", "uint32", "uint64"])
def test_a_huge_unsigned_index_does_not_count_from_the_end(dtype):
    with pytest.raises(IndexError, match="gather: argument 'index'"):
        run(LOOKUPS["rows"], iota(6, 20), np.array([0, np.iinfo(dtype).max], dtype))


@pytest.mark.parametrize("shape", [[1, 5], [5, 1]], ids=str)
def test_each_coordinate_is_checked_against_its_own_axis(shape):
    with pytest.raises(IndexError, match=r"gather_nd: .* holds 1, .* length 1"):
        run(lambda b, x, index: b.gather_nd(x, index), iota(*shape), np.array([[0, 0], [1, 1]]))


@pytest.mark.parametrize("name", ["rows", "gather_nd", "lookup_table"])
def test_an_empty_axis_has_no_valid_index(name):
    with pytest.raises(IndexError, match="which is empty"):
        record(LOOKUPS[name], iota(0, 20), np.array([0]))


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (lambda b, x, i: b.gather(x, x), "gather: argument 'index' must be integer"),
        (lambda b, x, i: b.gather(x, i, 2), "gather: argument 'axis' is 2"),
        (lambda b, x, i: b.gather(x, i, 1), "'index' .* does not broadcast"),
        (lambda b, x, i: b.gather(x, b.expand_dims(i, [0])), "'index' must be 1-D or"),
        (lambda b, x, i: b.gather_nd(x, i), "gather_nd: argument 'index' must have a last"),
        (lambda b, x, i: b.lookup_table(x, i, -1), "'ids' must have a last dimension of 1"),
        (lambda b, x, i: b.lookup_table(b.reshape(x, [24]), i, -1), "'table' must be a matrix"),
        (lambda b, x, i: b.lookup_table(x, b.reshape(i, [6, 1]), 4), "'padding_idx' must be"),
        (lambda b, x, i: b.one_hot(x, x, x, 3), "one_hot: argument 'indices' must be integer"),
        (lambda b, x, i: b.one_hot(i, b.constant(1), x, 3), "'off_value' must have one element"),
        (lambda b, x, i: b.one_hot(i, b.constant(1), b.constant(0), -1), "'depth' must not be"),
        (lambda b, x, i: b.one_hot(i, b.constant(1), b.constant(0), 2**62), "2\\^48"),
        (lambda b, x, i: b.one_hot(i, b.constant(1), b.constant(0), 3, 3), "'axis' is 3"),
    ],
)
def test_bad_arguments_are_refused_when_recorded(program, message):
    with pytest.raises(ValueError, match=message):
        record(program, iota(4, 6), iota(2, 3, dtype="int32"))
