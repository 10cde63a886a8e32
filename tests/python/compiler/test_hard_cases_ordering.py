"""Sorts, running sums and scatters: known faults, threads, alignment and memory."""

import numpy as np
import pytest

import cinn
from support.bits import assert_same_bits
from support.compare import assert_matches
from support.emulator import emulator_environment
from support.fusion_modes import run_fetching_intermediates, run_unfused
from support.processes import run_python
from support.programs import compile_program, evaluate, run
from support.samples import uniform, whole_numbers

MODES = [run, run_fetching_intermediates, run_unfused]


@pytest.fixture
def thread_counts():
    """Sets each count as it is drawn."""
    before = cinn.get_num_threads()
    yield (cinn.set_num_threads(count) for count in (1, 2, 3, 8))
    cinn.set_num_threads(before)


@pytest.mark.parametrize("repeats", [1, 67])
@pytest.mark.parametrize("mode", MODES)
def test_nan_sorts_last(mode, repeats):
    x = np.tile(np.float32([4, np.nan, np.inf, -1]), repeats)
    (result,) = mode(lambda b, x: b.sort(x, 0, True), x)
    assert_matches(result, np.repeat(np.float32([-1, 4, np.inf, np.nan]), repeats))


@pytest.mark.parametrize("repeats", [1, 2001])
@pytest.mark.parametrize("mode", MODES)
def test_repeated_scatter_indices(mode, repeats, thread_counts):
    updates = np.tile(np.float32([1, 2, 4, 8]), repeats)
    index = np.tile(np.int32([2, 0, 2, 2]), repeats)
    for _ in thread_counts:
        (sums,) = mode(lambda b, *x: b.scatter_add(*x), np.zeros(3, np.float32), updates, index)
        assert_matches(sums, np.float32([2, 0, 13]) * repeats)


def orderings(b, x):
    return [b.sort(x, -1, True), *b.argsort(x, -1, False), *b.top_k(x, 50, -1, True)]


def running_sums(b, x):
    return [b.cumsum(x, 0), b.cumsum(x, -1, exclusive=True, reverse=True)]


def scatters(b, x, updates, index):
    return [b.scatter_assign(x, updates, index, 1), b.scatter_add(x, updates, index, 1)]


def scatter_operands(draw, dtype, shape, count):
    index = whole_numbers("int64", [count], 0, shape[1] - 1)
    return [draw(dtype, shape), draw(dtype, [shape[0], count, shape[2]], seed=1), index]


# Each program, and how to draw operands that are large enough for threads.
THREADED = {
    "one_row": (orderings, lambda draw, dtype: [draw(dtype, [150_001], -999, 999)]),
    "three_rows": (orderings, lambda draw, dtype: [draw(dtype, [3, 40_001], -999, 999)]),
    "many_rows": (orderings, lambda draw, dtype: [draw(dtype, [257, 301])]),
    "one_sum": (running_sums, lambda draw, dtype: [draw(dtype, [200_003])]),
    "many_sums": (running_sums, lambda draw, dtype: [draw(dtype, [131, 1501])]),
    "long_axis": (scatters, lambda *kind: scatter_operands(*kind, [1, 300_007, 1], 100_003)),
    "sparse_updates": (scatters, lambda *kind: scatter_operands(*kind, [2, 300_007, 1], 17_001)),
    "long_slices": (scatters, lambda *kind: scatter_operands(*kind, [1, 31, 67], 2003)),
    "many_outer": (scatters, lambda *kind: scatter_operands(*kind, [37, 11, 3], 1501)),
}


@pytest.mark.host_only
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", THREADED)
def test_thread_count_changes_no_bit(name, dtype, thread_counts):
    program, operands = THREADED[name]
    exact, rounded = operands(whole_numbers, dtype), operands(uniform, dtype)
    executable = compile_program(program, *exact)
    expected = evaluate(program, *exact) + list(executable(*rounded))
    for _ in thread_counts:
        assert_same_bits([*executable(*exact), *executable(*rounded)], expected)


def at_odd_offset(array):
    moved = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    moved[...] = array
    return moved


@pytest.mark.host_only
@pytest.mark.parametrize("name", ["many_rows", "many_sums", "long_slices", "many_outer"])
def test_unaligned_operands(name):
    program, operands = THREADED[name]
    arrays = operands(whole_numbers, "float32")
    assert_same_bits(run(program, *map(at_odd_offset, arrays)), evaluate(program, *arrays))


@pytest.mark.emulator
def test_kernels_stride_over_a_small_grid():
    script = """
from support.programs import check
from support.samples import whole_numbers
from support.targets import choose_target

def program(b, x, rows, index):
    scatters = [b.scatter_assign(x, x, index, 1), b.scatter_add(x, x, index, 1)]
    return [*scatters, b.cumsum(x, 0), b.cumsum(rows, 1), b.sort(x, 1, True)]

choose_target("cuda")
x, rows = whole_numbers("int32", [1, 4201]), whole_numbers("int32", [19, 40])
check(program, x, rows, whole_numbers("int32", [4201], 0, 5))
"""
    process = run_python("-c", script, **emulator_environment(max_grid=2))
    assert process.returncode == 0, process.stdout


SIZE = 2 * 10**8


@pytest.mark.parametrize("count", [1000, SIZE])
@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_huge_scatter_needs_little_workspace(dtype, count):
    x, updates = (np.broadcast_to(np.zeros((), dtype), [size]) for size in (SIZE, count))
    index = np.broadcast_to(np.int32(0), [count])
    executable = compile_program(lambda b, *x: b.scatter_assign(*x), x, updates, index)
    assert executable.workspace_bytes < 0.1 * (2 * x.nbytes + updates.nbytes + index.nbytes)


@pytest.mark.host_only
def test_huge_scatter_has_a_low_peak():
    script = f"""
import re
import numpy as np
from support.programs import compile_program

def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])

x = np.empty({SIZE}, np.int8)
updates, index = np.empty(len(x) // 4, np.int8), np.empty(len(x) // 4, np.int32)
executable = compile_program(lambda b, *x: b.scatter_assign(*x), x, updates, index)
before = peak()
x[:], updates[:] = 1, 2
for start in range(0, len(index), 10**5):
    index[start : start + 10**5] = np.arange(start, start + 10**5) * 4
(result,) = executable(x, updates, index)
used = peak() - before
assert used < 1.1 * (2 * x.nbytes + updates.nbytes + index.nbytes), used
assert (result.view(np.uint32) == 0x01010102).all()
"""
    process = run_python("-c", script)
    assert process.returncode == 0, process.stdout
