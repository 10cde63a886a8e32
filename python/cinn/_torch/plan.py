"""Runs a graph as a list of steps: cinn's executables, and calls of PyTorch's ops."""

from collections.abc import Sequence
from typing import Any, Protocol

from torch.fx import Node, map_arg

Values = dict[Node, Any]


class Step(Protocol):
    reads: Sequence[Node]

    def run(self, values: Values) -> None:
        """Adds the step's results to `values`."""


class EagerCall:
    def __init__(self, node: Node) -> None:
        self._node = node
        self.reads: Sequence[Node] = node.all_input_nodes

    def run(self, values: Values) -> None:
        node = self._node
        arguments, options = map_arg((node.args, node.kwargs), values.__getitem__)
        values[node] = node.target(*arguments, **options)


class Plan:
    def __init__(
        self, inputs: Sequence[Node], constants: Values, steps: Sequence[Step], output: Node
    ) -> None:
        self._inputs, self._constants, self._results = inputs, constants, output.args[0]
        # Each step comes with the values that no later one needs.
        self._steps: list[tuple[Step, set[Node]]] = []
        needed = set(output.all_input_nodes)
        for step in reversed(steps):
            self._steps.append((step, set(step.reads) - needed))
            needed.update(step.reads)
        self._steps.reverse()

    def run(self, arguments: list[Any]) -> Any:
        """Empties `arguments`, so that a tensor is freed after its last use."""
        values = dict(zip(self._inputs, arguments, strict=True))
        values.update(self._constants)
        arguments.clear()
        for step, finished in self._steps:
            step.run(values)
            for node in finished:
                del values[node]
        return list(map_arg(self._results, values.__getitem__))
