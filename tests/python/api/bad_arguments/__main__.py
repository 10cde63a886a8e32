"""Calls every method with bad arguments, and prints each call whose outcome is wrong."""

import argparse
import sys

from api.bad_arguments.calls import FUNCTIONS
from api.bad_arguments.campaign import findings
from compiler.random_programs.worker import Worker

_BATCH = 50


def main():
    parser = argparse.ArgumentParser("scripts/fuzz_arguments.sh", description=__doc__)
    add = parser.add_argument
    add("--calls", type=int, default=500, help="how many of each method")
    add("--seed", type=int, default=0, help="the first seed")
    add("--only", default="", help="only the methods whose names hold this text")
    add("--compile-every", type=int, default=1, metavar="N", help="only plan the other calls")
    add("--timeout", type=float, default=60, help=f"seconds for {_BATCH} calls, or they hang")
    options = parser.parse_args()
    if min(options.calls, options.compile_every, options.timeout) <= 0:
        parser.error("--calls, --compile-every and --timeout must be positive")

    functions = [function for function in FUNCTIONS if options.only in function]
    seeds = range(options.seed, options.seed + options.calls)
    failed = 0
    with Worker(options.timeout) as worker:
        for function in functions:
            for start in range(0, len(seeds), _BATCH):
                batch = seeds[start : start + _BATCH]
                for line in findings(worker, function, batch, options.compile_every):
                    failed += 1
                    print(line, flush=True)
    print(f"# {failed} of {len(functions) * len(seeds)} calls failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
