"""Traces a plain inference graph to ATen ops in one pass.

AOTAutograd runs a graph twice under several layers of dispatch, which takes longer than cinn needs
to compile it. Most inference graphs need nothing of what that is for: they have static shapes, no
gradients, no effects, and mutate only temporaries that nothing else sees.
"""

import operator
from collections.abc import Sequence
from typing import Any

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._guards import detect_fake_mode
from torch.fx import Graph, GraphModule, Node
from torch.fx.node import map_aggregate
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from cinn._torch.converters import CONVERTERS, VIEWS
from cinn._torch.decompositions import DECOMPOSITIONS


class _NotPlain(Exception):
    pass


def trace_if_plain(module: GraphModule, inputs: Sequence[Any]) -> Graph | None:
    """A functional graph of ops that have converters, or None if it takes AOTAutograd."""
    if torch._C._is_any_autocast_enabled() or not all(map(_is_plain_input, inputs)):
        return None
    if not all(map(_is_plain_node, module.graph.nodes)):
        return None
    tracer = _Tracer()
    try:
        with detect_fake_mode(inputs), enable_python_dispatcher():
            examples = [tracer.add_input(x) for x in inputs]
            with tracer:
                results = module.forward(*examples)
        tracer.graph.output(tracer.nodes_of(results))
    except _NotPlain:
        return None
    tracer.graph.eliminate_dead_code()
    return tracer.graph


def _is_plain_input(x: Any) -> bool:
    return (
        type(x) in (torch.Tensor, torch.nn.Parameter)
        and x.layout == torch.strided
        and not (x.is_nested or x.is_quantized or x.is_neg() or x.is_conj())
        and not (x.requires_grad and torch.is_grad_enabled())
    )


def _is_plain_node(node: Node) -> bool:
    """A call that gives no tensor may change some state, such as the gradient mode."""
    if node.op in ("get_attr", "call_module"):
        return False
    if isinstance(node.target, torch._ops.HigherOrderOperator):
        return False
    example = node.meta.get("example_value")
    results = example if isinstance(example, tuple | list) else [example]
    return node.op == "output" or all(
        isinstance(x, torch.Tensor)
        and all(isinstance(number, int) for number in (*x.shape, *x.stride()))
        and not (x.requires_grad and torch.is_grad_enabled())
        for x in results
    )


class _Tracer(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.graph = Graph()
        # Tensors hash by identity.
        self._nodes: dict[torch.Tensor, Node] = {}
        self._aliases: dict[torch.Tensor, list[torch.Tensor]] = {}
        self._input_aliases: set[torch.Tensor] = set()

    def add_input(self, x: torch.Tensor) -> torch.Tensor:
        example = torch.empty_strided(x.shape, x.stride(), dtype=x.dtype, device=x.device)
        self._bind(example, self.graph.placeholder("input"))
        self._input_aliases.add(example)
        return example

    def nodes_of(self, values: Any) -> Any:
        def node_of(value: Any) -> Any:
            if not isinstance(value, torch.Tensor):
                return value
            if value not in self._nodes:  # A constant, or an alias of something mutated since.
                raise _NotPlain
            return self._nodes[value]

        return map_aggregate(values, node_of)

    def __torch_dispatch__(self, op: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if op is torch.ops.prim.device.default:
            return op(*args)
        if op in CONVERTERS:
            return self._record(op, args, kwargs)
        with self:
            if op._schema.is_mutable:
                return self._mutate(op, args, kwargs)
            if op in DECOMPOSITIONS:
                return self._decompose(op, args, kwargs)
            result = op.decompose(*args, **kwargs)
        if result is NotImplemented:
            raise _NotPlain
        return result

    def _decompose(self, op: Any, args: Any, kwargs: Any) -> Any:
        result = DECOMPOSITIONS[op](*args, **kwargs)
        # A decomposition may hand back an operand, or a view of one, where the op makes a copy.
        if not op.is_view and self._alias_groups(result) & self._alias_groups((args, kwargs)):
            raise _NotPlain
        return result

    def _alias_groups(self, values: Any) -> set[int]:
        tensors = (x for x in tree_leaves(values) if isinstance(x, torch.Tensor))
        return {id(self._aliases.get(x)) for x in tensors}

    def _record(self, op: Any, args: Any, kwargs: Any) -> Any:
        node = self.graph.call_function(op, tuple(self.nodes_of(args)), self.nodes_of(kwargs))
        result = node.meta["val"] = op(*args, **kwargs)
        viewed = args[0] if op in VIEWS else None
        if isinstance(result, torch.Tensor):
            self._bind(result, node, viewed)
            return result
        for position, part in enumerate(result):
            if part is not None:
                self._bind(
                    part, self.graph.call_function(operator.getitem, (node, position)), viewed
                )
        return result

    def _bind(self, tensor: torch.Tensor, node: Node, viewed: torch.Tensor | None = None) -> None:
        if tensor in self._nodes:
            raise _NotPlain
        node.meta["val"], self._nodes[tensor] = tensor, node
        self._aliases[tensor] = [] if viewed is None else self._aliases[viewed]
        self._aliases[tensor].append(tensor)
        if viewed in self._input_aliases:
            self._input_aliases.add(tensor)

    def _mutate(self, op: Any, args: Any, kwargs: Any) -> torch.Tensor:
        """Lets the tensor stand for its functional twin's result, and forgets its aliases."""
        name, x = op.overloadpacket.__name__, args[0]
        # By its arguments, since the overloads' names differ: pow_.Scalar is pow.Tensor_Scalar.
        twin = getattr(torch.ops.aten, name[:-1], None)
        is_elementwise = op.namespace == "aten" and torch.Tag.pointwise in op.tags
        if not (is_elementwise and name.endswith("_")) or twin is None or x in self._input_aliases:
            raise _NotPlain
        y = twin(*args, **kwargs)
        if (y.dtype, y.shape, y.stride()) != (x.dtype, x.shape, x.stride()):
            raise _NotPlain
        node = self.nodes_of(y)
        for alias in self._aliases[x]:
            self._nodes.pop(alias, None)
        self._nodes[x], self._aliases[x] = node, [x]
        return x
