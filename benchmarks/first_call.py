"""Times cinn's first call in a new process, with an empty disk cache and with a warm one.

The time is that of compiling a recorded program and calling it, after the imports.
"""

import argparse
import multiprocessing
import os
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import cinn
from engines.cinn_host import record_workload
from report import describe_setup, markdown_table
from workloads import Workload, f32

# Small, so that the call itself takes microseconds. Each is one kernel.
_WORKLOADS = [
    Workload("tiny_add", 2 * [f32(1024)], program="add"),
    Workload("bias_gelu", [f32(8, 256), f32(256)]),
    Workload("softmax", [f32(8, 256)], program="scaled_softmax"),
    Workload("matmul", 2 * [f32(48, 48)]),
]


def first_call_seconds(workload: Workload) -> float:
    recorded, inputs = record_workload(workload), workload.draw_inputs()
    start = time.perf_counter()
    executable = cinn.compile(*recorded)
    executable(*inputs)
    return time.perf_counter() - start


def in_new_process(workload: Workload) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        return executor.submit(first_call_seconds, workload).result()


def cold_and_warm(workload: Workload) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(CINN_CACHE_DIR=folder, CINN_CACHE_MB="")
        return in_new_process(workload), in_new_process(workload)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9, help="default: %(default)s")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")

    rows = [["workload", "empty cache (ms)", "warm cache (ms)"]]
    for workload in _WORKLOADS:
        rounds = [cold_and_warm(workload) for _ in range(arguments.rounds)]
        medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
        rows.append([workload.name, *(f"{seconds * 1e3:.2f}" for seconds in medians)])
    print(f"{describe_setup([f'cinn {cinn.__version__}'])}\n\n{markdown_table(rows)}")


if __name__ == "__main__":
    main()
