"""Checking a compiled program against its ops, run one at a time."""

from collections.abc import Mapping, Sequence
from typing import Any

from cinn import _core
from cinn._arguments import describe
from cinn._compiler import _checked, compile
from cinn._core import Program, Target, Variable
from cinn._verify.replay import Difference, Values, replay
from cinn._verify.steps import Array, Step, needed_steps

# How many orders of the sums are tried before a difference counts as a fault.
_SAMPLES = 24


def verify(
    program: Program,
    inputs: Sequence[Variable],
    outputs: Sequence[Variable],
    feeds: Sequence[object] | Mapping[str, object] | Mapping[Variable, object],
    target: Target | str = "host",
) -> None:
    """Runs `program` as `compile` makes it, and again op by op, and compares the `outputs`.

    `feeds` has an array for each of `inputs`: in a list, or in a dict by variable or id. Raises
    AssertionError, which names the first value that differs by more than the order of a sum can
    explain.
    """
    program, inputs, outputs, target = _checked(program, inputs, outputs, target)
    verifier = _Verifier(program, inputs, _read_feeds(program, inputs, feeds, target), target)
    _core._pin_random_key()
    try:
        difference = verifier.compare(outputs)
        if difference is not None:
            raise AssertionError(f"verify: {verifier.locate(outputs, difference)}")
    finally:
        _core._unpin_random_key()


def _read_feeds(
    program: Program, inputs: Sequence[Variable], feeds: object, target: Target
) -> list[Array]:
    """Copies on the host. A program that returns its inputs takes what any call takes."""
    copy = compile(program, inputs, inputs, target)
    if isinstance(feeds, Mapping):
        named = {str(key): value for key, value in feeds.items()}
        if len(named) < len(feeds):
            raise TypeError("'feeds' gives one input twice")
        return _on_host(copy(**named))
    if isinstance(feeds, str | bytes) or not isinstance(feeds, Sequence):
        raise TypeError(f"'feeds' must be a list or a dict of arrays, got {describe(feeds)}")
    if len(feeds[: len(inputs) + 1]) != len(inputs):
        raise TypeError(f"'feeds' needs one array for each of the inputs {copy.input_names}")
    return _on_host(copy(*feeds))


def _on_host(results: Sequence[Any]) -> list[Array]:
    return [each.numpy() if isinstance(each, _core.Tensor) else each for each in results]


class _Verifier:
    def __init__(
        self, program: Program, inputs: Sequence[Variable], feeds: list[Array], target: Target
    ) -> None:
        self._program = program
        self._feeds = dict(zip(inputs, feeds, strict=True))
        self._target = target

    def compare(self, outputs: Sequence[Variable]) -> Difference | None:
        """Judges the code that is compiled for exactly these outputs."""
        arrays = self._run_compiled(outputs)
        results = dict(zip(outputs, arrays, strict=True))
        # An output may be listed twice. If its copies differ, each is judged.
        versions = [results] + [
            {**results, y: array}
            for y, array in zip(outputs, arrays, strict=True)
            if array is not results[y] and array.tobytes() != results[y].tobytes()
        ]
        return next(filter(None, (self._judge(outputs, each) for each in versions)), None)

    def _judge(self, outputs: Sequence[Variable], results: Values) -> Difference | None:
        steps = needed_steps(self._program, outputs, self._target)
        if replay(steps, self._feeds, results) is None:
            return None

        # Fetching the sums may change how they are fused, so they prove nothing by differing. But
        # if they are valid, and the results follow from them, then the results are valid.
        sums = [y for step in steps if step.depends_on_order for y in step.results]
        if sums:
            fetched = [*outputs, *sums]
            witnesses = dict(zip(fetched, self._run_compiled(fetched), strict=True))
            if replay(steps, self._feeds, results, witnesses) is None:
                return None
        return replay(steps, self._feeds, results, samples=_SAMPLES)

    def locate(self, outputs: Sequence[Variable], difference: Difference) -> Difference:
        """Bisects for the shortest start of the program that is wrong.

        A start returns only what the rest reads, so that it is fused much as before.
        """
        steps = needed_steps(self._program, outputs, self._target)
        right, wrong = 0, len(steps)
        while wrong - right > 1:
            middle = (right + wrong) // 2
            if found := self.compare(_results_read_later(steps, middle, outputs)):
                wrong, difference = middle, found
            else:
                right = middle
        return difference

    def _run_compiled(self, outputs: Sequence[Variable]) -> list[Array]:
        executable = compile(self._program, list(self._feeds), outputs, self._target)
        return _on_host(executable(*self._feeds.values()))


def _results_read_later(steps: list[Step], cut: int, outputs: Sequence[Variable]) -> list[Variable]:
    read = {*outputs, *(x for step in steps[cut:] for x in step.operands)}
    return [y for step in steps[:cut] for y in step.results if y in read]
