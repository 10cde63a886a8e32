"""Saves images for the backward pass in the order in which cinn computes them.

A program keeps its images contiguous, whatever strides PyTorch traces. In a channels-last model,
every saved one would be transposed on its way out of the forward graph and into the backward one.
"""

import operator

import torch
from torch._prims_common import make_channels_last_2d_strides_for
from torch.fx import GraphModule, Node
from torch.fx.experimental.symbolic_shapes import statically_known_true

from cinn._torch.converters import CONVERTERS, VIEWS


def save_contiguously(forward: GraphModule, backward: GraphModule, num_results: int) -> None:
    """`forward` returns its results and then what it saves, which `backward` takes by name."""
    output = forward.graph.output_node()
    (returned,) = output.args
    assert isinstance(returned, list | tuple)
    results, saved = list(returned[:num_results]), list(returned[num_results:])
    placeholders = {node.name: node for node in backward.graph.find_nodes(op="placeholder")}
    for position, node in enumerate(saved):
        if not isinstance(node, Node) or node in results or node.name not in placeholders:
            continue
        if not _is_computed_in_cinn(node) or not _has_channels_last(node):
            continue
        # A clone costs nothing in the program of its neighbour.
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
    copy = node.graph.call_function(torch.ops.aten.clone.default, (node,), options)
    copy.meta["val"] = node.meta["val"].clone(**options)
    return copy
