"""The instruction sets that `CINN_CPU` names."""

import platform
from pathlib import Path

import pytest

# A flag of /proc/cpuinfo that came with each.
LEVELS = {"x86-64": "sse2", "x86-64-v2": "sse4_2", "x86-64-v3": "avx2", "x86-64-v4": "avx512vl"}


def can_run(level):
    flags = Path("/proc/cpuinfo").read_text().split()
    return platform.machine() == "x86_64" and LEVELS[level] in flags


def where_it_runs(level, *others):
    """A test's parameters, which skip it on a processor that lacks `level`."""
    mark = pytest.mark.skipif(not can_run(level), reason=f"this processor cannot run {level}")
    return pytest.param(level, *others, marks=mark)


OLDER_LEVELS = [where_it_runs("x86-64"), where_it_runs("x86-64-v3")]
