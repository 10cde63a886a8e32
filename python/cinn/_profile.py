"""What `Executable.profile` returns."""

from collections.abc import Iterable
from typing import NamedTuple


class KernelProfile(NamedTuple):
    """One kernel's time, and the work that its ops ask for. A routine's `flops` is None."""

    ops: tuple[str, ...]
    seconds: float
    bytes: int
    flops: int | None

    @property
    def gb_per_second(self) -> float | None:
        """None if the time was too short for the clock."""
        return self._billions_per_second(self.bytes)

    @property
    def gflop_per_second(self) -> float | None:
        """None for a routine, or if the time was too short for the clock."""
        return self._billions_per_second(self.flops)

    def _billions_per_second(self, amount: int | None) -> float | None:
        return None if amount is None or self.seconds <= 0 else amount / self.seconds / 1e9


class Profile:
    """Prints as a table. `rows` has the kernels in the order in which they run."""

    def __init__(self, rows: Iterable[KernelProfile]) -> None:
        self.rows = tuple(rows)

    @property
    def seconds(self) -> float:
        """Of all kernels together."""
        return sum((row.seconds for row in self.rows), 0.0)

    def __repr__(self) -> str:
        total = KernelProfile(
            ops=(),
            seconds=self.seconds,
            bytes=sum(row.bytes for row in self.rows),
            flops=sum(row.flops or 0 for row in self.rows),
        )
        lines = [_line("kernel", "time (us)", "GB/s", "GFLOP/s", "ops")]
        lines += [_describe(str(position), row) for position, row in enumerate(self.rows)]
        return "\n".join([*lines, _describe("total", total)])


def _describe(label: str, row: KernelProfile) -> str:
    numbers = (row.seconds * 1e6, row.gb_per_second, row.gflop_per_second)
    time, bandwidth, rate = ("-" if number is None else f"{number:.1f}" for number in numbers)
    return _line(label, time, bandwidth, rate, ", ".join(row.ops))


def _line(label: str, time: str, bandwidth: str, rate: str, ops: str) -> str:
    return f"{label:>6} {time:>11} {bandwidth:>8} {rate:>8}  {ops}".rstrip()


def make_profile(rows: Iterable[tuple[list[str], float, float, float | None]]) -> Profile:
    return Profile(
        KernelProfile(tuple(ops), seconds, int(size), None if flops is None else int(flops))
        for ops, seconds, size, flops in rows
    )
