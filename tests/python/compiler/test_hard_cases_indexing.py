"""Faults of indexing that fusion can bring about."""

import numpy as np
import pytest

from support.compare import EQUAL
from support.programs import check, compile_program, run
from support.samples import iota, whole_numbers


def test_a_bad_index_raises_and_the_next_call_works():
    x = np.float32([10, 20, 30])
    gather = compile_program(lambda b, x, index: b.gather(x, index), x, np.int32([0]))
    with pytest.raises(IndexError, match=r"gather: argument 'index' holds 5, .* length 3"):
        gather(x, np.int32([5]))
    assert gather(x, np.int32([2]))[0].tolist() == [30]


# Each leaves out the last of 9 rows.
PARTIAL_READERS = {
    "slice": lambda b, rows, x: b.slice(rows, [0], [0], [8]),
    "gather": lambda b, rows, x: b.gather(rows, b.fill_constant([2], 1, dtype="int32")),
    "slice_assign": lambda b, rows, x: b.slice_assign(rows, x, [0], [6], [9]),
}


@pytest.mark.parametrize("name", PARTIAL_READERS)
def test_a_bad_index_raises_even_if_fusion_needs_no_result_of_it(name):
    def program(b, x, index):
        return PARTIAL_READERS[name](b, b.gather(x, index), x)

    x, index = iota(3, 40), whole_numbers("int32", [9], 0, 2)
    check(program, x, index)
    index[-1] = 3
    with pytest.raises(IndexError, match="holds 3"):
        run(program, x, index)


@pytest.mark.parametrize("count", [1, 3, 37, 1001])
def test_idle_lanes_and_threads_raise_nothing(count):
    def program(b, x, index):
        # An idle lane holds 0, which this makes -1000.
        return b.gather(x, b.scale(index, 1.0, -1000.0))

    check(program, iota(5), whole_numbers("int32", [count], 1000, 1004))


@pytest.mark.parametrize("shape", [[5, 7], [37, 300], [3, 50, 6]], ids=str)
def test_indices_that_pass_through_a_tile_raise_nothing(shape):
    def program(b, x, y):
        squares = b.multiply(y, y)
        top = b.reduce_max(b.add(squares, y), [1], True)
        mixed = b.max(b.multiply(squares, y), b.reverse(b.multiply(squares, y), [1]))
        # It is in range only if what the earlier stages left is real.
        return b.gather(x, b.scale(b.add(b.divide(mixed, y), b.divide(top, y)), 1.0, -1e6), 1)

    x = iota(shape[0], 9000, *shape[2:])
    check(program, x, whole_numbers("int32", shape, 1000, 1002))


def test_the_border_of_a_pad_is_not_checked_as_an_index():
    def program(b, x, index):
        return b.pad(b.gather(x, b.scale(index, 1.0, -1000.0)), [21, 40], -1)

    check(program, iota(5), whole_numbers("int32", [37], 1000, 1004))


def test_a_source_that_is_passed_over_leaks_no_nan():
    def program(b, x, y):
        return b.reduce_sum(b.slice_assign(b.sqrt(x), y, [1], [5], [30]), [1])

    x = whole_numbers("float32", [3, 41], 0, 9) ** 2
    x[:, 5:30] = -1
    check(program, x, whole_numbers("float32", [3, 25]), tolerance=EQUAL)


def test_offsets_past_32_bits_from_small_inputs():
    def program(b, column, row, index):
        table = b.reshape(b.add(column, row), [-1])
        return b.gather(b.concat([table, table]), index)

    column, row = iota(50_000, 1, dtype="int32") * 7, iota(1, 43_000, dtype="int32") % 7
    index = np.array([3, 2**31 + 5, 2**32 + 9, -1])
    i, j = np.divmod(index % (50_000 * 43_000), 43_000)
    (result,) = compile_program(program, column, row, index)(column, row, index)
    np.testing.assert_array_equal(result, column[i, 0] + row[0, j])


@pytest.mark.host_only
def test_long_chains_of_concats_and_assignments():
    def program(b, x, y):
        grown = x
        for step in range(100):
            grown = b.concat([y, grown] if step % 2 else [grown, y], 1)
            x = b.slice_assign(x, b.scale(y, float(step)), [1], [step], [step + 2])
        return [grown, x]

    check(program, iota(3, 120), iota(3, 2) + 1)
