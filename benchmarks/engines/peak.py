"""The machine's limit: a plain C kernel that does as many multiply-adds as a workload."""

import ctypes
from collections.abc import Sequence
from pathlib import Path

from engines import Engine, Runner, c_library
from workloads import Array, Workload


class Peak(Engine):
    def __init__(self) -> None:
        self._multiply_add = c_library.build(Path(__file__).with_suffix(".c")).multiply_add
        self._multiply_add.argtypes = [ctypes.c_int64, ctypes.c_float]

    def version(self) -> str:
        return c_library.compiler_version()

    def bind(self, workload: Workload, inputs: Sequence[Array]) -> Runner:
        # The kernel counts in float32, and a vector holds half as many float64.
        count = workload.multiply_adds * (2 if workload.result_dtype == "float64" else 1)

        def call() -> Sequence[Array]:
            self._multiply_add(count, 0.5)
            return []

        return Runner(call)
