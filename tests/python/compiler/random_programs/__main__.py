"""Checks random programs, and prints a short script for each one that fails."""

import argparse
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from compiler.random_programs.campaign import report
from compiler.random_programs.generator import generate
from compiler.random_programs.worker import Worker
from support.targets import TARGET_NAMES, choose_target


def parse_options():
    parser = argparse.ArgumentParser("scripts/fuzz.sh", description=__doc__)
    add = parser.add_argument
    add("--programs", type=int, help="stop after this many")
    add("--seconds", type=float, help="stop after this long; 60 if there is no other limit")
    add("--seed", type=int, default=0, help="the first seed")
    add("--target", choices=TARGET_NAMES, default="host")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="one a core by default")
    add("--timeout", type=float, default=300, help="seconds after which a program counts as hung")
    add("--no-shrink", action="store_true", help="print failing programs whole")
    add("--show", action="store_true", help="print the first seed's program and run nothing")
    options = parser.parse_args()
    if options.seconds is None:
        options.seconds = 60 if options.programs is None else float("inf")
    if options.programs is None:
        options.programs = sys.maxsize
    if options.jobs < 1 or options.programs < 1 or not min(options.seconds, options.timeout) > 0:
        parser.error("--programs, --seconds, --jobs and --timeout must be positive")
    return options


def main():
    options = parse_options()
    choose_target(options.target)
    if options.show:
        print(generate(options.seed))
        return 0

    seeds = iter(range(options.seed, options.seed + options.programs))
    started = time.monotonic()
    is_stopping, lock = threading.Event(), threading.Lock()
    checked = failed = 0

    def work():
        nonlocal checked, failed
        with Worker(options.timeout) as worker:
            for seed in seeds:
                problem = report(worker, seed, shrinks=not options.no_shrink)
                with lock:
                    checked += 1
                    if problem:
                        failed += 1
                        print(f"{problem}\n", flush=True)
                    if checked % 1000 == 0:
                        print(f"# {checked} checked, {failed} failed", file=sys.stderr)
                if is_stopping.is_set() or time.monotonic() - started > options.seconds:
                    return

    with ThreadPoolExecutor(options.jobs) as pool:
        try:
            for job in [pool.submit(work) for _ in range(options.jobs)]:
                job.result()
        except KeyboardInterrupt:
            print("# Stopping after the programs under way", file=sys.stderr)
        finally:
            is_stopping.set()
    print(
        f"# {checked - failed} of {checked} programs are right on {options.target}: seeds "
        f"{options.seed} to {options.seed + checked - 1}, in {time.monotonic() - started:.0f} s"
    )
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
