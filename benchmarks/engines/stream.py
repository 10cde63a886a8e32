"""The machine's limit: a plain C kernel that reads and writes as many bytes as a workload."""

import ctypes
from collections.abc import Callable, Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np

from engines import Engine, Runner, c_library
from reference import expected_outputs
from timing import median_seconds
from workloads import Array, Workload, numpy_dtype

_BLOCK_BYTES = 256  # kBlockBytes in stream.c.
_STAGGER_BYTES = 5 * _BLOCK_BYTES  # Keeps the streams out of each other's cache sets.
_MOST_READ_STREAMS = 10
_SPLITS = (1, 2, 4)  # On some processors, more streams keep more loads in flight.


class Stream(Engine):
    def __init__(self) -> None:
        self._stream = c_library.build(Path(__file__).with_suffix(".c")).stream
        self._stream.argtypes = [ctypes.c_void_p, *2 * [ctypes.c_int64], *3 * [ctypes.c_int]]

    def version(self) -> str:
        return c_library.compiler_version()

    def bind(self, workload: Workload, inputs: Sequence[Array]) -> Runner:
        """Picks the fastest way to move the workload's bytes."""
        read = sum(x.nbytes for x in inputs)
        elements = sum(y.size for y in expected_outputs(workload))
        written = elements * numpy_dtype(workload.result_dtype).itemsize
        reads, writes = _stream_counts(read, written)
        candidates = (
            self._kernel(read + written, reads * split, writes * split, non_temporal)
            for split in _SPLITS
            for non_temporal in ((False, True) if writes else (False,))
        )
        return Runner(min(candidates, key=lambda call: median_seconds(call, duration=0.04)))

    def _kernel(
        self, total_bytes: int, reads: int, writes: int, non_temporal: bool
    ) -> Callable[[], Sequence[Array]]:
        streams = reads + writes
        length = total_bytes // streams // _BLOCK_BYTES * _BLOCK_BYTES
        pitch = length + _STAGGER_BYTES
        memory = np.ones(streams * pitch + _BLOCK_BYTES, np.uint8)
        aligned = memory[-memory.ctypes.data % _BLOCK_BYTES :]
        start = aligned.ctypes.data_as(ctypes.c_void_p)  # It keeps the array alive.

        def call() -> Sequence[Array]:
            self._stream(start, length, pitch, reads, writes, non_temporal)
            return []

        return call


def _stream_counts(read: int, written: int) -> tuple[int, int]:
    """The fewest equal streams, in and out, whose ratio is close to that of the byte counts."""
    ratio = Fraction(written, read).limit_denominator(_MOST_READ_STREAMS)
    return ratio.denominator, ratio.numerator
