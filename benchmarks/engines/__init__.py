"""The engines in the race. Only the process that runs one imports its framework."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from workloads import Array, Workload

OURS = "cinn"
STREAM = "stream"
PEAK = "peak"
LIMITS = (STREAM, PEAK)
PEERS = ("eager", "inductor", "xla")
COMPILERS = (OURS, "inductor", "xla")

_CLASSES = {
    OURS: ("engines.cinn_host", "CinnHost"),
    "eager": ("engines.pytorch", "Eager"),
    "inductor": ("engines.pytorch", "Inductor"),
    "xla": ("engines.xla", "Xla"),
    STREAM: ("engines.stream", "Stream"),
    PEAK: ("engines.peak", "Peak"),
}
NAMES = tuple(_CLASSES)


@dataclass(frozen=True)
class Runner:
    """A workload bound to its inputs."""

    call: Callable[[], Sequence[Any]]  # Returns once the results are complete.
    num_kernels: int | None = None


class Engine(ABC):
    @abstractmethod
    def version(self) -> str:
        """The framework and its version, for the report."""

    def place(self, inputs: list[Array]) -> Sequence[Any]:
        """Converts the inputs to what `bind` takes. This is never timed."""
        return inputs

    @abstractmethod
    def bind(self, workload: Workload, inputs: Sequence[Any]) -> Runner:
        """Readies a workload. Together with the first call, this counts as compile time."""

    def to_numpy(self, output: Any) -> Array:
        """Converts a result for checking. This is never timed."""
        return np.asarray(output)


def limit_of(workload: Workload) -> str | None:
    """The engine that shows how fast the machine could at best run the workload."""
    if workload.multiply_adds:
        return PEAK
    return STREAM if workload.memory_bound else None


def create(name: str) -> Engine:
    module, class_name = _CLASSES[name]
    engine: Engine = getattr(importlib.import_module(module), class_name)()
    return engine
