"""Measures how compile time and memory grow from 1,000 to 10,000 ops, for many shapes of graph.

Each measurement has a fresh process, and takes a program through its whole life on a thread with a
small stack. Times are CPU seconds, and memory is the rise of the resident set to its peak. The exit
status is 1 if a result differs from NumPy's, or if compile time or memory grows more than 1.2 times
as fast as the program.
"""

import argparse
import ctypes
import functools
import json
import os
import random
import re
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import cinn
from cinn.frontend import NetBuilder

Array = NDArray[Any]
Figures = dict[str, float]

STACK_BYTES = 256 << 10
TOLERANCE = 1e-4
ALLOWED_EXCESS = 1.2
# Smaller figures are mostly noise, so a ratio is taken against at least these.
LEAST_SECONDS = 0.01
LEAST_MIB = 1.0


class InCinn:
    """A NetBuilder whose inputs are given as arrays."""

    def __init__(self) -> None:
        self.builder = NetBuilder("scaling")
        self.inputs: list[Any] = []
        self.arrays: list[Array] = []

    def input(self, array: Array) -> Any:
        name = f"x{len(self.inputs)}"
        self.inputs.append(self.builder.create_input(array.dtype.name, array.shape, name))
        self.arrays.append(array)
        return self.inputs[-1]

    def __getattr__(self, op: str) -> Any:
        return getattr(self.builder, op)


class InNumpy:
    """The same methods, in float64."""

    add, subtract, multiply, max, matmul = np.add, np.subtract, np.multiply, np.maximum, np.matmul
    abs, negative, tanh = np.abs, np.negative, np.tanh
    reshape, transpose = staticmethod(np.reshape), staticmethod(np.transpose)
    concat = staticmethod(np.concatenate)

    def input(self, array: Array) -> Array:
        return array.astype(np.float64)

    def scale(self, x: Array, scale: float, bias: float) -> Array:
        return x * scale + bias

    def sum(self, xs: Sequence[Array]) -> Array:
        return functools.reduce(np.add, xs)

    def reduce_sum(self, x: Array, axes: Sequence[int], keepdim: bool) -> Any:
        return x.sum(tuple(axes), keepdims=keepdim)

    def split(self, x: Array, parts: Sequence[int], axis: int) -> list[Array]:
        return np.split(x, parts[0], axis)

    def slice(self, x: Array, axes: list[int], starts: list[int], ends: list[int]) -> Array:
        return x.take(range(starts[0], ends[0]), axes[0])

    def slice_assign(
        self, x: Array, patch: Array, axes: list[int], starts: list[int], ends: list[int]
    ) -> Array:
        result = x.copy()
        result.swapaxes(0, axes[0])[starts[0] : ends[0]] = patch.swapaxes(0, axes[0])
        return result


def floats(*shape: int, seed: int = 0) -> Array:
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(np.float32)


# Each shape of graph records about `ops` ops, and returns its outputs. Most steps have a constant
# of their own: kernels that came out alike would be compiled once, and flatter the ratio.


