"""Tensors that leave no room for a copy, or pass the limits of 32-bit indices and of a grid."""

import numpy as np
import pytest

from compiler import peak_memory
from support.compare import EQUAL
from support.emulator import is_emulated
from support.processes import run_python
from support.programs import check, compile_program
from support.samples import whole_numbers

ROWS, COLUMNS = 50_021, 43_008  # Just over 2^31 elements.

# Each program, and the same in NumPy. Sums of uint8 wrap, so their order does not matter.
HUGE_PROGRAMS = {
    "pointwise": (lambda b, x: b.bitwise_not(x), np.invert),
    "transpose": (lambda b, x: b.transpose(x, [1, 0]), np.transpose),
    "rows": (lambda b, x: b.reduce_sum(x, [1]), lambda x: x.sum(1, np.uint8)),
    "columns": (lambda b, x: b.reduce_sum(x, [0]), lambda x: x.sum(0, np.uint8)),
    "everything": (lambda b, x: b.reduce_sum(x, [0, 1], True), lambda x: x.sum(dtype=np.uint8)),
}


@pytest.mark.host_only
@pytest.mark.parametrize("name", peak_memory.PROGRAMS)
def test_peak_memory_is_within_a_tenth_of_inputs_plus_outputs(name):
    done = run_python("-m", "compiler.peak_memory", name)
    assert done.returncode == 0, done.stdout
    assert 0.9 < float(done.stdout) < 1.1


@pytest.mark.cuda
@pytest.mark.parametrize("columns", [3, 200])
def test_more_than_65535_rows(columns):
    x = whole_numbers("float32", [70_001, columns])
    check(lambda b, x: b.subtract(x, b.reduce_sum(x, [1], True)), x, tolerance=EQUAL)


@pytest.mark.cuda
@pytest.mark.parametrize("name", HUGE_PROGRAMS)
def test_more_than_2_to_the_31_elements(name, pytestconfig):
    program, reference = HUGE_PROGRAMS[name]
    executable = compile_program(program, np.broadcast_to(np.uint8(0), (ROWS, COLUMNS)))
    if is_emulated() and pytestconfig.option.sample > 1:
        pytest.skip("compiled by NVRTC; on the emulator, only the full sweep has time to run it")

    # The period is a prime, so an index that wraps at a power of two finds another value.
    period = np.random.default_rng(0).integers(0, 256, 1_000_003, np.uint8)
    x = np.resize(period, (ROWS, COLUMNS))
    (result,) = executable(x)
    assert are_equal(result, np.broadcast_to(reference(x), result.shape))


def are_equal(actual, expected):
    """In strips, which keeps a transposed reference in the cache."""
    strips = (np.s_[..., start : start + 256] for start in range(0, actual.shape[-1], 256))
    return all(np.array_equal(actual[strip], expected[strip]) for strip in strips)
