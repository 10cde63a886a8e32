"""A graph of ATen ops as AOTAutograd calls it, with a plan for each set of sizes."""

import functools
from collections.abc import Callable
from typing import Any

from torch.fx import Graph

from cinn._torch.plan import Plan
from cinn._torch.planner import Planner
from cinn._torch.sizes import Symbols

MOST_PLANS = 64


class CompiledGraph:
    def __init__(self, graph: Graph, report: Callable[[set[str]], None]) -> None:
        """`report` is told which ops each plan leaves to PyTorch."""
        # Asks AOTAutograd for one list of arguments. Its wrappers would drop a class attribute.
        self._boxed_call = True
        symbols = _symbols_of(graph)

        @functools.lru_cache(MOST_PLANS)
        def plan_for(values: tuple[int | None, ...]) -> Plan:
            planner = Planner(graph, symbols.bind(values))
            report(planner.lacking)
            return planner.compile()

        self._symbols, self._plan_for = symbols, plan_for
        if None not in symbols.traced_values():
            plan_for(symbols.traced_values())

    def __call__(self, arguments: list[Any]) -> Any:
        return self._plan_for(self._symbols.values_in(arguments)).run(arguments)


def lacking_ops(graph: Graph) -> set[str]:
    """What cinn leaves to PyTorch at the traced sizes. It compiles nothing."""
    symbols = _symbols_of(graph)
    values = symbols.traced_values()
    return set() if None in values else Planner(graph, symbols.bind(values)).lacking


def _symbols_of(graph: Graph) -> Symbols:
    return Symbols([node.meta.get("val") for node in graph.find_nodes(op="placeholder")])
