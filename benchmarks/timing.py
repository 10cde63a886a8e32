"""Times a call in the current process."""

import math
import statistics
import time
import timeit
from collections.abc import Callable

# Faster calls are timed in batches of this length, which hides the cost of reading the clock.
_SHORTEST_SAMPLE = 2e-4
_FEWEST_SAMPLES = 3
_IDLE_INTERVAL = 0.02  # Longer than a tick of the clock that counts a running thread's time.


def median_seconds(call: Callable[[], object], duration: float = 0.2) -> float:
    """The median time of `call`, repeated for about `duration` seconds."""
    timer = timeit.Timer(call)
    # These calls also wake the engine's threads and refill the caches after another engine's turn.
    estimate = min(_sample(timer, 1, duration / 4))
    return statistics.median(_sample(timer, math.ceil(_SHORTEST_SAMPLE / estimate), duration))


def quickest_seconds(call: Callable[[], object]) -> float:
    """The least of a few times. One alone, held up by page faults, can exceed a compilation."""
    return min(timeit.repeat(call, number=1, repeat=_FEWEST_SAMPLES))


def wait_until_idle() -> None:
    """Waits, for at most a second, until this process's other threads stop using a core."""
    deadline = time.perf_counter() + 1
    while time.perf_counter() < deadline:
        used = time.process_time()
        time.sleep(_IDLE_INTERVAL)
        if time.process_time() - used < _IDLE_INTERVAL / 10:
            return


def _sample(timer: timeit.Timer, batch: int, duration: float) -> list[float]:
    deadline = time.perf_counter() + duration
    samples: list[float] = []
    while len(samples) < _FEWEST_SAMPLES or time.perf_counter() < deadline:
        samples.append(timer.timeit(batch) / batch)
    return samples
