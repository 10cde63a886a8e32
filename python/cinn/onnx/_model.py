"""A loaded model, and its executables for the shapes that it has met."""

import copy
import functools
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from cinn import _compiler, _picture
from cinn._arguments import describe
from cinn._core import Executable, Program, Target, Variable
from cinn.onnx import _dtypes, _feeds
from cinn.onnx._conversion import FAILURES, convert
from cinn.onnx._dtypes import Array, DType
from cinn.onnx._feeds import Feed
from cinn.onnx._graph import Graph, Port
from cinn.onnx._library import onnx
from cinn.onnx._memo import memoize
from cinn.onnx._reading import read_model
from cinn.onnx._values import MAX_FIXED_ELEMENTS, NeedsValues

MAX_EXECUTABLES = 64


class _Compiled(NamedTuple):
    executable: Executable
    input_names: list[str]
    # None if every input and output has the dtype that the executable gives it.
    output_dtypes: list[DType] | None


class Model:
    """An ONNX model, as `cinn.onnx.load` returns it.

    It compiles for each new set of shapes, and keeps the executables that it used last. Many
    threads may run it at once. A pickled one compiles anew for the machine that loads it.
    """

    __module__ = "cinn.onnx"

    def __init__(
        self,
        path_or_model: str | os.PathLike[str] | bytes | onnx.ModelProto,
        target: Target | str = "host",
    ) -> None:
        resolved = copy.copy(_compiler._to_target(target))
        self._start(read_model(path_or_model, resolved), resolved)

    def __getstate__(self) -> tuple[Graph, str]:
        is_gpu = self._target.arch == Target.Arch.NVGPU
        return self._graph, f"cuda:{self._target.device}" if is_gpu else "host"

    def __setstate__(self, state: tuple[Graph, str]) -> None:
        graph, target = state
        self._start(graph, _compiler._to_target(target))

    def _start(self, graph: Graph, target: Target) -> None:
        self._graph, self._target = graph, target
        # The inputs whose values have been found to decide a shape or a branch.
        self._fixed: frozenset[str] = frozenset()
        self._compile = memoize(functools.partial(_compile, graph, target), MAX_EXECUTABLES)
        self._last_run: Executable | None = None

    def __repr__(self) -> str:
        def listed(ports: list[Port]) -> str:
            return ", ".join(
                f"{port.name}: {port._dtype}{port.shape}" if port._has_rank else port.name
                for port in ports
            )

        return f"<cinn.onnx.Model ({listed(self.get_inputs())}) -> ({listed(self.get_outputs())})>"

    def _repr_svg_(self) -> str | None:
        """For notebooks: the kernels of the last run, or else those for the static shapes."""
        executable = self._last_run
        if executable is None:
            try:
                feeds = map(_feeds.with_static_shape, _feeds.required_inputs(self._graph))
                executable = self._compile((), *feeds).executable
            except (NeedsValues, *FAILURES):
                return None  # The notebook shows the repr, and `run` reports any fault.
        return _picture.draw_for_notebook(executable)

    def get_inputs(self) -> list[Port]:
        """The `name`, `shape` and `type` of each input that has no default."""
        return copy.deepcopy(_feeds.required_inputs(self._graph))

    def get_outputs(self) -> list[Port]:
        """The `name`, `shape` and `type` of each output."""
        return copy.deepcopy(self._graph.outputs)

    def run(self, output_names: Sequence[str] | None, feeds: Mapping[str, Any]) -> list[Array]:
        """The named outputs, or all for None, given an array for each input by its name."""
        if output_names is None:
            output_names = ()
        elif type(output_names) is not list and not _is_list(output_names):
            raise TypeError(f"'output_names' must be a list or None, got {describe(output_names)}")
        if type(feeds) is not dict:
            _check_is_mapping(feeds)
        arrays = {
            name: x if type(x) is np.ndarray else self._to_array(name, x)
            for name, x in feeds.items()
        }
        while True:
            fixed = self._fixed
            # Plain tuples, which equal Feeds and are quicker to make.
            known = [
                (name, x.dtype, x.shape, _elements(x) if name in fixed else None)
                for name, x in arrays.items()
            ]
            try:
                executable, input_names, dtypes = self._compile(tuple(output_names), *known)
                break
            except NeedsValues as needed:
                self._fixed |= needed.names
        self._last_run = executable
        if dtypes is None:
            return list(executable(*[arrays[name] for name in input_names]))
        results = executable(*[_dtypes.as_stored(arrays[name]) for name in input_names])
        return [result.view(dtype) for result, dtype in zip(results, dtypes, strict=True)]

    def to_program(self, feeds: Mapping[str, Any] | None = None) -> Program:
        """The Program for given shapes, with its inputs and outputs named as in the model.

        `feeds` has an array or a shape for each input, of which those with a static shape may be
        left out. An input whose value decides a shape needs an array, and becomes a constant.
        """
        feeds = {} if feeds is None else feeds
        _check_is_mapping(feeds)
        arrays, known = {}, {}
        for name, given in feeds.items():
            port = _feeds.input_named(self._graph, name)
            if isinstance(given, list | tuple):
                known[name] = _feeds.with_shape(port, given)
            else:
                array = arrays[name] = _feeds.to_array(port, given)
                known[name] = Feed(name, array.dtype, array.shape, None)
        for port in _feeds.required_inputs(self._graph):
            if port.name not in known:
                known[port.name] = _feeds.with_static_shape(port)
        while True:
            try:
                return _convert(self._graph, (), list(known.values()))[0]
            except NeedsValues as needed:
                for name in sorted(needed.names):
                    if name not in arrays:
                        raise ValueError(
                            f"the value of input {name!r} decides a shape or a branch, so it needs "
                            "an array and not only a shape"
                        ) from None
                    known[name] = known[name]._replace(elements=arrays[name].tobytes())

    def _to_array(self, name: str, value: object) -> Array:
        return _feeds.to_array(_feeds.input_named(self._graph, name), value)


def _is_list(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


def _check_is_mapping(feeds: object) -> None:
    if not isinstance(feeds, Mapping):
        raise TypeError(f"'feeds' must be a dict from names to arrays, got {describe(feeds)}")


def _elements(array: Array) -> bytes | None:
    return array.tobytes() if array.size <= MAX_FIXED_ELEMENTS else None


def _convert(
    graph: Graph, output_names: Sequence[str], feeds: Sequence[Feed]
) -> tuple[Program, list[Variable], list[DType]]:
    _feeds.check_output_names(graph, output_names)
    _feeds.check_feeds(graph, feeds)
    fixed = {
        name: np.frombuffer(elements, dtype).reshape(shape).astype(dtype.newbyteorder("="))
        for name, dtype, shape, elements in feeds
        if elements is not None
    }
    shapes = {feed.name: feed.shape for feed in feeds}
    return convert(graph, shapes, fixed, output_names or [port.name for port in graph.outputs])


def _compile(
    graph: Graph, target: Target, output_names: tuple[str, ...], *known: tuple[Any, ...]
) -> _Compiled:
    """It sees only the cache's key, so an executable cannot depend on anything else."""
    feeds = [Feed(*fields) for fields in known]
    program, outputs, dtypes = _convert(graph, output_names, feeds)
    executable = _compiler.compile(program, program.get_inputs(), outputs, target)
    foreign = _dtypes.NARROW | {_dtypes.BFLOAT16}
    needs_views = not foreign.isdisjoint([*dtypes, *(feed.dtype for feed in feeds)])
    return _Compiled(executable, executable.input_names, dtypes if needs_views else None)
