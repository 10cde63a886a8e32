"""Consecutive ops that become one cinn program, and the step that runs it."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.fx import Node

import cinn
from cinn import _core
from cinn._torch import exchange
from cinn._torch.layout import Layout
from cinn._torch.plan import Values
from cinn._torch.recorder import Recorder


class Segment(Recorder):
    def __init__(self, device: torch.device) -> None:
        super().__init__()
        self.device = device
        self.variables: dict[Node, Any] = {}  # A Variable, or a list of them for a split.
        self._inputs: dict[Node, exchange.Input] = {}
        self._outputs: dict[Node, exchange.Output] = {}

    @property
    def has_outputs(self) -> bool:
        return bool(self._outputs)

    def add_input(self, node: Node, layout: Layout) -> None:
        if layout.size == 0:
            self.variables[node] = self.full(layout.shape, 0, layout.dtype)
            return
        self._inputs[node] = exchange.Input(self, layout)
        self.variables[node] = self._inputs[node].value

    def add_output(self, node: Node, layout: Layout) -> None:
        self._outputs[node] = exchange.Output(self, self.variables[node], layout)

    def compile(self) -> "CompiledSegment":
        inputs = [each.variable for each in self._inputs.values()]
        outputs = [each.variable for each in self._outputs.values()]
        target = "host" if self.device.type == "cpu" else str(self.device)
        return CompiledSegment(
            cinn.compile(self.b.build(), inputs, outputs, target),
            self.device,
            {node: each.prepare for node, each in self._inputs.items()},
            {node: each.finish for node, each in self._outputs.items()},
            self.is_random,
        )


class CompiledSegment:
    def __init__(
        self,
        executable: cinn.Executable,
        device: torch.device,
        inputs: dict[Node, Callable[[torch.Tensor], torch.Tensor] | None],
        outputs: dict[Node, Callable[[Any], torch.Tensor]],
        is_random: bool,
    ) -> None:
        self.reads: Sequence[Node] = list(inputs)
        self._executable, self._device, self._is_random = executable, device, is_random
        self._inputs, self._outputs = inputs, outputs

    def run(self, values: Values) -> None:
        tensors = [
            values[node] if prepare is None else prepare(values[node])
            for node, prepare in self._inputs.items()
        ]
        results = self._draw(tensors) if self._is_random else self._launch(tensors)
        for (node, finish), result in zip(self._outputs.items(), results, strict=True):
            values[node] = finish(result)

    def _draw(self, tensors: list[torch.Tensor]) -> tuple[Any, ...]:
        """The key comes from PyTorch's generator, and so follows its seed and saved states."""
        _core._pin_random_key(torch.empty((), dtype=torch.int64, device="cpu").random_().item())
        try:
            return self._launch(tensors)
        finally:
            _core._unpin_random_key()

    def _launch(self, tensors: list[torch.Tensor]) -> tuple[Any, ...]:
        if self._device.type == "cpu":
            # Tensor.__dlpack__ is several times slower, and Tensor.numpy forbids a later resize_.
            return self._executable(*map(torch.to_dlpack, tensors))
        # PyTorch exports only from its current device.
        with torch.cuda.device(self._device):
            executable = self._executable.on_stream(torch.cuda.current_stream().cuda_stream)
            return executable(*(x.detach().to(self._device).contiguous() for x in tensors))
