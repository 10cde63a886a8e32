"""Kernels read any kind of input array, stay within it, and write results that share nothing."""

import ctypes
import itertools
import mmap
import signal

import numpy as np
import pytest

from support.compare import EQUAL, assert_matches
from support.processes import run_python
from support.programs import check, compile_program, run
from support.samples import iota, whole_numbers


def read_only(array):
    array.flags.writeable = False
    return array


def at_odd_offset(array):
    moved = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    moved[...] = array
    assert not moved.flags.aligned
    return moved


def between_guard_pages(array, at_end):
    """Return a copy that touches a page which the process may not read."""
    page = mmap.PAGESIZE
    size = -(-array.nbytes // page) * page
    memory = np.frombuffer(mmap.mmap(-1, size + 2 * page), np.uint8)
    for guard in (0, page + size):
        address = ctypes.c_void_p(memory.ctypes.data + guard)
        assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(page), 0) == 0
    start = page + size - array.nbytes if at_end else page
    copy = memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def test_input_strides_are_honoured():
    a = iota(2, 3)
    assert_matches(*run(lambda b, x: b.relu(x), a.T), np.float32([[0, 3], [1, 4], [2, 5]]))
    assert_matches(*run(lambda b, x: b.relu(x), a[::-1, ::2]), np.float32([[3, 5], [0, 2]]))


@pytest.mark.parametrize("size", [2, 67])
@pytest.mark.parametrize("prepare", [np.asarray, read_only, at_odd_offset])
def test_one_array_as_two_inputs(prepare, size):
    a = prepare(iota(size, size))
    (result,) = run(lambda b, x, y: b.subtract(x, b.transpose(y, [1, 0])), a, a)
    assert_matches(result, iota(size, size) - iota(size, size).T)
    assert_matches(a, iota(size, size))


@pytest.mark.parametrize("repeats", [1, 67, 200_000])
def test_outputs_share_no_memory(repeats):
    def program(b, x):
        doubled = b.add(x, x)
        return [doubled, doubled, b.add(x, x), b.identity(x)]

    x = np.tile(np.float32([1, 2]), repeats)
    executable = compile_program(program, x)
    first, second = executable(x), executable(-x)
    for result, expected in zip(first, [2 * x, 2 * x, 2 * x, x], strict=True):
        assert_matches(result, expected)
    for pair in itertools.combinations([x, *first[1:], *second[1:]], 2):
        assert not np.shares_memory(*pair)


READERS = {
    "pointwise": lambda b, x: b.negative(x),
    "reverse": lambda b, x: b.reverse(x, [0, 1]),
    "reverse_rows": lambda b, x: b.reverse(x, [1]),
    "strided": lambda b, x: b.slice(x, [1], [0], [2**31 - 1], strides=[2]),
    "transpose": lambda b, x: b.transpose(x, [1, 0]),
    "rows": lambda b, x: b.subtract(x, b.reduce_max(x, [1], True)),
    "columns": lambda b, x: b.reduce_sum(x, [0]),
    "everything": lambda b, x: b.reduce_sum(x),
}


@pytest.mark.parametrize("shape", [(5, 3), (19, 37), (521, 259), (2001, 3), (2001, 19)], ids=str)
@pytest.mark.parametrize("dtype", ["int8", "float32"])
@pytest.mark.parametrize("reader", READERS)
def test_no_read_outside_the_input(reader, dtype, shape):
    for at_end in (False, True):
        x = between_guard_pages(whole_numbers(dtype, shape), at_end)
        check(READERS[reader], x, tolerance=EQUAL)


READ_PAST_A_RESULT = """
import ctypes
import numpy as np
from support.programs import run

(y,) = run(lambda b, x: b.negative(x), np.ones(1 << 15, np.float32))
print(y[-1], flush=True)
ctypes.string_at(y.ctypes.data + y.nbytes, 1)
"""


@pytest.mark.host_only
def test_the_environment_turns_guard_pages_on():
    process = run_python("-c", READ_PAST_A_RESULT, CINN_GUARD_PAGES="1")
    assert (process.returncode, process.stdout) == (-signal.SIGSEGV, "-1.0\n")
    process = run_python("-c", READ_PAST_A_RESULT, CINN_GUARD_PAGES="yes")
    assert "CINN_GUARD_PAGES must be 0 or 1, got 'yes'" in process.stdout
