"""Runs `cinn.verify` on the programs of the given seeds, none of which should raise an alarm.

Usage: python -m compiler.random_programs.verification FIRST COUNT
"""

import sys

import numpy as np

import cinn
from compiler.random_programs.generator import generate
from support.programs import record


def verify(program, *arrays):
    built, signature = record(program, *arrays)
    feeds = [x.view(np.uint16) if x.dtype.name == "bfloat16" else x for x in arrays]
    return cinn.verify(built, feeds=feeds, **signature)


def main(first, count):
    alarms = 0
    for seed in range(first, first + count):
        script = generate(seed)
        try:
            verify(script.program, *script.arrays())
        except AssertionError as alarm:
            alarms += 1
            print(f"Seed {seed}: {alarm}", flush=True)
    print(f"# {alarms} alarms in {count} programs")
    return 1 if alarms else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
