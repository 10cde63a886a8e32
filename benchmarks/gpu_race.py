"""Races cinn against PyTorch eager and torch.compile (Inductor) on a GPU.

Every engine gets the same device tensors, and returns new ones. Its results are checked against
float64, and then the engines take turns for several rounds. Times are medians. "stream" is the time
that a workload's bytes would take at the bandwidth of a plain copy, measured in the same run. It is
given only for the large suite, since the others fit in the cache. The exit status is 1 if cinn gets
a result wrong.
"""

import argparse
import dataclasses
import json
import math
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import torch

import cinn
import report
from engines import OURS, STREAM
from engines.cinn_host import compile_workload
from programs import in_torch
from results import Result
from workloads import DENSE, GENERAL, GPU_SIZED, STANDARD, Input, Workload

SUITES = {"large": GPU_SIZED, "standard": STANDARD, "dense": DENSE, "general": GENERAL}
_COPY_BYTES = 2**30
_CALLS_PER_ROUND = 50

Call = Callable[[], object]


def seconds_on_gpu(call: Call) -> float:
    """The time of one call in a queue of them, so that launching overlaps with running.

    It waits for the whole device, and so covers whichever stream an engine uses.
    """
    call()
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(_CALLS_PER_ROUND):
        call()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / _CALLS_PER_ROUND


def relative_error(outputs: Sequence[torch.Tensor], expected: Sequence[torch.Tensor]) -> float:
    """The largest relative error in norm; infinite for a NaN, or a wrong shape or layout."""
    if [x.shape for x in outputs] != [x.shape for x in expected]:
        return math.inf
    if not all(x.is_contiguous() and x.isfinite().all() for x in outputs):
        return math.inf
    return max(
        float((output.double() - exact).norm() / exact.double().norm())
        for output, exact in zip(outputs, expected, strict=True)
    )


@dataclasses.dataclass(frozen=True)
class Track:
    """Where tensors live and how calls are timed. Tests replace both, as they have no GPU."""

    rounds: int
    device: str = "cuda"
    seconds: Callable[[Call], float] = seconds_on_gpu

    def copy_bandwidth(self, size: int = _COPY_BYTES) -> float:
        """In bytes read and written per second."""
        source = self._draw(Input((size // 4,)))
        copy = partial(torch.empty_like(source).copy_, source)
        return 2 * size / statistics.median(self.seconds(copy) for _ in range(self.rounds))

    def race(self, workload: Workload, copy_bandwidth: float | None = None) -> Result:
        torch.compiler.reset()  # It compiles a function for only so many shapes.
        inputs = [self._draw(spec) for spec in workload.inputs]
        function = getattr(in_torch, workload.function_name)
        executable = compile_workload(workload, "cuda")
        calls = {
            OURS: partial(executable, *inputs),
            "eager": partial(function, *inputs),
            "inductor": partial(torch.compile(function, fullgraph=True, dynamic=False), *inputs),
        }

        result = Result(workload.name, executable.num_kernels)
        # Integers keep their dtype, so that they wrap as they do in the engines.
        expected = function(*(x.double() if x.is_floating_point() else x for x in inputs))
        for name, call in calls.items():
            result.errors[name] = relative_error([torch.from_dlpack(y) for y in call()], expected)
            if result.errors[name] <= workload.tolerance:
                result.round_seconds[name] = []
        for _ in range(self.rounds):
            for name, seconds in result.round_seconds.items():
                seconds.append(self.seconds(calls[name]))

        if copy_bandwidth:
            moved_bytes = sum(x.numel() for x in [*inputs, *expected]) * inputs[0].element_size()
            result.round_seconds[STREAM] = [moved_bytes / copy_bandwidth]
        return result

    def _draw(self, spec: Input) -> torch.Tensor:
        dtype = getattr(torch, spec.dtype)
        if spec.classes:
            values = torch.randint(spec.classes, spec.shape, device=self.device)
        elif dtype.is_floating_point:
            values = torch.randn(spec.shape, device=self.device) * spec.deviation
        else:
            limits = torch.iinfo(dtype)
            values = torch.randint(limits.min, limits.max + 1, spec.shape, device=self.device)
        return (values.abs() if spec.nonnegative else values).to(dtype)


def table(results: Sequence[Result]) -> str:
    return report.run_time_table(results, [OURS, "eager", "inductor", STREAM])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", choices=SUITES, default="large", help="default: %(default)s")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="workloads of that suite")
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also save every measurement")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    names = [workload.name for workload in SUITES[arguments.suite]]
    if unknown := set(arguments.only or ()) - set(names):
        parser.error(f"the suite has no {', '.join(sorted(unknown))}; it has {', '.join(names)}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    if not torch.cuda.is_available():
        sys.exit("PyTorch finds no GPU")
    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    torch.backends.cudnn.allow_tf32 = False  # Its error is far beyond the tolerance.
    torch.backends.cudnn.benchmark = True

    track = Track(arguments.rounds)
    bandwidth = track.copy_bandwidth()
    setup = (
        f"{torch.cuda.get_device_name()}, which copies {bandwidth / 1e9:.0f} GB/s; "
        f"cinn {cinn.__version__}; PyTorch {torch.__version__}"
    )
    results = []
    for workload in SUITES[arguments.suite]:
        if arguments.only and workload.name not in arguments.only:
            continue
        print(workload.name, file=sys.stderr)
        results.append(track.race(workload, bandwidth if arguments.suite == "large" else None))
        torch.cuda.empty_cache()  # cinn has a pool of its own, and cannot use PyTorch's.

    print(f"{setup}\n\n{table(results)}")
    if arguments.json:
        measurements = {"setup": setup, "results": [dataclasses.asdict(r) for r in results]}
        arguments.json.write_text(json.dumps(measurements, indent=2))
    return int(any(result.is_wrong(OURS) for result in results))


if __name__ == "__main__":
    sys.exit(main())
