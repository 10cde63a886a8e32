"""Runs a program op by op, and finds the first result of its compiled form that cannot be right.

A value is a list of samples: what it might be under different orders of the sums before it. The
first sample is what the ops give alone, and a value that follows no sum has only that one.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from cinn._core import Variable
from cinn._verify.floats import EPSILON, narrow, widen
from cinn._verify.reordering import margins
from cinn._verify.steps import Array, Step

Values: TypeAlias = Mapping[Variable, Array]

# The samples that have a purpose. All others are random.
_ALONE, _HIGHEST, _LOWEST, _ZERO, _NAN = range(5)


@dataclass(frozen=True)
class Difference:
    variable: Variable
    step: Step | None  # None for an input.
    is_wrong: Array
    alone: Array
    compiled: Array

    def __str__(self) -> str:
        first = np.unravel_index(np.argmax(self.is_wrong), self.is_wrong.shape)
        dtype = self.variable.type()
        alone, compiled = (widen(y, dtype)[first].item() for y in (self.alone, self.compiled))
        origin = f"{self.step.op}, instruction {self.step.position}" if self.step else "an input"
        return (
            f"{self.variable.id()!r} ({origin}) differs at {[int(i) for i in first]}: {alone!r} op "
            f"by op, but {compiled!r} compiled; {np.count_nonzero(self.is_wrong)} of the "
            f"{self.is_wrong.size} elements of {dtype}{self.variable.shape()} differ"
        )


def replay(
    steps: list[Step],
    feeds: Values,
    results: Values,
    witnesses: Values | None = None,
    samples: int = 1,
) -> Difference | None:
    """Each of `results` must be possible. It, or a witness that is, then replaces the samples."""
    known = {**(witnesses or {}), **results}
    values = {variable: [array] for variable, array in feeds.items()}
    last_readers = {x: step for step in steps for x in step.operands}
    rng = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        for x, fed in feeds.items():
            if x in results and (is_wrong := _outside(results[x], [fed], None, x.type())).any():
                return Difference(x, None, is_wrong, fed, results[x])

        for step in steps:
            operands = [values[x] for x in step.operands]
            computed = _run_samples(step, operands, samples)
            needs_margins = samples > 1 or any(y in known for y in step.results)
            room: list[Array] | list[None] = [None] * len(step.results)
            if needs_margins and step.depends_on_order:
                room = margins(step, [x[_ALONE] for x in operands], [y[_ALONE] for y in computed])

            for y, arrays, margin in zip(step.results, computed, room, strict=True):
                if y in known:
                    is_wrong = _outside(known[y], arrays, margin, y.type())
                    if not is_wrong.any():
                        values[y] = [known[y]]
                        continue
                    if y in results:
                        return Difference(y, step, is_wrong, arrays[_ALONE], known[y])
                values[y] = _spread(arrays, margin, y.type(), samples, rng)

            for variable in (*step.operands, *step.results):
                if last_readers.get(variable, step) is step:
                    del values[variable]
    return None


def _run_samples(step: Step, operands: list[list[Array]], samples: int) -> list[list[Array]]:
    """The samples of each result."""
    if step.op == "bitcast_convert" and samples > 1:
        operands = [_with_any_nan(operands[0], step.operands[0].type(), samples)]
    runs: list[list[Array]] = []
    for sample in range(max(map(len, operands), default=1)):
        try:
            runs.append(step.run([x[sample % len(x)] for x in operands]))
        except IndexError:
            if sample == _ALONE:
                raise
            runs.append(runs[_ALONE])  # The compiled program did not raise, so it took another way.
    computed = [list(each) for each in zip(*runs, strict=True)]
    if step.op in ("equal", "not_equal") and len(runs) > 1:
        computed[0][_NAN] = _with_ties(step, operands, computed[0][_NAN])
    return computed


def _with_any_nan(arrays: list[Array], dtype: str, samples: int) -> list[Array]:
    """The bits of a NaN are not specified."""
    if dtype not in EPSILON or not (is_nan := np.isnan(widen(arrays[_ALONE], dtype))).any():
        return arrays
    rng = np.random.default_rng(0)
    changed = [arrays[sample % len(arrays)] for sample in range(samples)]
    for sample in range(1, samples):
        array = changed[sample]
        bits = np.frombuffer(rng.bytes(array.nbytes), array.dtype).reshape(array.shape)
        changed[sample] = np.where(is_nan, bits, array)
    return changed


def _with_ties(step: Step, operands: list[list[Array]], result: Array) -> Array:
    """No sample is likely to hit a tie. One is possible wherever the two ranges meet."""
    ranges = [_range(x, step.operands[0].type()) for x in operands]
    rank, axis = result.ndim, step.instruction.get_attr_int32("axis")

    def aligned(end: Array) -> Array:
        trailing = rank - axis - end.ndim if axis >= 0 and end.ndim < rank else 0
        return np.reshape(end, end.shape + (1,) * trailing)

    low, high, other_low, other_high = map(aligned, (*ranges[0], *ranges[-1]))
    return np.where((low <= other_high) & (other_low <= high), step.op == "equal", result)


def _range(arrays: list[Array], dtype: str) -> tuple[Array, Array]:
    """Both ends are NaN where any sample is."""
    low = high = widen(arrays[_ALONE], dtype)
    for array in arrays[1:]:
        wide = widen(array, dtype)
        low, high = np.minimum(low, wide), np.maximum(high, wide)
    return low, high


def _spread(
    arrays: list[Array], margin: Array | None, dtype: str, samples: int, rng: np.random.Generator
) -> list[Array]:
    """Moves the samples about within the margin."""
    if margin is not None and not margin.any():
        margin = None
    if samples == 1 or dtype not in EPSILON or (margin is None and len(arrays) == 1):
        return arrays
    if margin is not None:
        arrays = [
            _moved(arrays[sample % len(arrays)], margin, dtype, sample, rng)
            for sample in range(samples)
        ]
    # A value that may have either sign may also be 0, where many ops jump or have a pole.
    low, high = _range(arrays, dtype)
    arrays[_ZERO] = np.where((low < 0) & (high > 0), np.zeros_like(arrays[_ZERO]), arrays[_ZERO])
    return arrays


def _moved(array: Array, margin: Array, dtype: str, sample: int, rng: np.random.Generator) -> Array:
    if sample in (_ALONE, _ZERO):
        return array
    wide = widen(array, dtype)
    if sample == _NAN:
        return narrow(np.where(np.isinf(margin), np.nan, wide), dtype)
    direction = {_HIGHEST: 1.0, _LOWEST: -1.0}.get(sample) or rng.uniform(-1, 1, array.shape)
    return narrow(np.where(np.isinf(margin), 0, wide) + direction * margin, dtype)


def _outside(actual: Array, arrays: list[Array], margin: Array | None, dtype: str) -> Array:
    """Where `actual` is not among the samples or near them. All NaNs are equal, as are 0 and -0."""
    value = widen(actual, dtype)
    low, high = _range(arrays, dtype)
    if dtype not in EPSILON:
        # An index or a bit pattern that is uncertain at all may be far from every sample.
        return np.asarray((low == high) & (value != low))

    alone = widen(arrays[_ALONE], dtype)
    is_inside = (value == alone) | (np.isnan(value) & np.isnan(alone))
    # Samples that disagree on whether the value is finite say nothing about it.
    for array in arrays[1:]:
        wide = widen(array, dtype)
        is_same = (wide == alone) | (np.isnan(wide) & np.isnan(alone))
        is_inside |= ~is_same & ~(np.isfinite(wide) & np.isfinite(alone))
    # The samples do not reach the very ends of what is possible.
    room = (high - low) + (0 if margin is None else margin)
    is_inside |= (low - room <= value) & (value <= high + room)
    if margin is not None:
        is_inside |= np.isinf(margin)
    return np.asarray(~is_inside)
