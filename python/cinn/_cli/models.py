"""An ONNX file or a saved program, behind one interface."""

import stat
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeAlias

import cinn.onnx
from cinn._cli.array_files import Array
from cinn._core import Program
from cinn._text import label

Shape: TypeAlias = tuple[int, ...]
Feeds: TypeAlias = Mapping[str, Array | Shape]

# The start of a saved program's signature. No protobuf message of ONNX's starts so.
_SAVED_PREFIX = b"\x89CINN"


class Input(NamedTuple):
    name: str
    dtype: str
    # A dynamic axis is a name or None. The whole is None if even the rank is unknown.
    axes: tuple[int | str | None, ...] | None

    @property
    def type(self) -> str:
        if self.axes is None:
            return f"{self.dtype} of any shape"
        extents = ("?" if axis is None else label(str(axis)) for axis in self.axes)
        return f"{self.dtype}[{', '.join(extents)}]"

    @property
    def is_static(self) -> bool:
        return self.axes is not None and all(isinstance(axis, int) for axis in self.axes)

    def allows(self, shape: Shape) -> bool:
        if self.axes is None:
            return True
        return len(shape) == len(self.axes) and all(
            axis == extent or not isinstance(axis, int)
            for axis, extent in zip(self.axes, shape, strict=True)
        )


class Model(NamedTuple):
    inputs: list[Input]
    to_program: Callable[[Feeds], Program]


def load(path: Path) -> Model:
    if not stat.S_ISREG(path.stat().st_mode):
        raise ValueError(f"{path} is not a regular file")
    with path.open("rb") as file:
        start = file.read(len(_SAVED_PREFIX))
    if start == _SAVED_PREFIX:
        program = Program.load(path)
        return Model(inputs_of(program), lambda _feeds: program)
    if start.startswith((b"\x93NUMP", b"PK\x03\x04")):
        raise ValueError(f"{path} holds arrays or is an archive; expected ONNX or a saved program")
    return _load_onnx(path)


def inputs_of(program: Program) -> list[Input]:
    return [Input(each.id(), each.type(), tuple(each.shape())) for each in program.get_inputs()]


def _load_onnx(path: Path) -> Model:
    model = cinn.onnx.load(path)
    ports = {port.name: port for port in model.get_inputs()}

    def to_program(feeds: Feeds) -> Program:
        # Files hold a dtype that NumPy lacks as its bits.
        return model.to_program(
            {
                name: feed if isinstance(feed, tuple) else feed.view(ports[name]._dtype)
                for name, feed in feeds.items()
            }
        )

    inputs = [
        Input(name, str(port._dtype), tuple(port.shape) if port._has_rank else None)
        for name, port in ports.items()
    ]
    return Model(inputs, to_program)
