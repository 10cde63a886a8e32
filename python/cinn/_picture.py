"""Draws an executable through Graphviz, with a box for each kernel."""

import textwrap
import warnings
from collections import Counter

from cinn._core import Executable
from cinn._dataflow import Dataflow, Kernel, Node, dataflow_of
from cinn._text import count_of, format_bytes, label

# A notebook draws unasked, so it must not take long.
_MAX_EDGES_IN_NOTEBOOK = 1000
# Longer edges are hard to follow, and a hundred of them would take Graphviz minutes.
_MAX_EDGE_ROWS = 8
_OPS_LINE_LENGTH = 40

# The widest comes first, so that text still fits its box where a viewer falls back to another.
_FONT = "DejaVu Sans,Helvetica,Arial,sans-serif"
_GREY = "#57606a"
_KERNEL = {"shape": "box", "fillcolor": "#ddeaf7", "color": "#4a78a8"}
_INPUT = {"shape": "box", "style": "filled,rounded", "fillcolor": "#e0f2dc", "color": "#55924b"}
_OUTPUT = {**_INPUT, "fillcolor": "#fdebd0", "color": "#bf8226"}
_STAND_IN = {"style": "filled,rounded,dashed", "fontsize": "10", "height": "0.25"}


class GraphvizMissing(RuntimeError):
    pass


def draw(executable: Executable) -> str:
    """The picture as SVG."""
    return _render(dataflow_of(executable))


def draw_for_notebook(executable: Executable) -> str | None:
    """The same, or else a warning and None, for which a notebook shows the object's repr."""
    flow = dataflow_of(executable)
    if len(flow.edges) > _MAX_EDGES_IN_NOTEBOOK:
        problem = f"{len(flow.edges):,} edges are too many to draw here; use `cinn explain --svg`"
    else:
        try:
            return _render(flow)
        except GraphvizMissing as error:
            problem = str(error)
    warnings.warn(problem, stacklevel=2)
    return None


def _render(flow: Dataflow) -> str:
    try:
        import graphviz
    except ImportError:
        raise GraphvizMissing("drawing needs the graphviz package: pip install graphviz") from None

    graph = graphviz.Digraph(
        "kernels",
        graph_attr={"ranksep": "0.25", "nodesep": "0.35", "pad": "0.15"},
        node_attr={
            "fontname": _FONT,
            "fontsize": "12",
            "style": "filled",
            "margin": "0.15,0.06",
            "height": "0.35",
        },
        edge_attr={
            "fontname": _FONT,
            "fontsize": "10",
            "fontcolor": _GREY,
            "color": _GREY,
            "arrowsize": "0.7",
        },
    )
    connected = {node for edge in flow.edges for node in edge}
    titles: dict[Node, str] = {}

    def add_end(node: Node, name: str, type: str, style: dict[str, str]) -> None:
        # Graphviz would read an entity such as &lt; even in a plain label.
        titles[node] = graphviz.escape(label(name).replace("&", "&amp;"))
        text = titles[node] if node in connected else f"{titles[node]}\\n{type}"
        graph.node(_id(node), graphviz.nohtml(text), **style)

    for position, (name, type) in enumerate(flow.inputs):
        add_end(Node("input", position), name, type, _INPUT)
    for position, kernel in enumerate(flow.kernels):
        graph.node(_id(Node("kernel", position)), _kernel_label(position, kernel), **_KERNEL)
    for position, (name, type) in enumerate(flow.outputs):
        add_end(Node("output", position), name, type, _OUTPUT)

    long_edges = _long_edges(flow)
    for (writer, reader), types in flow.edges.items():
        start = _id(writer)
        if (writer, reader) in long_edges:
            start = f"{_id(writer)} for {_id(reader)}"
            style = {**(_INPUT if writer.kind == "input" else _KERNEL), **_STAND_IN}
            graph.node(start, f"from {titles.get(writer, _id(writer))}", **style)
        # Heavy edges keep kernels in a column, and shortcuts and shared inputs go around it.
        is_next = writer.kind == reader.kind and writer.position + 1 == reader.position
        graph.edge(start, _id(reader), _edge_label(types), weight="100" if is_next else "1")

    try:
        return str(graph.pipe(format="svg", encoding="utf-8", quiet=True))
    except graphviz.ExecutableNotFound:
        raise GraphvizMissing(
            "drawing needs Graphviz's dot program on PATH: apt-get install graphviz"
        ) from None


def _long_edges(flow: Dataflow) -> set[tuple[Node, Node]]:
    """Those that pass too many rows of kernels. An input stands just above its first reader."""
    # Edges come in the order of their readers, so a writer's row is known by then.
    rows: dict[Node, int] = {}
    for writer, reader in flow.edges:
        rows[reader] = max(rows.get(reader, 0), rows.get(writer, 0) + 1)
    inputs = [(writer, reader) for writer, reader in flow.edges if writer.kind == "input"]
    for writer, reader in inputs:
        rows[writer] = min(rows.get(writer, rows[reader]), rows[reader] - 1)
    return {
        (writer, reader)
        for writer, reader in flow.edges
        if rows[reader] - rows.get(writer, 0) > _MAX_EDGE_ROWS
    }


def _id(node: Node) -> str:
    return f"{node.kind} {node.position}"


def _kernel_label(position: int, kernel: Kernel) -> str:
    """In Graphviz's HTML, so it holds no text of a user's."""
    heading = f"kernel {position}"
    if sizes := kernel.constant_sizes:
        heading += f" &#183; {count_of(len(sizes), 'constant')}, {format_bytes(sum(sizes))}"
    lines = [f'<font point-size="10" color="{_GREY}">{heading}</font>']
    lines += textwrap.wrap(", ".join(kernel.ops), _OPS_LINE_LENGTH, break_long_words=False)
    rows = "".join(f"<tr><td>{line}</td></tr>" for line in lines)
    return f'<<table border="0" cellspacing="0" cellpadding="1">{rows}</table>>'


def _edge_label(types: list[str]) -> str:
    lines = (type if count == 1 else f"{count} x {type}" for type, count in Counter(types).items())
    # Viewers drop the spaces, but the centred text keeps the room that they took.
    return "\\n".join(f"  {line}  " for line in lines)
