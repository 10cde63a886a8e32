"""Shows how the memory of cinn's attention grows with the sequence length.

`workspace` is what the executable reserves for values between kernels. `call` is how far the
process's resident memory rises in its first call, which adds the result and the threads' scratch.
`scores` is what a stored matrix of scores would take.
"""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from engines.cinn_host import compile_workload
from report import markdown_table
from workloads import Workload, f32

_HEADS = 4
_FEATURES = 64
_LENGTHS = [512, 1024, 2048, 4096, 8192, 16384]


def measure(length: int) -> list[str]:
    """It needs a new process, in which no pool holds memory yet."""
    workload = Workload("attention", 3 * [f32(_HEADS, length, _FEATURES)])
    executable, inputs = compile_workload(workload, "host"), workload.draw_inputs()
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak to what is resident now.
    before = _peak_resident_bytes()
    (result,) = executable(*inputs)
    rise = _peak_resident_bytes() - before
    sizes = [executable.workspace_bytes, rise, result.nbytes, _HEADS * length**2 * result.itemsize]
    return [str(length), *(f"{size / 2**20:.2f}" for size in sizes)]


def _peak_resident_bytes() -> int:
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].removesuffix("kB")) * 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lengths", nargs="+", type=int, default=_LENGTHS, metavar="LENGTH")
    lengths = parser.parse_args().lengths
    if min(lengths) < 1:
        parser.error("--lengths must be at least 1")

    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as executor:
        rows = list(executor.map(measure, lengths))
    print(f"MiB, for {_HEADS} heads of {_FEATURES} features\n")
    print(markdown_table([["length", "workspace", "call", "result", "scores"], *rows]))


if __name__ == "__main__":
    main()
