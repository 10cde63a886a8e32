"""The emulator can fail: it catches faults that are planted in real generated source."""

import re

import pytest

from emulator.generated_kernel import PROGRAMS, gives_right_result, source_of
from emulator.raw_driver import DriverError
from support.emulator import emulator_environment
from support.processes import run_python

BARRIER = "__syncthreads();"

# A pattern in the source, what replaces it, and what the sanitizer then reports.
OVERRUNS = {
    "global_write": (r"\bb0\[", r"\g<0>4 + ", r"AddressSanitizer[\s\S]*WRITE"),
    "global_read": (r"\bb1\[", r"\g<0>4 + ", r"AddressSanitizer[\s\S]*READ"),
    "shared": (r"(__shared__ .*\[\d+)\]", r"\1 / 2]", "out of bounds|global-buffer-overflow"),
    "misaligned_vector": (r"&b1\[", r"\g<0>1 + ", "misaligned address"),
}


def edited(source, pattern, replacement):
    source, count = re.subn(pattern, replacement, source)
    assert count > 0, f"the source no longer has {pattern}"
    return source


def run_sanitized(name, source):
    script = "import sys; from emulator.generated_kernel import *; "
    script += "print('right:', gives_right_result(*sys.argv[1:]))"
    return run_python("-c", script, name, source, **emulator_environment(sanitize=True))


@pytest.mark.parametrize("name", PROGRAMS)
def test_source_as_generated_passes(name):
    assert gives_right_result(name, source_of(name))
    done = run_sanitized(name, source_of(name))
    assert (done.returncode, done.stdout) == (0, "right: True\n")


@pytest.mark.parametrize("name", PROGRAMS)
def test_removing_any_barrier_is_caught(name):
    parts = source_of(name).split(BARRIER)
    assert len(parts) > 1
    for removed in range(1, len(parts)):
        source = BARRIER.join(parts[:removed]) + BARRIER.join(parts[removed:])
        with pytest.raises(DriverError, match="a race"):
            gives_right_result(name, source)


def test_write_past_the_result_is_caught_without_the_sanitizer():
    with pytest.raises(DriverError, match="wrote outside an allocation of 1200 bytes"):
        gives_right_result("row_sum", edited(source_of("row_sum"), r"\bb0\[", "b0[1 + "))


@pytest.mark.parametrize("overrun", OVERRUNS)
@pytest.mark.parametrize("name", PROGRAMS)
def test_sanitizer_catches(name, overrun):
    pattern, replacement, report = OVERRUNS[overrun]
    done = run_sanitized(name, edited(source_of(name), pattern, replacement))
    assert done.returncode != 0
    assert re.search(report, done.stdout), done.stdout
