"""Races a pointwise kernel, a softmax and a column sum from 10^2 to 10^8 elements.

The method is that of race.py. Each input is a square, so both extents grow, and most are not round.
A cliff is a size at which cinn's time per element is much more than at the size before. The fastest
peer's change is shown beside it, since every engine slows where a cache runs out.
"""

import argparse
import sys
from collections.abc import Sequence

from engines import OURS, PEERS
from race import parse_with_race_options, race_all, save
from report import markdown_table
from results import Result
from workloads import Workload, f32

# Each kernel's program.
KERNELS = {"pointwise": "dropout_infer", "softmax": "scaled_softmax", "column_sum": "column_sum"}
_LEAST_POWER = 2
_CLIFF = 1.5  # A smaller rise may be noise.


def sides_up_to(most_power: int) -> list[int]:
    """The sides of squares with up to 10^`most_power` elements, two for each power of ten."""
    return [round(10 ** (step / 4)) for step in range(2 * _LEAST_POWER, 2 * most_power + 1)]


def workloads_of(kernel: str, most_power: int) -> list[Workload]:
    return [
        Workload(f"{kernel}_{side}x{side}", [f32(side, side)], program=KERNELS[kernel])
        for side in sides_up_to(most_power)
    ]


def remarks(result: Result, smaller: Result, growth: float) -> str:
    """What is amiss with a result that has `growth` times the elements of a smaller one."""

    def rise(seconds: float | None, before: float | None) -> float:
        return seconds / before / growth if seconds and before else 0

    found = []
    if (ours := rise(result.seconds(OURS), smaller.seconds(OURS))) >= _CLIFF:
        peers = rise(result.fastest_peer_seconds(), smaller.fastest_peer_seconds())
        found.append(f"cliff: {ours:.1f}x" + (f" (peers {peers:.1f}x)" if peers else ""))
    if (score := result.score()) and score < 1:
        found.append("loses")
    return ", ".join(found)


def table(sizes: Sequence[int], results: Sequence[Result], engines: Sequence[str]) -> str:
    rows = [["workload", "elements", *engines, "vs fastest peer", "remarks"]]
    for i, (size, result) in enumerate(zip(sizes, results, strict=True)):
        times = [f"{s / size * 1e9:.3f}" if s else "wrong" for s in map(result.seconds, engines)]
        score = f"{ratio:.2f}x" if (ratio := result.score()) else ""
        before = max(i - 1, 0)
        remark = remarks(result, results[before], size / sizes[before])
        rows.append([result.workload, f"{size:,}", *times, score, remark])
    return markdown_table(rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=KERNELS, default=list(KERNELS))
    parser.add_argument(
        "--most-power",
        type=int,
        choices=range(_LEAST_POWER, 9),
        default=8,
        help="stop at this power of ten (default: %(default)s)",
    )
    arguments = parse_with_race_options(parser, [OURS, *PEERS])
    workloads = [w for kernel in arguments.only for w in workloads_of(kernel, arguments.most_power)]
    setup, results = race_all(workloads, arguments)

    print(f"{setup}\n\nNanoseconds per element")
    sizes = [side**2 for side in sides_up_to(arguments.most_power)]
    for first in range(0, len(results), len(sizes)):
        print(f"\n{table(sizes, results[first : first + len(sizes)], arguments.engines)}")
    if arguments.json:
        save(arguments.json, setup, results)
    return int(any(result.is_wrong(OURS) for result in results))


if __name__ == "__main__":
    sys.exit(main())
