"""A short run of each check in `scripts/soak.sh`."""

import pytest

from compiler.endurance import races
from support.processes import run_python

pytestmark = pytest.mark.host_only


def soak(*options, cache):
    settings = {"CINN_CACHE_DIR": str(cache), "CINN_CACHE_MB": "1"}
    process = run_python("-m", "compiler.endurance", *options, **settings)
    assert process.returncode == 0, process.stdout
    return process.stdout


def test_threads_fork_and_exit(tmp_path):
    report = soak("--only", *races.RACES, "--repetitions", 2, cache=tmp_path)
    assert report.count("2 of 2 passed") == len(races.RACES)


def test_programs_and_calls_leak_nothing(tmp_path):
    soak("--only", "programs", "calls", "--programs", 300, "--calls", 20_000, cache=tmp_path)


PLANTED_LEAKS = """
import mmap
from compiler.endurance.leaks import watch

kept = []
print(watch("leaks", lambda _: kept.append((bytearray(4096), mmap.mmap(-1, 1))), 50, 1))
"""


def test_planted_leaks_are_reported():
    report = run_python("-c", PLANTED_LEAKS).stdout
    assert "heap_kib grew" in report
    assert "mappings grew" in report
