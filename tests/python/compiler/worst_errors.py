"""Prints the worst error of each math function, in ULPs, and fails if one misses its goal.

An inline float32 function gets all 2^32 arguments. float64 and the other functions get a sample.
"""

import argparse
import sys
from typing import NamedTuple

import numpy as np

import cinn
from support.accuracy import INLINE, REFERENCES, goal, reference, ulp_errors, ulps
from support.programs import compile_program
from support.targets import TARGET_NAMES, choose_target

# Arguments in one call. The temporaries stay in the cache.
RUN = 2**15
ALL_RUNS = range(0, 2**32, RUN)
RUNS_IN_SCREEN = 64
KNOT_SPACING = 256
# Takes a line's start and slope to its values.
ALONG_LINE = np.stack([np.ones(KNOT_SPACING), np.arange(KNOT_SPACING)])


class Worst(NamedTuple):
    error: float
    argument: np.floating


def compiled(op, dtype):
    """Return a function of `RUN` arguments."""
    executable = compile_program(lambda b, x: getattr(b, op)(x), np.zeros(RUN, dtype))
    return lambda x: executable(x)[0]


def worst_of(op, x, actual):
    errors = ulp_errors(op, x, actual)
    return Worst(float(errors.max()), x[errors.argmax()])


def worst_among(op, function, arguments):
    runs = np.resize(arguments, (-(-arguments.size // RUN), RUN))
    return max(worst_of(op, x, function(x)) for x in runs)


def sample(dtype, count):
    """Special values, and `count` each of any bits, four ranges, and values near 0 and 1."""
    random = np.random.default_rng(0)
    info = np.finfo(dtype)
    special = [0, 1, np.inf, np.nan, info.max, info.smallest_normal, info.smallest_subnormal]
    past_underflow = 10 - np.log(info.smallest_subnormal)
    small = np.exp2(random.uniform(-info.nmant - 2, 0, count))
    magnitudes = [
        special,
        np.frombuffer(random.bytes(count * info.bits // 8), dtype),
        *(random.uniform(0, end, count) for end in (1, 4, 20, past_underflow)),
        *(small, 1 - small, 1 + small),
    ]
    x = np.concatenate([np.asarray(part, dtype) for part in magnitudes])
    return np.concatenate([x, -x])


class Screen:
    """Bounds the error in each of a few runs, at a fraction of the cost of measuring it.

    The reference is taken at knots and joined by straight lines, whose sag adds to the bound.
    """

    def __init__(self, op, runs):
        offsets = np.arange(0, RUN + 1, KNOT_SPACING, dtype=np.uint32)
        x = (np.uint32(runs)[:, None] + offsets).view(np.float32)
        knots = reference(op, x)
        self.is_nan = np.isnan(knots).all(axis=1)
        self._lines = np.stack([knots[:, :-1], np.diff(knots) / KNOT_SPACING], axis=-1)
        self._least_ulps = ulps(op, x, knots).min(axis=1)
        # Twice what a parabola would have.
        self._sags = np.abs(np.diff(knots, 2)).max(axis=1) / 4
        # Near 0 a small error may be a wrong sign, and at the other end a missed overflow.
        sizes = np.abs(knots)
        is_safe = (sizes > 8 * self._least_ulps[:, None]) & (sizes <= np.finfo(np.float32).max)
        self._sags[~is_safe.all(axis=1)] = np.inf

    def bound(self, position, actual):
        differences = np.dot(self._lines[position], ALONG_LINE).ravel()
        differences -= actual
        largest = np.maximum(differences.max(), -differences.min())
        return (largest + self._sags[position]) / self._least_ulps[position]


def is_constant(values):
    bits = values.view(np.uint32)
    return bits[0] == bits[-1] and bits.min() == bits.max()


def worst_in_runs(op, function, runs):
    """The worst over every float32 in `runs`, each of which is given by its first bits.

    `function` computes every element, but a run is measured only if it might hold a new worst.
    """
    ends = np.uint32(runs)[:, None] + np.uint32([0, RUN - 1])
    worst = worst_among(op, function, ends.view(np.float32).ravel())
    offsets = np.arange(RUN, dtype=np.uint32)
    for start in range(0, len(runs), RUNS_IN_SCREEN):
        group = runs[start : start + RUNS_IN_SCREEN]
        screen = Screen(op, group)
        for position, first in enumerate(group):
            x = (offsets + first).view(np.float32)
            actual = function(x)
            # A constant is furthest from a monotonic reference at an end, and those are measured.
            if is_constant(actual) or (screen.is_nan[position] and np.isnan(actual).all()):
                continue
            if not screen.bound(position, actual) <= worst.error:
                worst = max(worst, worst_of(op, x, actual))
    return worst


def measure(op, dtype, options):
    """Return the worst error, and which arguments were tried."""
    function = compiled(op, dtype)
    x = sample(dtype, options.samples)
    with np.errstate(all="ignore"):
        if dtype == "float32" and op in INLINE and not options.quick:
            return worst_in_runs(op, function, ALL_RUNS), "all"
        return worst_among(op, function, x), f"{x.size:,}"


def parse_options():
    parser = argparse.ArgumentParser("scripts/math_accuracy.sh", description=__doc__)
    add = parser.add_argument
    add("ops", nargs="*", metavar="OP", help=f"all by default: {', '.join(REFERENCES)}")
    add("--dtype", choices=["float32", "float64"], help="both by default")
    add("--samples", type=int, default=60_000, help="arguments of each of the sample's 16 kinds")
    add("--quick", action="store_true", help="only sample, in float32 too")
    add("--target", choices=TARGET_NAMES, default="host")
    options = parser.parse_args()
    if unknown := set(options.ops) - set(REFERENCES):
        parser.error(f"no such function: {', '.join(sorted(unknown))}")
    if options.samples < 1:
        parser.error("--samples must be positive")
    return options


def main():
    options = parse_options()
    choose_target(options.target)
    cinn.set_num_threads(1)
    print("| Function | Dtype | Arguments | Worst ULPs | At | Goal |\n|-|-|-|-|-|-|")
    misses = 0
    for dtype in [options.dtype] if options.dtype else ["float32", "float64"]:
        for op in options.ops or REFERENCES:
            (error, argument), tried = measure(op, dtype, options)
            misses += error > goal(op)
            verdict = "MISSED" if error > goal(op) else "met"
            print(
                f"| {op} | {dtype} | {tried} | {error:.2f} | {argument!s} | {verdict} |", flush=True
            )
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
