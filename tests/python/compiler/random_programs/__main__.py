"""Checks a range of seeds, and prints a script for each program that fails."""

import argparse
import faulthandler
import sys

from compiler.random_programs.generator import generate, report
from support.targets import TARGET_NAMES, choose_target


def main():
    parser = argparse.ArgumentParser("python -m compiler.random_programs", description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("end", type=int, nargs="?", help="one past the last seed")
    parser.add_argument("--show", action="store_true", help="print the programs and run nothing")
    parser.add_argument("--target", choices=TARGET_NAMES, default="host")
    options = parser.parse_args()
    seeds = range(options.first, options.first + 1 if options.end is None else options.end)

    if options.show:
        print(*(generate(seed) for seed in seeds), sep="\n\n")
        return 0

    choose_target(options.target)
    faulthandler.enable()
    failures = 0
    for seed in seeds:
        # After a crash, this names the seed to pass to --show.
        print(f"seed {seed}", end="\r", file=sys.stderr, flush=True)
        if problem := report(seed):
            failures += 1
            print(f"{problem}\n", flush=True)
    print(f"{len(seeds) - failures} of {len(seeds)} programs are right")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
