"""Decides, for one set of sizes, which of a graph's ops run in cinn and which in PyTorch.

Ops join the open segment until PyTorch needs one of its results. A view is put off until something
reads it, and then happens wherever the reader runs. So a view that leaves cinn is made by PyTorch
from its base, and has the strides and the aliases that it has in eager mode.
"""

import operator
from collections.abc import Container
from typing import Any

import torch
from torch.fx import Graph, Node, map_arg

from cinn._torch.converters import CONVERTERS, VIEWS, convert
from cinn._torch.layout import Layout, Unsupported
from cinn._torch.plan import EagerCall, Plan, Step, Values
from cinn._torch.recorder import Number
from cinn._torch.segment import Segment
from cinn._torch.sizes import Sizes

aten = torch.ops.aten

# These can reach elements of their operand's storage that are not the operand's own.
_STORAGE_READERS = {
    aten.as_strided.default,
    aten.as_strided_copy.default,
    aten.as_strided_scatter.default,
}


class Planner:
    def __init__(self, graph: Graph, sizes: Sizes) -> None:
        self.lacking: set[str] = set()
        self._graph, self._sizes = graph, sizes
        self._steps: list[Step | Segment] = []
        self._open: Segment | None = None
        self._numbers: Values = {}
        self._attributes: Values = {}
        self._at_run_time: set[Node] = set()  # What the steps so far leave for PyTorch to read.
        self._segments: dict[Node, Segment] = {}  # The one that computes each node.
        self._views: set[Node] = set()
        self._layouts: dict[Node, Layout] = {}
        self._read_as_storage = {
            storage_owner(node.args[0]) for node in graph.nodes if node.target in _STORAGE_READERS
        }
        for node in graph.nodes:
            self._place(node)
        self._close()

    def compile(self) -> Plan:
        steps = [
            step.compile() if isinstance(step, Segment) else step
            for step in self._steps
            if not isinstance(step, Segment) or step.has_outputs
        ]
        graph = self._graph
        constants = self._numbers | self._attributes
        return Plan(graph.find_nodes(op="placeholder"), constants, steps, graph.output_node())

    def _place(self, node: Node) -> None:
        if node.op == "output":
            for result in node.all_input_nodes:
                self._give_to_pytorch(result)
        elif (number := self._known_number(node)) is not None:
            self._numbers[node] = number
            self._at_run_time.add(node)
        elif node.op == "placeholder":
            self._at_run_time.add(node)
        elif node.op == "get_attr":
            self._attributes[node] = operator.attrgetter(node.target)(self._graph.owning_module)
            self._at_run_time.add(node)
        elif node.target is operator.getitem and node.args[0] in self._views:
            self._views.add(node)
        # Tracing has already made that assertion.
        elif node not in self._segments and node.target is not aten._assert_tensor_metadata.default:
            self._place_op(node)

    def _known_number(self, node: Node) -> Any:
        example = node.meta.get("val")
        if isinstance(example, torch.SymInt):
            # An assertion may have settled a number that is read from a tensor, and must still run.
            return None if node.meta.get("unbacked_bindings") else self._sizes.evaluate(example)
        is_python = node.op == "call_function" and not hasattr(node.target, "_schema")
        is_arithmetic = is_python and isinstance(example, torch.SymFloat | torch.SymBool | Number)
        if is_arithmetic and all(operand in self._numbers for operand in node.all_input_nodes):
            arguments, options = map_arg((node.args, node.kwargs), self._numbers.__getitem__)
            return node.target(*arguments, **options)
        return None

    def _place_op(self, node: Node) -> None:
        if node.target not in CONVERTERS:
            self._call_eagerly(node, str(node.target))
            return
        try:
            results = self._result_layouts(node)
            tensors = [operand for operand in node.all_input_nodes if operand not in self._numbers]
            operands = [self._layout(operand) for operand in tensors]
            if node.target in VIEWS:
                self._views.add(node)
            else:
                self._record(node, operands, results)
        except Unsupported as reason:
            self._call_eagerly(node, f"{node.target} ({reason})")

    def _record(self, node: Node, operands: list[Layout], results: list[Layout | None]) -> None:
        device = next(result.device for result in results if result is not None)
        # As in PyTorch, a tensor on the host may stand for a number.
        if any(x.device != device and (x.shape or x.device.type != "cpu") for x in operands):
            raise Unsupported("a copy between devices")
        is_single = isinstance(node.meta["val"], torch.Tensor)
        picks = {node: 0} if is_single else {user: user.args[1] for user in node.users}
        if any(pick in self._read_as_storage and not self._fills_storage(pick) for pick in picks):
            raise Unsupported("under as_strided")

        if self._open is not None and self._open.device != device:
            self._close()
        segment = self._open = self._open or Segment(device)
        arguments, options = map_arg((node.args, node.kwargs), lambda x: self._read(x, segment))
        variables = convert(segment, node.target, arguments, options, results, set(picks.values()))
        for pick, position in picks.items():
            segment.variables[pick] = variables[position]
            self._segments[pick] = segment

    def _read(self, node: Node, segment: Segment) -> Any:
        """The node as a converter's argument."""
        if node in self._numbers:
            return self._numbers[node]
        base, views = self._pending_views(node, segment.variables)
        if base not in segment.variables:
            self._give_to_pytorch(base)
            segment.add_input(base, self._layout(base))
        for view in views:
            arguments, options = map_arg((view.args, view.kwargs), lambda x: self._read(x, segment))
            if view.target is operator.getitem:
                segment.variables[view] = operator.getitem(*arguments)
                continue
            results = self._result_layouts(view)
            parts = convert(segment, view.target, arguments, options, results, range(len(results)))
            is_single = isinstance(view.meta["val"], torch.Tensor)
            segment.variables[view] = parts[0] if is_single else parts
        return segment.variables[node]

    def _give_to_pytorch(self, node: Node) -> None:
        base, views = self._pending_views(node, self._at_run_time)
        if base not in self._at_run_time:
            segment = self._segments[base]
            segment.add_output(base, self._layout(base))
            if segment is self._open:
                self._close()
        self._steps.extend(map(EagerCall, views))
        self._at_run_time.update([base, *views])

    def _pending_views(self, node: Node, done: Container[Node]) -> tuple[Node, list[Node]]:
        """The views that lead to `node` and are not yet done, and what they start from."""
        views = []
        while node in self._views and node not in done:
            views.append(node)
            node = node.args[0]
        return node, views[::-1]

    def _call_eagerly(self, node: Node, description: str) -> None:
        """The call goes ahead of the open segment, unless their order matters."""
        schema = getattr(node.target, "_schema", None)
        if schema is not None and schema.is_mutable:
            self._close()
        for operand in node.all_input_nodes:
            self._give_to_pytorch(operand)
        self._steps.append(EagerCall(node))
        self._at_run_time.add(node)
        if _computes_on_tensors(node):
            self.lacking.add(description)

    def _close(self) -> None:
        if self._open is not None:
            self._steps.append(self._open)
        self._open = None

    def _layout(self, node: Node) -> Layout:
        if node not in self._layouts:
            example = self._attributes[node] if node.op == "get_attr" else node.meta.get("val")
            self._layouts[node] = self._sizes.layout(example)
        return self._layouts[node]

    def _result_layouts(self, node: Node) -> list[Layout | None]:
        examples = node.meta["val"]
        if isinstance(examples, torch.Tensor):
            return [self._layout(node)]
        return [None if example is None else self._sizes.layout(example) for example in examples]

    def _fills_storage(self, node: Node) -> bool:
        offset = self._sizes.evaluate(node.meta["val"].storage_offset())
        return offset == 0 and self._layout(node).is_dense


def _is_view(node: Node) -> bool:
    return node.target in VIEWS or getattr(node.target, "is_view", False)


def storage_owner(node: Node) -> Node:
    while _is_view(node) or (node.target is operator.getitem and _is_view(node.args[0])):
        node = node.args[0]
    return node


def _computes_on_tensors(node: Node) -> bool:
    """False for what is not worth a warning: views, sizes, and arithmetic and checks on those."""
    if _is_view(node) or node.target is operator.getitem:
        return False
    if getattr(node.target, "__name__", "").startswith("sym_"):
        return False
    examples = [each.meta.get("val") for each in (node, *node.all_input_nodes)]
    return any(isinstance(example, torch.Tensor | tuple | list) for example in examples)
