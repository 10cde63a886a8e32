"""Races cinn against PyTorch eager, torch.compile (Inductor) and jax.jit (XLA).

Every engine has its own process. Its results are checked against float64, and then the engines
take turns for several rounds. Times are medians. The exit status is 1 if cinn gets a result wrong.

The peers come with cinn's `benchmark` extra. Inductor and the machine's limits also need C and C++
compilers with OpenMP.
"""

import argparse
import dataclasses
import json
import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import engines
import report
from engine_process import Contestant, EngineProcess, set_environment
from reference import error_of_draws, expected_outputs, relative_error
from results import Result
from workloads import SUITES, Workload

WORKLOADS = {workload.name: workload for suite in SUITES.values() for workload in suite}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    selection = parser.add_mutually_exclusive_group()
    selection.add_argument("--suite", choices=SUITES, default="standard")
    selection.add_argument(
        "--only", nargs="+", choices=WORKLOADS, metavar="NAME", help="any of: %(choices)s"
    )
    return parse_with_race_options(parser, engines.NAMES)


def parse_with_race_options(
    parser: argparse.ArgumentParser, engine_names: Sequence[str]
) -> argparse.Namespace:
    """Adds the options that every race has, and parses the command line."""
    parser.add_argument("--engines", nargs="+", choices=engine_names, default=engine_names)
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also save every measurement")
    parser.add_argument(
        "--inductor-cache",
        type=Path,
        metavar="FOLDER",
        help="keep Inductor's code there between runs, and leave out its compile times",
    )
    arguments = parser.parse_args()
    arguments.engines = list(dict.fromkeys(arguments.engines))
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def race(workload: Workload, processes: Mapping[str, EngineProcess], rounds: int) -> Result:
    result = Result(workload.name)
    expected = expected_outputs(workload)
    for name, process in processes.items():
        if name in engines.LIMITS:
            if name == engines.limit_of(workload):
                process.run(Contestant.load, workload)
                result.round_seconds[name] = []
            continue
        first_run = process.run(Contestant.load, workload)
        if workload.is_random:
            result.errors[name] = error_of_draws(
                workload, first_run.outputs, first_run.later_outputs
            )
        else:
            result.errors[name] = relative_error(first_run.outputs, expected)
        if result.errors[name] > workload.tolerance:
            continue
        result.round_seconds[name] = []
        if name in engines.COMPILERS:
            result.compile_seconds[name] = first_run.compile_seconds
        if name == engines.OURS:
            result.num_kernels = first_run.num_kernels

    for _ in range(rounds):
        for name, seconds in result.round_seconds.items():
            seconds.append(processes[name].run(Contestant.time_round))
    return result


def race_all(
    workloads: Sequence[Workload], arguments: argparse.Namespace
) -> tuple[str, list[Result]]:
    """A description of the machine and the engines, and each workload's result."""
    names = arguments.engines
    results = []
    with ExitStack() as stack:
        set_environment(cache_folder=stack.enter_context(tempfile.TemporaryDirectory()))
        if arguments.inductor_cache:
            os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(arguments.inductor_cache.resolve())
        processes = {name: stack.enter_context(closing(EngineProcess(name))) for name in names}
        setup = report.describe_setup(
            dict.fromkeys(p.run(Contestant.version) for p in processes.values())
        )
        for number, workload in enumerate(workloads, start=1):
            print(f"[{number}/{len(workloads)}] {workload.name}", file=sys.stderr)
            results.append(race(workload, processes, arguments.rounds))
    if arguments.inductor_cache:
        for result in results:
            result.compile_seconds.pop("inductor", None)
    return setup, results


def save(path: Path, setup: str, results: Sequence[Result]) -> None:
    measurements = {"setup": setup, "results": [dataclasses.asdict(r) for r in results]}
    path.write_text(json.dumps(measurements, indent=2))


def main() -> int:
    arguments = parse_arguments()
    workloads = [WORKLOADS[name] for name in arguments.only or []] or SUITES[arguments.suite]
    setup, results = race_all(workloads, arguments)

    print(f"{setup}\n\nRun time\n\n{report.run_time_table(results, arguments.engines)}")
    if any(result.compile_seconds for result in results):
        print(f"\nCompile time\n\n{report.compile_time_table(results)}")
    if arguments.json:
        save(arguments.json, setup, results)
    return int(any(result.is_wrong(engines.OURS) for result in results))


if __name__ == "__main__":
    sys.exit(main())
