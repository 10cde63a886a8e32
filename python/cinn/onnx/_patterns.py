"""Finds an operator that a model spells out by its definition, where the operator does better."""

from dataclasses import replace

import numpy as np

from cinn.onnx._graph import Graph, Node


def restore_log_softmax(graph: Graph) -> None:
    """Spelled out, it takes the logarithm of 1 plus a small sum, which rounds that sum away."""
    producers = {node.outputs[0]: node for node in graph.nodes if node.body is None}

    def source(node: Node | None, position: int, op_type: str) -> Node | None:
        found = node and position < len(node.inputs) and producers.get(node.inputs[position])
        return found if found and (found.domain, found.op_type) == ("", op_type) else None

    def kept_axes(node: Node) -> list[int]:
        axes = node.attributes.get("axes")
        if len(node.inputs) > 1:
            axes = graph.constants.get(node.inputs[1])
        if axes is None or not node.attributes.get("keepdims"):
            return []
        return list(np.ravel(axes).tolist())

    for position, node in enumerate(graph.nodes):
        if node.op_type != "Sub" or node.domain or node.body is not None:
            continue
        shifted, total = source(node, 0, "Sub"), source(source(node, 1, "Log"), 0, "ReduceSum")
        largest = source(shifted, 1, "ReduceMax")
        if not (shifted and total and largest) or largest.inputs[:1] != shifted.inputs[:1]:
            continue
        axes = kept_axes(total)
        is_shared = source(source(total, 0, "Exp"), 0, "Sub") is shifted
        if is_shared and len(axes) == 1 and axes == kept_axes(largest):
            graph.nodes[position] = replace(
                node,
                op_type="LogSoftmax",
                opsets={"": 13},
                inputs=shifted.inputs[:1],
                attributes={"axis": axes[0]},
            )
