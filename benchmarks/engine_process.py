"""Gives each engine a process of its own, which is frozen except during that engine's turns."""

import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import engines
from timing import median_seconds, quickest_seconds, wait_until_idle
from workloads import Array, Workload, f32

_Result = TypeVar("_Result")

# Pays each compiler's start-up costs on a shape that no workload has.
_WARM_UP = Workload("warm_up", 2 * [f32(301, 200)] + 2 * [f32(200)], program="residual_layernorm")


@dataclass(frozen=True)
class FirstRun:
    outputs: list[Array]
    later_outputs: list[Array]  # Of one more call, if the workload is random.
    compile_seconds: float
    num_kernels: int | None


def set_environment(cache_folder: str) -> None:
    """Sets what the engines' processes inherit. `cache_folder` must be empty."""
    # Without these two, glibc unmaps every large result and the next call faults it in again.
    os.environ["MALLOC_MMAP_MAX_"] = "0"
    os.environ["MALLOC_TRIM_THRESHOLD_"] = str(2**32)
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = cache_folder
    os.environ["CINN_CACHE_MB"] = "0"  # No disk cache, so every compilation is cold.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)


class Contestant:
    """An engine and its current workload. It lives in the engine's process."""

    def __init__(self, name: str) -> None:
        self._engine = engines.create(name)
        self.load(_WARM_UP)

    def version(self) -> str:
        return self._engine.version()

    def load(self, workload: Workload) -> FirstRun:
        inputs = self._engine.place(workload.draw_inputs())
        start = time.perf_counter()
        self._runner = self._engine.bind(workload, inputs)
        self._runner.call()
        first_seconds = time.perf_counter() - start
        compile_seconds = first_seconds - quickest_seconds(self._runner.call)
        outputs = self._runner.call()
        later_outputs = self._runner.call() if workload.is_random else []
        return FirstRun(
            outputs=list(map(self._engine.to_numpy, outputs)),
            later_outputs=list(map(self._engine.to_numpy, later_outputs)),
            compile_seconds=compile_seconds,
            num_kernels=self._runner.num_kernels,
        )

    def time_round(self) -> float:
        return median_seconds(self._runner.call)


class EngineProcess:
    """Runs the methods of a Contestant, or of another `kind` of one, in its process."""

    def __init__(self, name: str, kind: type = Contestant) -> None:
        self._name, self._kind = name, kind
        # In a process group of its own, so that its helpers (Inductor's compilers) freeze with it.
        self._executor = ProcessPoolExecutor(
            max_workers=1, mp_context=multiprocessing.get_context("spawn"), initializer=os.setpgrp
        )
        self._group = self._executor.submit(os.getpid).result()

    def run(self, method: Callable[..., _Result], *arguments: object) -> _Result:
        # NumPy's BLAS threads spin here for a tenth of a second after they compute a reference.
        wait_until_idle()
        self._signal(signal.SIGCONT)
        try:
            return self._executor.submit(
                _invoke, self._kind, self._name, method, *arguments
            ).result()
        finally:
            # An idle thread pool spins for a while, and would take a core from the next engine.
            self._signal(signal.SIGSTOP)

    def close(self) -> None:
        self._signal(signal.SIGCONT)
        self._executor.shutdown()

    def _signal(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError):  # The executor reports a crash better.
            os.killpg(self._group, number)


@cache
def _contestant(kind: type, name: str) -> object:
    return kind(name)


def _invoke(kind: type, name: str, method: Callable[..., _Result], *arguments: object) -> _Result:
    return method(_contestant(kind, name), *arguments)