def chain(b: Any, ops: int) -> list[Any]:
    x = b.input(floats(16, 64))
    for step in range(ops // 2):
        x = b.abs(b.scale(x, -0.75, 1 + step / ops))
    return [x]


def fan_out(b: Any, ops: int) -> list[Any]:
    shared = b.tanh(b.input(floats(16, 64)))
    return [b.scale(shared, 0.5, step / ops) for step in range(ops)]


def diamonds(b: Any, ops: int) -> list[Any]:
    x = b.input(floats(16, 64))
    for step in range(ops // 3):
        x = b.max(b.scale(x, 0.5, step / ops), b.negative(x))
    return [x]


def concat(b: Any, ops: int) -> list[Any]:
    return [b.concat([b.input(floats(4, 16, seed=piece)) for piece in range(ops)], 1)]


def unequal_concat(b: Any, ops: int) -> list[Any]:
    widths = random.Random(0).choices(range(1, 40), k=ops)
    return [b.concat([b.input(floats(4, width, seed=i)) for i, width in enumerate(widths)], 1)]


def growing_concat(b: Any, ops: int) -> list[Any]:
    x = b.input(floats(1, 16))
    for step in range(ops):
        x = b.concat([x, b.input(floats(1, 16, seed=step))], 0)
    return [x]


def split(b: Any, ops: int) -> list[Any]:
    return list(b.split(b.input(floats(4, 6 * ops)), [ops], 1))


def views(b: Any, ops: int) -> list[Any]:
    choices = random.Random(0)
    x = b.input(floats(6, 10, 14))
    for _ in range(ops // 2):
        shape = choices.choice([[6, 10, 14], [4, 15, 14], [21, 8, 5], [12, 7, 10]])
        x = b.transpose(b.reshape(x, shape), choices.choice([[1, 0, 2], [2, 0, 1], [0, 2, 1]]))
    return [x]


def slices(b: Any, ops: int) -> list[Any]:
    x = b.input(floats(ops + 8, 8))
    for step in range(ops // 3):
        x = b.transpose(b.slice(x, [step % 2], [1], [ops + 7 - 2 * step]), [1, 0])
        x = b.scale(x, -0.75, step / ops)
    return [x]


def assignments(b: Any, ops: int) -> list[Any]:
    x, row = b.input(floats(ops, 16)), b.input(floats(1, 16))
    for step in range(ops // 2):
        row = b.scale(row, -0.75, step / ops)
        x = b.slice_assign(x, row, [0], [step], [step + 1])
    return [x]


def reading_back(b: Any, ops: int) -> list[Any]:
    """Fills a table row by row, and then reads each row."""
    table, rows = b.input(floats(ops // 2, 4)), range(ops // 2)
    for row in rows:
        table = b.slice_assign(table, b.input(floats(1, 4, seed=row)), [0], [row], [row + 1])
    return [b.slice(table, [0], [row], [row + 1]) for row in rows]


def unrolled_loop(b: Any, ops: int) -> list[Any]:
    """A recurrent layer: it takes a row of its input at each step, and stacks the states."""
    steps = ops // 4
    xs, weight = b.input(floats(steps, 16)), b.input(floats(16, 16) / 8)
    states = [b.input(floats(1, 16))]
    for step in range(steps):
        row = b.slice(xs, [0], [step], [step + 1])
        states.append(b.tanh(b.add(b.matmul(states[-1], weight), row)))
    return [b.concat(states, 0)]


def many_inputs_and_outputs(b: Any, ops: int) -> list[Any]:
    """An optimiser's step over many parameters."""
    rate = b.input(floats(1))
    pairs = [[b.input(floats(8 + i % 5, seed=i + k)) for k in (0, 1)] for i in range(ops // 2)]
    return [b.subtract(weight, b.multiply(rate, gradient)) for weight, gradient in pairs]


def wide_sum(b: Any, ops: int) -> list[Any]:
    return [b.sum([b.input(floats(4, 16, seed=term) / 64) for term in range(ops)])]


def reductions(b: Any, ops: int) -> list[Any]:
    x = b.input(floats(16, 64))
    for step in range(ops // 3):
        total = b.reduce_sum(x, [step % 2], True)
        x = b.subtract(x, b.scale(total, 1 / 64, step / ops))
    return [x]


def matmul_layers(b: Any, ops: int) -> list[Any]:
    x = b.input(floats(8, 32))
    for layer in range(ops // 3):
        weight, bias = b.input(floats(32, 32, seed=layer) / 8), b.input(floats(32, seed=layer))
        x = b.tanh(b.add(b.matmul(x, weight), bias))
    return [x]


def gradient(b: Any, ops: int) -> list[Any]:
    """Of a chain of residual steps, each of which the backward pass reads."""
    rates = [(1 + step / ops) / ops for step in range(ops // 8)]
    xs = [b.input(floats(16, 64))]
    for rate in rates:
        xs.append(b.add(xs[-1], b.scale(b.tanh(xs[-1]), rate, 0)))
    if isinstance(b, InNumpy):
        slopes = [1 + rate / np.cosh(x) ** 2 for rate, x in zip(rates, xs, strict=False)]
        return [np.prod(slopes, axis=0)]
    return list(b.grad([xs[-1]], [xs[0]]))


SHAPES: dict[str, Callable[[Any, int], list[Any]]] = {
    shape.__name__: shape
    for shape in (
        *(chain, fan_out, diamonds, concat, unequal_concat, growing_concat, split, views, slices),
        *(assignments, reading_back, unrolled_loop, many_inputs_and_outputs, wide_sum),
        *(reductions, matmul_layers, gradient),
    )
}


def check_results(results: Sequence[Any], shape: str, ops: int) -> None:
    for actual, expected in zip(results, SHAPES[shape](InNumpy(), ops), strict=True):
        error = np.abs(actual - expected).max() / max(np.abs(expected).max(), 1)
        if actual.shape != expected.shape or not error <= TOLERANCE:
            raise AssertionError(f"{shape} of {ops} ops differs from NumPy by {error:.1e}")


def status_mib(field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def restart_peak() -> float:
    """Returns the resident MiB, without the free heap in which a short program would hide."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    return status_mib("VmRSS")


@contextmanager
def timed(figures: Figures, step: str) -> Iterator[None]:
    start = time.process_time()
    yield
    figures[step] = time.process_time() - start


def measure(shape: str, ops: int) -> Figures:
    figures: Figures = {}
    resident = restart_peak()
    with timed(figures, "record"):
        b = InCinn()
        outputs = SHAPES[shape](b, ops)
        program = b.build()
    with timed(figures, "compile"):
        executable = cinn.compile(program, b.inputs, outputs)
    figures["memory"] = status_mib("VmHWM") - resident

    check_results(executable(*b.arrays), shape, ops)
    with timed(figures, "gpu_plan"):
        cinn.explain(program, b.inputs, outputs, "cuda", "schedule")
    with timed(figures, "other"):
        str(program)
        cinn.explain(program, b.inputs, outputs, stage="primitives")
        program.apply_pass({output.name() for output in outputs}, cinn.common.DefaultHostTarget())
        del b, outputs, program, executable
    return figures


def measure_here(shape: str, ops: int) -> Figures:
    cinn.set_num_threads(1)
    threading.stack_size(STACK_BYTES)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(measure, shape, 12).result()  # Pays for what happens once in a process.
        return thread.submit(measure, shape, ops).result()


def measure_apart(shape: str, ops: int) -> Figures:
    command = [sys.executable, __file__, "--measure", shape, str(ops)]
    environment = {**os.environ, "CINN_CACHE_MB": "0"}  # No disk cache.
    return dict(json.loads(subprocess.check_output(command, env=environment)))


def measure_both(shape: str, few: int, many: int, rounds: int) -> list[Figures]:
    """Means. A core's speed drifts, so short runs share one with the long runs while they last."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with ThreadPoolExecutor(1) as thread:
        pending = [thread.submit(measure_apart, shape, many) for _ in range(rounds)]
        short = [measure_apart(shape, few)]
        while not pending[-1].done():
            short.append(measure_apart(shape, few))
    long = [run.result() for run in pending]
    return [
        {step: statistics.fmean(run[step] for run in alike) for step in short[0]}
        for alike in (short, long)
    ]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SHAPES, default=list(SHAPES), metavar="SHAPE")
    parser.add_argument("--ops", nargs=2, type=int, default=[1000, 10000], metavar=("FEW", "MANY"))
    parser.add_argument("--rounds", type=int, default=1, help="long runs to take the mean of")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    if arguments.measure:
        print(json.dumps(measure_here(arguments.measure[0], int(arguments.measure[1]))))
        return 0

    columns = {
        "compile": "Compile, s",
        "memory": "Memory, MiB",
        "gpu_plan": "GPU plan, s",
        "record": "Record, s",
        "other": "Print, passes, drop, s",
    }
    print("| Shape |", " | ".join(columns.values()), "|\n| --- |" + " --: |" * len(columns))
    limit = ALLOWED_EXCESS * arguments.ops[1] / arguments.ops[0]
    too_steep = []
    for shape in arguments.only:
        few, many = measure_both(shape, arguments.ops[0], arguments.ops[1], arguments.rounds)
        cells = []
        for step in columns:
            least, digits = (LEAST_MIB, 1) if step == "memory" else (LEAST_SECONDS, 2)
            ratio = many[step] / max(few[step], least)
            cells.append(f"{few[step]:.{digits}f} to {many[step]:.{digits}f} ({ratio:.1f}x)")
            if ratio > limit and step in ("compile", "memory"):
                too_steep.append(f"{shape} ({step})")
        print(f"| {shape} |", " | ".join(cells), "|", flush=True)
    if too_steep:
        print(f"\nMore than {limit:g}x:", ", ".join(too_steep))
    return 1 if too_steep else 0


if __name__ == "__main__":
    sys.exit(main())
