"""An executable's kernels, and the tensors that pass between them."""

import enum
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from cinn._core import Executable


class Node(NamedTuple):
    kind: Literal["input", "kernel", "output"]
    position: int


class Kernel(NamedTuple):
    ops: tuple[str, ...]
    constant_sizes: tuple[int, ...]  # In bytes.


class Dataflow(NamedTuple):
    """A type is text, such as "float32[8, 64]". An edge has one for each of its tensors."""

    inputs: list[tuple[str, str]]  # The name and the type.
    outputs: list[tuple[str, str]]
    kernels: list[Kernel]
    edges: dict[tuple[Node, Node], list[str]]


class _Space(enum.IntEnum):
    """Location::Space, of cinn/runtime/execution_plan.h."""

    INPUT = 0
    OUTPUT = 1
    CONSTANT = 2
    WORKSPACE = 3


class _Tensor(NamedTuple):
    space: int
    id: int
    type: str
    bytes: int


def _shown_type(tensor: _Tensor) -> str:
    """Between kernels, most axes of extent 1 are the compiler's own, so none is shown."""
    if tensor.space != _Space.WORKSPACE:
        return tensor.type
    dtype, _, shape = tensor.type.removesuffix("]").partition("[")
    extents = shape.split(", ")
    return f"{dtype}[{', '.join([n for n in extents if n != '1'] or extents[:1])}]"


def dataflow_of(executable: Executable) -> Dataflow:
    inputs, outputs, steps = executable._dataflow
    kernels = []
    edges: dict[tuple[Node, Node], list[str]] = defaultdict(list)
    writers: dict[_Tensor, list[Node]] = defaultdict(list)

    def connect(sources: Iterable[Node], tensor: _Tensor, reader: Node) -> None:
        for source in sources:
            edges[source, reader].append(_shown_type(tensor))

    for position, (ops, read, written) in enumerate(steps):
        node = Node("kernel", position)
        reads = [_Tensor(*each) for each in read]
        for tensor in reads:
            is_input = tensor.space == _Space.INPUT
            connect([Node("input", tensor.id)] if is_input else writers[tensor], tensor, node)
        for tensor in (_Tensor(*each) for each in written):
            # An update in place takes over from the earlier writers. A concat's parts add up.
            if tensor in reads:
                writers[tensor].clear()
            writers[tensor].append(node)
        sizes = tuple(tensor.bytes for tensor in reads if tensor.space == _Space.CONSTANT)
        kernels.append(Kernel(tuple(ops), sizes))

    for tensor, sources in writers.items():
        if tensor.space == _Space.OUTPUT:
            connect(sources, tensor, Node("output", tensor.id))
    return Dataflow(inputs, outputs, kernels, dict(edges))
