"""Checks that long use leaks nothing, and survives threads, fork and exit."""

import argparse
import sys

from compiler.endurance import leaks, races

CHECKS = [*races.RACES, "programs", "calls"]


def parse_options():
    parser = argparse.ArgumentParser("scripts/soak.sh", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=CHECKS, default=CHECKS, help="run just these checks")
    add("--programs", type=int, default=50_000, help="how many to compile and drop")
    add("--calls", type=int, default=1_000_000, help="how many to make")
    add("--repetitions", type=int, default=100, help="of each race")
    add("--timeout", type=float, default=120, help="seconds after which a race counts as hung")
    options = parser.parse_args()
    if not min(options.programs, options.calls, options.repetitions, options.timeout) > 0:
        parser.error("--programs, --calls, --repetitions and --timeout must be positive")
    return options


def main():
    options = parse_options()
    failures = []
    # First, while this process has compiled nothing.
    for name in races.RACES:
        if name in options.only:
            failures += races.repeat(name, options.repetitions, options.timeout)
    if "programs" in options.only:
        failures += leaks.compile_and_drop(options.programs)
    if "calls" in options.only:
        failures += leaks.call_repeatedly(options.calls)
    for failure in failures:
        print(f"FAILED: {failure}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
