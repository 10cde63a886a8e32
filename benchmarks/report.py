"""Prints results as Markdown."""

import os
import platform
import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from engines import COMPILERS, LIMITS, OURS
from results import Result


@dataclass(frozen=True)
class _Column:
    title: str
    value: Callable[[Result], float | None]
    format: Callable[[float], str]
    engine: str = ""  # Whose wrong answers show in this column.
    has_mean: bool = False

    def cell(self, result: Result) -> str:
        if result.is_wrong(self.engine):
            return f"wrong ({result.errors[self.engine]:.0e})"
        value = self.value(result)
        return "" if value is None else self.format(value)

    def mean(self, results: Sequence[Result]) -> str:
        values = [value for value in map(self.value, results) if value is not None and value > 0]
        return self.format(statistics.geometric_mean(values)) if self.has_mean and values else ""


def describe_setup(versions: Iterable[str]) -> str:
    hardware = f"{_processor_name()}, {len(os.sched_getaffinity(0))} cores"
    return "; ".join([hardware, f"Python {platform.python_version()}", *versions])


def run_time_table(results: Sequence[Result], engines: Sequence[str]) -> str:
    times = [
        _Column(f"{name} (µs)", partial(Result.seconds, engine=name), _microseconds, engine=name)
        for name in engines
    ]
    shares = [
        _Column(
            f"share of {name}", partial(Result.share_of, limit=name), "{:.0%}".format, has_mean=True
        )
        for name in LIMITS
    ]
    return _table(
        results,
        [
            _Column("kernels", lambda result: result.num_kernels, str),
            *times,
            _Column("vs fastest peer", Result.score, _factor, has_mean=True),
            *shares,
        ],
    )


def compile_time_table(results: Sequence[Result]) -> str:
    times = [
        _Column(f"{name} (ms)", partial(_compile_seconds, name), _milliseconds, has_mean=True)
        for name in COMPILERS
    ]
    speedups = [
        _Column(f"vs {name}", partial(Result.compile_speedup, peer=name), _factor, has_mean=True)
        for name in COMPILERS
        if name != OURS
    ]
    return _table(results, times + speedups)


def _table(results: Sequence[Result], columns: Sequence[_Column]) -> str:
    """A row for each workload and one of means. Columns with nothing to show are left out."""
    columns = [column for column in columns if any(map(column.cell, results))]
    rows = [
        ["workload", *(column.title for column in columns)],
        *([result.workload, *(column.cell(result) for column in columns)] for result in results),
        ["geometric mean", *(column.mean(results) for column in columns)],
    ]
    return markdown_table(rows)


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """The first row has the titles. Every column but the first is aligned to the right."""
    name_width, *widths = (max(map(len, cells)) for cells in zip(*rows, strict=True))
    rule = ["-" * name_width, *(":".rjust(width, "-") for width in widths)]
    rows = [rows[0], rule, *rows[1:]]
    padded = ([name.ljust(name_width), *map(str.rjust, cells, widths)] for name, *cells in rows)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in padded)


def _compile_seconds(engine: str, result: Result) -> float | None:
    return result.compile_seconds.get(engine)


def _microseconds(seconds: float) -> str:
    return f"{seconds * 1e6:.{2 if seconds < 1e-4 else 0}f}"


def _milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.1f}"


def _factor(ratio: float) -> str:
    return f"{ratio:.2f}x"


def _processor_name() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()
