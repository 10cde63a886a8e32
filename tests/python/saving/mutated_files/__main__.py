"""Loads mutated files, and prints the seed of each whose outcome is wrong."""

import argparse
import sys
from collections import Counter

from compiler.random_programs.worker import Worker
from saving.mutated_files.campaign import ACCEPTABLE, outcomes

_BATCH = 200


def main():
    parser = argparse.ArgumentParser("scripts/fuzz_loader.sh", description=__doc__)
    add = parser.add_argument
    add("--files", type=int, default=20_000, help="how many to try")
    add("--seed", type=int, default=0, help="the first seed")
    add("--compile-every", type=int, default=1, metavar="N", help="only plan the other programs")
    add("--timeout", type=float, default=120, help=f"seconds for {_BATCH} files, or they hang")
    options = parser.parse_args()
    if min(options.files, options.compile_every, options.timeout) <= 0:
        parser.error("--files, --compile-every and --timeout must be positive")

    seeds = range(options.seed, options.seed + options.files)
    counts = Counter(dict.fromkeys([*ACCEPTABLE, "failed"], 0))
    with Worker(options.timeout) as worker:
        for start in range(0, len(seeds), _BATCH):
            batch = seeds[start : start + _BATCH]
            for seed, outcome in outcomes(worker, batch, options.compile_every).items():
                counts[outcome if outcome in ACCEPTABLE else "failed"] += 1
                if outcome not in ACCEPTABLE:
                    print(f"Seed {seed}: {outcome}", flush=True)
    print(f"# Of {len(seeds)} files:", ", ".join(f"{n} {kind}" for kind, n in counts.items()))
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
