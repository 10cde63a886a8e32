"""Times calls of an executable."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

# Briefer calls are timed in groups, which keeps the clock's own cost and the samples' memory small.
_MIN_SAMPLE_SECONDS = 2e-4


class CallTimes(NamedTuple):
    calls: int
    median: float
    fastest: float
    slowest: float


def time_calls(call: Callable[[], object], seconds: float) -> CallTimes:
    """Calls at least once, and until `seconds` have passed."""
    samples = []
    calls, group = 0, 1
    end = time.perf_counter() + seconds
    while True:
        start = time.perf_counter()
        for _ in range(group):
            call()
        now = time.perf_counter()
        samples.append((now - start) / group)
        calls += group
        if now >= end:
            return CallTimes(calls, float(np.median(samples)), min(samples), max(samples))
        if now - start < _MIN_SAMPLE_SECONDS:
            group *= 2
