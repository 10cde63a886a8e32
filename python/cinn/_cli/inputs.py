"""Finds an array or a shape for each input of a model, from the command line."""

import os
import re
import shlex
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from cinn._cli import array_files
from cinn._cli.array_files import Array
from cinn._cli.models import Input, Shape
from cinn._text import label

_MAX_LISTED = 8


def read_arrays(inputs: Sequence[Input], arguments: Sequence[str]) -> dict[str, Array]:
    """Arrays that have no name go, in order, to the inputs that are left."""
    by_name = {each.name: each for each in inputs}
    names_by_key = dict(zip(array_files.keys_for(list(by_name)), by_name, strict=True))
    names_by_key |= {name: name for name in by_name}
    arrays: dict[str, Array] = {}
    unnamed: list[tuple[Array, str]] = []

    def assign(name: str, array: Array, path: str) -> None:
        if name in arrays:
            raise ValueError(f"input '{label(name)}' is given twice")
        arrays[name] = _checked(by_name[name], array, path)

    for argument in arguments:
        name, path = _split(argument, inputs)
        with array_files.opened(path) as readers:
            if name is not None:
                assign(name, _choose(readers, name, path)(), path)
                continue
            unused = []
            for key, read in readers.items():
                if key is not None and key in names_by_key:
                    assign(names_by_key[key], read(), path)
                elif key is None or re.fullmatch("arr_[0-9]+", key):  # As np.savez numbers them.
                    unnamed.append((read(), path))
                else:
                    unused.append(key)
            if len(unused) == len(readers):
                raise ValueError(f"{path} holds only {_list(unused)}; {_name_inputs(inputs)}")
            if unused:
                warnings.warn(f"{path}: no input for {_list(unused)}", stacklevel=1)

    left = (name for name in by_name if name not in arrays)
    for array, path in unnamed:
        if (name := next(left, None)) is None:
            raise ValueError(f"no input is left for {path}; {_name_inputs(inputs)}")
        assign(name, array, path)
    return arrays


def require_all(inputs: Sequence[Input], arrays: Mapping[str, Array]) -> None:
    missing = [f"'{label(each.name)}' ({each.type})" for each in inputs if each.name not in arrays]
    if missing:
        raise ValueError(f"no array is given for {_join(missing)}")


def find_shapes(
    inputs: Sequence[Input], arrays: Mapping[str, Array], given: Iterable[tuple[str | None, Shape]]
) -> dict[str, Shape]:
    """A shape for each input that has no array."""
    shapes: dict[str, Shape] = {name: array.shape for name, array in arrays.items()}
    # Shapes that have no name take what the others leave.
    for name, shape in sorted(given, key=lambda each: each[0] is None):
        input = _next_input(inputs, shapes) if name is None else _find(inputs, name)
        if input.name in shapes:
            raise ValueError(f"--shape: input '{label(input.name)}' has a shape already")
        if not input.allows(shape):
            raise ValueError(
                f"--shape: input '{label(input.name)}' must be {input.type}, got {list(shape)}"
            )
        shapes[input.name] = shape

    extents = {
        axis: extent
        for each in inputs
        if each.name in shapes
        for axis, extent in zip(each.axes or (), shapes[each.name], strict=False)
        if isinstance(axis, str)
    }
    return {
        each.name: shapes[each.name] if each.name in shapes else _infer_shape(each, extents)
        for each in inputs
        if each.name not in arrays
    }


def make_up(input: Input, random: np.random.Generator) -> Array:
    """Values that suit most ops: floats have a logarithm, and integers index any table."""
    dtype, shape = input.dtype, _infer_shape(input, {})
    if dtype == "bool":
        return np.ones(shape, dtype)
    if "float" not in dtype:
        return np.zeros(shape, dtype)
    values = random.random(shape, np.float32)
    if dtype == "bfloat16":
        return np.asarray(values.view(np.uint32) >> 16, np.uint16)
    return values.astype(dtype, copy=False)


def _split(argument: str, inputs: Sequence[Input]) -> tuple[str | None, str]:
    """The input's name, if any, and the path. Both may hold an equals sign."""
    names = [each.name for each in inputs if argument.startswith(f"{each.name}=")]
    if names:
        name = max(names, key=len)
        return name, os.path.expanduser(argument[len(name) + 1 :])
    if "=" in argument and not os.path.exists(argument):
        name = argument.partition("=")[0]
        raise ValueError(
            f"{argument} is no file, and '{label(name)}' is no input; {_name_inputs(inputs)}"
        )
    return None, argument


def _choose(
    readers: Mapping[str | None, array_files.Reader], name: str, path: str
) -> array_files.Reader:
    if len(readers) == 1:
        return next(iter(readers.values()))
    if name not in readers:
        raise ValueError(f"{path} holds several arrays, and none is named '{label(name)}'")
    return readers[name]


def _checked(input: Input, array: Array, path: str) -> Array:
    stored = _stored_dtype(input.dtype)
    # A file of ml_dtypes.bfloat16 or the like says only how many bytes an element has.
    if stored.name != input.dtype and array.dtype == np.dtype(f"V{stored.itemsize}"):
        array = array.view(stored)
    if array.dtype != stored or not input.allows(array.shape):
        raise ValueError(
            f"input '{label(input.name)}' must be {input.type}, "
            f"but {path} holds {array.dtype.name}{list(array.shape)}"
        )
    return array


def _stored_dtype(dtype: str) -> np.dtype[Any]:
    """Those that NumPy lacks, such as bfloat16 and ONNX's float8s, are held as their bits."""
    if re.fullmatch("bool|u?int(8|16|32|64)|float(16|32|64)", dtype):
        return np.dtype(dtype)
    return np.dtype(np.uint16 if dtype == "bfloat16" else np.uint8)


def _find(inputs: Sequence[Input], name: str) -> Input:
    for each in inputs:
        if each.name == name:
            return each
    raise ValueError(f"--shape: there is no input '{label(name)}'; {_name_inputs(inputs)}")


def _next_input(inputs: Sequence[Input], shapes: Mapping[str, Shape]) -> Input:
    """The first that has no shape yet, and a dynamic one if there is any."""
    left = [each for each in inputs if each.name not in shapes]
    if not left:
        raise ValueError("--shape: every input has a shape already")
    return min(left, key=lambda each: each.is_static)


def _infer_shape(input: Input, extents: Mapping[str, int]) -> Shape:
    axes = [extents.get(axis) if isinstance(axis, str) else axis for axis in input.axes or ()]
    if input.axes is None or None in axes:
        example = ",".join("N" if extent is None else str(extent) for extent in axes) or "N,N"
        raise ValueError(
            f"input '{label(input.name)}' is {input.type}; give it an array or a shape, "
            f"as in --shape {shlex.quote(f'{label(input.name)}={example}')}"
        )
    return tuple(extent for extent in axes if extent is not None)


def _name_inputs(inputs: Sequence[Input]) -> str:
    if not inputs:
        return "the model has no inputs"
    return f"the model takes {_list([each.name for each in inputs])}"


def _list(names: Sequence[str]) -> str:
    return _join([f"'{label(name)}'" for name in names])


def _join(items: Sequence[str]) -> str:
    rest = len(items) - _MAX_LISTED
    return ", ".join(items[:_MAX_LISTED]) + (f" and {rest} more" if rest > 0 else "")
