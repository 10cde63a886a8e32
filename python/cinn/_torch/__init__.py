"""The "cinn" backend of torch.compile, which PyTorch finds through an entry point.

AOTAutograd, or `plain_trace` where that suffices, turns each of Dynamo's graphs into functional
graphs of ATen ops. `planner` cuts those into segments, which `converters` record with a NetBuilder,
and calls of the ops that cinn lacks.
"""

import warnings
from collections.abc import Sequence
from typing import Any

from torch._dynamo.backends.common import aot_autograd
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch.fx import GraphModule

from cinn._torch.compiled_graph import CompiledGraph, lacking_ops
from cinn._torch.decompositions import DECOMPOSITIONS
from cinn._torch.plain_trace import trace_if_plain
from cinn._torch.saved_images import save_contiguously


def backend(module: GraphModule, inputs: Sequence[Any], **_options: Any) -> Any:
    """Compiles one of Dynamo's graphs. The options are meant for Inductor, and have no effect."""
    compiler = _Compiler()
    if (graph := trace_if_plain(module, inputs)) is not None:
        compiled = CompiledGraph(graph, compiler.report)
        return lambda *arguments: compiled(list(arguments))
    compile_graphs = aot_autograd(
        fw_compiler=compiler.compile,
        partition_fn=compiler.partition,
        decompositions=DECOMPOSITIONS,
    )
    return compile_graphs(module, inputs)


class _Compiler:
    """Compiles the forward and the backward graph of one of Dynamo's, with one warning for both."""

    def __init__(self) -> None:
        self._backward: GraphModule | None = None
        self._reported: set[str] = set()

    def partition(self, *arguments: Any, **options: Any) -> tuple[GraphModule, GraphModule]:
        forward, self._backward = min_cut_rematerialization_partition(*arguments, **options)
        save_contiguously(forward, self._backward, options["num_fwd_outputs"])
        return forward, self._backward

    def compile(self, module: GraphModule, _inputs: Sequence[Any]) -> CompiledGraph:
        return CompiledGraph(module.graph, self.report)

    def report(self, lacking: set[str]) -> None:
        if lacking <= self._reported:
            return
        # The backward graph is not compiled until it first runs.
        if self._backward is not None:
            lacking = lacking | lacking_ops(self._backward.graph)
        names = ", ".join(sorted(lacking - self._reported))
        self._reported |= lacking
        warnings.warn(f"cinn leaves these ops to eager PyTorch: {names}", stacklevel=1)
