"""Times cinn on compute-bound workloads with one thread and with two.

The method is that of race.py. The same ratio for `peak`, a loop of multiply-adds, shows what the
machine allows: two logical processors may share one core's arithmetic units.
"""

import argparse
import os
import statistics
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, closing

from engine_process import Contestant, EngineProcess, set_environment
from engines import OURS, PEAK
from reference import expected_outputs, relative_error
from report import describe_setup, markdown_table
from workloads import DENSE, Workload

Entry = tuple[str, int]  # An engine and its number of threads.


def start(engine: str, threads: int) -> EngineProcess:
    os.environ["CINN_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = str(threads)
    return EngineProcess(engine)


def measure(
    workload: Workload, processes: Mapping[Entry, EngineProcess], rounds: int
) -> dict[Entry, float]:
    expected = expected_outputs(workload)
    for (engine, threads), process in processes.items():
        outputs = process.run(Contestant.load, workload).outputs
        if engine == OURS and relative_error(outputs, expected) > workload.tolerance:
            sys.exit(f"{workload.name} is wrong with a thread count of {threads}")
    seconds: dict[Entry, list[float]] = {entry: [] for entry in processes}
    for _ in range(rounds):
        for entry, process in processes.items():
            seconds[entry].append(process.run(Contestant.time_round))
    return {entry: statistics.median(times) for entry, times in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")

    rows = [["workload", "1 thread (µs)", "2 threads (µs)", "speed-up", f"speed-up of {PEAK}"]]
    with ExitStack() as stack:
        set_environment(cache_folder=stack.enter_context(tempfile.TemporaryDirectory()))
        processes = {
            (engine, threads): stack.enter_context(closing(start(engine, threads)))
            for engine in (OURS, PEAK)
            for threads in (1, 2)
        }
        setup = describe_setup(dict.fromkeys(p.run(Contestant.version) for p in processes.values()))
        for workload in DENSE:
            seconds = measure(workload, processes, arguments.rounds)
            times = [f"{seconds[OURS, threads] * 1e6:.0f}" for threads in (1, 2)]
            gains = [f"{seconds[engine, 1] / seconds[engine, 2]:.2f}x" for engine in (OURS, PEAK)]
            rows.append([workload.name, *times, *gains])
    print(f"{setup}\n\n{markdown_table(rows)}")


if __name__ == "__main__":
    main()
