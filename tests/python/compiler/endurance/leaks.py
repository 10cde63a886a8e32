"""Repeats compilations or calls, and watches what the process holds."""

import numpy as np

from compiler.endurance import workloads
from compiler.endurance.usage import Usage, measure

# What allocators vary by. It does not depend on the length of the run.
ALLOWED_GROWTH = Usage(
    resident_kib=4096, heap_kib=64, python_blocks=200, mappings=16, threads=0, descriptors=0
)

_PROGRAMS_TO_FILL_CACHES = 640
_CALLS_TO_FILL_POOLS = 1000
_SAMPLES = 10


def compile_and_drop(programs):
    return watch(
        "programs", lambda i: workloads.distinct(i).check(), programs, _PROGRAMS_TO_FILL_CACHES
    )


def call_repeatedly(calls):
    """Of every hundred calls, two are large and two raise."""
    small = [workloads.distinct(1), workloads.distinct(8), workloads.lookup()]
    lookup = small[-1]

    def pass_a_bad_index():
        _assert_raises(IndexError, lookup.executable, lookup.arrays[0], np.int32([5, 0]))

    def pass_a_bad_shape():
        _assert_raises(ValueError, lookup.executable, x0=lookup.arrays[0], x1=np.int32([0]))

    large = [workloads.threaded(), workloads.routines()]
    actions = [each.check for each in small + large] + [pass_a_bad_index, pass_a_bad_shape]
    actions += [each.call for each in small] * 31
    return watch("calls", lambda i: actions[i % len(actions)](), calls, _CALLS_TO_FILL_POOLS)


def _assert_raises(error, function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except error:
        return
    raise AssertionError(f"no {error.__name__} was raised")


def watch(unit, action, count, warm_up):
    """Run `action(i)` `count` times after the warm-up. Print a table, and return what grew."""
    print(*(f"{name:>14}" for name in (unit, *Usage._fields)))
    done, samples = 0, []
    for sample in range(_SAMPLES + 1):
        while done < warm_up + count * sample // _SAMPLES:
            action(done)
            done += 1
        samples.append(measure())
        print(*(f"{number:>14}" for number in (done - warm_up, *samples[-1])), flush=True)
    columns = zip(Usage._fields, samples[0], samples[-1], ALLOWED_GROWTH, strict=True)
    return [
        f"{name} grew from {first} to {last} in {count} {unit}"
        for name, first, last, allowed in columns
        if last - first > allowed
    ]
