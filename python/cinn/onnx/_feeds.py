"""Checks what a caller gives against what the model declares."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from cinn._arguments import describe
from cinn.onnx._dtypes import FLOATS, INTEGERS, Array, DType
from cinn.onnx._graph import Graph, Port
from cinn.onnx._values import Shape


class Feed(NamedTuple):
    """All that a program may know of an input."""

    name: str
    dtype: DType
    shape: Shape
    elements: bytes | None


def required_inputs(graph: Graph) -> list[Port]:
    return [port for port in graph.inputs if port.name not in graph.constants]


def input_named(graph: Graph, name: object) -> Port:
    for port in graph.inputs:
        if port.name == name:
            return port
    raise ValueError(f"there is no input {name!r}; the inputs are {_names(required_inputs(graph))}")


def to_array(port: Port, value: object) -> Array:
    """Python's numbers and lists take the input's dtype, but floats never become integers."""
    try:
        array = np.asarray(value)
        if type(value) in (list, tuple, int, float):
            if array.size == 0 or (port._dtype in FLOATS and array.dtype.kind in "iuf"):
                return array.astype(port._dtype)
            if port._dtype in INTEGERS and array.dtype in INTEGERS:
                return np.array(array.tolist(), port._dtype)  # It refuses what does not fit.
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"input {port.name!r} cannot be a {port.type}: {error}") from None
    if array.dtype.kind in "OSU":
        raise TypeError(f"input {port.name!r} must be an array of numbers, got {describe(value)}")
    return array


def with_shape(port: Port, shape: Sequence[object]) -> Feed:
    extents = tuple(int(n) for n in shape if isinstance(n, int | np.integer) and n >= 0)
    if len(extents) < len(shape):
        raise ValueError(f"input {port.name!r} needs an array or a shape, got {describe(shape)}")
    assert port._dtype is not None
    return Feed(port.name, port._dtype, extents, None)


def with_static_shape(port: Port) -> Feed:
    if not port._has_rank or not all(isinstance(extent, int) for extent in port.shape):
        declared = f"the dynamic shape {port.shape}" if port._has_rank else "no declared shape"
        raise ValueError(f"input {port.name!r} has {declared}; give an array or a shape for it")
    return with_shape(port, port.shape)


def check_feeds(graph: Graph, feeds: Collection[Feed]) -> None:
    for feed in feeds:
        port = input_named(graph, feed.name)
        if feed.dtype != port._dtype and feed.dtype.newbyteorder() != port._dtype:
            raise ValueError(f"input {port.name!r} must be {port._dtype}, got {feed.dtype}")
        if port._has_rank and not _fits(feed.shape, port.shape):
            raise ValueError(
                f"input {port.name!r} must have shape {port.shape}, got {list(feed.shape)}"
            )
    fed = {feed.name for feed in feeds}
    if missing := [port for port in required_inputs(graph) if port.name not in fed]:
        raise ValueError(f"the feeds lack {_names(missing)}")


def check_output_names(graph: Graph, names: Iterable[object]) -> None:
    known = {port.name for port in graph.outputs}
    for name in names:
        if name not in known:
            raise ValueError(
                f"there is no output {name!r}; the outputs are {_names(graph.outputs)}"
            )


def _fits(shape: Shape, declared: Sequence[int | str | None]) -> bool:
    return len(shape) == len(declared) and all(
        extent == wanted or not isinstance(wanted, int)
        for extent, wanted in zip(shape, declared, strict=True)
    )


def _names(ports: Iterable[Port]) -> str:
    return ", ".join(repr(port.name) for port in ports) or "none"
