"""Saves images for the backward pass in the order in which cinn computes them.

Convolutions keep their images contiguous, whatever strides PyTorch traces. In a channels-last
model, every saved one would be transposed on its way out of the forward graph and into the backward
one.
"""

import operator

import torch
from torch._prims_common import make_channels_last_2d_strides_for
from torch.fx import Graph, GraphModule, Node
from torch.fx.experimental.symbolic_shapes import statically_known_true

from cinn._torch.converters import CONVERTERS, VIEWS
from cinn._torch.planner import storage_owner

aten = torch.ops.aten


def save_contiguously(forward: GraphModule, backward: GraphModule, num_results: int) -> None:
    """`forward` returns its results and then what it saves, which `backward` takes by name."""
    output = forward.graph.output_node()
    (returned,) = output.args
    assert isinstance(returned, list | tuple)
    results, saved = list(returned[:num_results]), list(returned[num_results:])
    placeholders = {node.name: node for node in backward.graph.find_nodes(op="placeholder")}
    # These leave the program with their traced strides anyway.
    shown = {
        storage_owner(x) for x in returned if isinstance(x, Node) and x is not storage_owner(x)
    }
    candidates = _after_convolutions(forward.graph) - shown - set(results)
    for position, node in enumerate(saved):
        if node not in candidates or node.name not in placeholders:
            continue
        if not _is_computed_in_cinn(node) or not _has_channels_last(node):
            continue
        # Each clone joins the program of its neighbour, where it needs no pass of its own.
        with forward.graph.inserting_after(node):
            saved[position] = copy = _clone(node, torch.contiguous_format)
        placeholder = placeholders[node.name]
        for user in list(placeholder.users):
            with backward.graph.inserting_before(user):
                user.replace_input_with(placeholder, _clone(placeholder, torch.channels_last))
        placeholder.meta["val"] = copy.meta["val"]
    output.args = (tuple(results + saved),)
    forward.recompile()
    backward.recompile()


def _after_convolutions(graph: Graph) -> set[Node]:
    found: set[Node] = set()
    for node in graph.nodes:
        if node.target is aten.convolution.default or not found.isdisjoint(node.all_input_nodes):
            found.add(node)
    return found


def _is_computed_in_cinn(node: Node) -> bool:
    source = node.all_input_nodes[0] if node.target is operator.getitem else node
    return source.target in CONVERTERS and source.target not in VIEWS


def _has_channels_last(node: Node) -> bool:
    x = node.meta.get("val")
    if not isinstance(x, torch.Tensor) or x.dim() != 4:
        return False
    pairs = zip(x.stride(), make_channels_last_2d_strides_for(x.shape), strict=True)
    return all(statically_known_true(stride == wanted) for stride, wanted in pairs)


def _clone(node: Node, layout: torch.memory_format) -> Node:
    options = {"memory_format": layout}
    copy = node.graph.call_function(aten.clone.default, (node,), options)
    copy.meta["val"] = node.meta["val"].clone(**options)
    return copy
