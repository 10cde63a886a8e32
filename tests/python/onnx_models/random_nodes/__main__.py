"""Usage: python -m onnx_models.random_nodes [--seeds N] [--first N] [DRAW...]"""

import argparse
import sys
from collections import Counter

from onnx_models.random_nodes.checks import DRAWS, compare, spoil

parser = argparse.ArgumentParser(description="Compares random nodes with ONNX's implementations.")
parser.add_argument("--seeds", type=int, default=200, help="how many nodes of each kind")
parser.add_argument("--first", type=int, default=0, help="the first seed")
parser.add_argument("draws", nargs="*", default=list(DRAWS))
arguments = parser.parse_args()

total = Counter()
for name in arguments.draws:
    verdicts = Counter()
    for seed in range(arguments.first, arguments.first + arguments.seeds):
        try:
            verdicts[compare(name, seed) or "not compared"] += 1
            spoil(name, seed)
        except Exception as error:
            verdicts["failed"] += 1
            print(f"{name} {seed}: {error!r}")
    print(name, dict(verdicts), flush=True)
    total += verdicts
print("in all", dict(total))
sys.exit("failed" in total)
