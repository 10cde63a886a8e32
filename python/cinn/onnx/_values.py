"""Tensors as the converters see them: recorded in a NetBuilder, or known already.

They follow NumPy where NetBuilder does not, as in having 0-D results. Work on small known tensors
is done at once in NumPy, which is how arithmetic on shapes folds away.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cinn import _compiler
from cinn._core import NetBuilder, Variable
from cinn.onnx import _dtypes
from cinn.onnx._dtypes import Array, DType

Shape: TypeAlias = tuple[int, ...]

# Larger tensors are left to the compiler, which shares what it folds among programs.
MAX_FOLDED_ELEMENTS = 256
# An input with more is data, and no program is specialised on its value.
MAX_FIXED_ELEMENTS = 256


class NeedsValues(Exception):
    """The program depends on the values of these inputs, of which only the shapes were given."""

    def __init__(self, names: frozenset[str]) -> None:
        super().__init__(names)
        self.names = names


class Recorder:
    def __init__(self) -> None:
        self.builder = NetBuilder("onnx")
        self.inputs: dict[str, Variable] = {}
        self.iterations = 0  # Of all the loops unrolled so far.
        # By the array's id. Holding the array keeps that id its own.
        self._constants: dict[int, tuple[Array, Variable]] = {}

    def input(self, name: str, dtype: DType, shape: Shape) -> Value:
        variable = self.builder.create_input(_dtypes.STORAGE_NAMES[dtype], shape, name)
        self.inputs[name] = variable
        return Value(self, dtype, shape, variable, sources=frozenset([name]))

    def constant(self, elements: ArrayLike, dtype: DType | None = None) -> Value:
        array = np.asarray(elements, dtype)
        return Value(self, array.dtype, array.shape, array=array)

    def fill(self, shape: Sequence[int], number: float, dtype: DType) -> Value:
        if any(extent < 0 for extent in shape):
            raise ValueError(f"the shape {list(shape)} has a negative extent")
        element = np.asarray(number, dtype)
        if math.prod(shape) <= MAX_FOLDED_ELEMENTS:
            return self.constant(np.full(shape, element))
        return Value(self, dtype, tuple(shape), self._fill(shape, element))

    def arange(self, count: int) -> Value:
        """The int64 numbers below `count`."""
        if count <= MAX_FOLDED_ELEMENTS:
            return self.constant(np.arange(count), _dtypes.INT64)
        return Value(self, _dtypes.INT64, (count,), self.builder.arange(0, count, 1, "int64"))

    def variable_for(self, array: Array) -> Variable:
        if array.size == 1:  # A number in the kernel's code, and not a load.
            return self._fill(array.shape, array)
        if id(array) not in self._constants:
            self._constants[id(array)] = array, self.builder.constant(_dtypes.as_stored(array))
        return self._constants[id(array)][1]

    def _fill(self, shape: Sequence[int], element: Array) -> Variable:
        number = _dtypes.as_stored(element).item()
        return self.builder.fill_constant(shape, number, "", _dtypes.STORAGE_NAMES[element.dtype])


@dataclass(slots=True, eq=False)
class Value:
    recorder: Recorder
    dtype: DType
    shape: Shape
    _variable: Variable | None = None
    array: Array | None = None
    sources: frozenset[str] = frozenset()  # The inputs whose elements it depends on.

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def type_name(self) -> str:
        return _dtypes.TYPE_NAMES[self.dtype]

    @property
    def variable(self) -> Variable:
        if self._variable is None:
            self._variable = self.recorder.variable_for(self.known())
        return self._variable

    def known(self) -> Array:
        """The elements, for where they decide what is recorded."""
        if self.array is not None:
            return self.array
        for name in sorted(self.sources):
            if (size := math.prod(self.recorder.inputs[name].shape())) > MAX_FIXED_ELEMENTS:
                raise NotImplementedError(
                    f"a shape or a branch depends on the {size} elements of input {name!r}, but "
                    f"a program is specialised only on inputs of up to {MAX_FIXED_ELEMENTS}"
                )
        if self.sources:
            raise NeedsValues(self.sources)
        (result,) = _compiler.compile(self.recorder.builder.build(), [], [self.variable])()
        # Later ops start from the elements, so a loop does not compile its whole past each time.
        self.array, self._variable = result.view(self.dtype), None
        return self.array

    def ints(self) -> list[int]:
        return [int(element) for element in self.known().ravel()]

    def item(self) -> Any:
        if self.size != 1:
            raise ValueError(f"expected a single number, got shape {list(self.shape)}")
        return self.known().item()

    def like(self, elements: Value | ArrayLike) -> Value:
        """Numbers as a constant of this dtype. A Value stays as it is."""
        if isinstance(elements, Value):
            return elements
        return self.recorder.constant(elements, self.dtype)

    def view(self, dtype: DType) -> Value:
        """The same bits as another dtype, of the same size."""
        if dtype == self.dtype:
            return self
        if is_foldable([self]):
            return self.recorder.constant(self.known().view(dtype))
        stored = _dtypes.STORAGE_NAMES[dtype]
        is_relabelled = stored == _dtypes.STORAGE_NAMES[self.dtype]
        result = self if is_relabelled else record("bitcast_convert", self, stored)
        return Value(self.recorder, dtype, self.shape, result.variable, sources=self.sources)

    def __neg__(self) -> Value:
        return elementwise("negative", self)

    def __abs__(self) -> Value:
        return elementwise("abs", self)

    def __add__(self, other: Operand) -> Value:
        return elementwise("add", self, other)

    def __sub__(self, other: Operand) -> Value:
        return elementwise("subtract", self, other)

    def __rsub__(self, other: float) -> Value:
        return self.like(other) - self

    def __mul__(self, other: Operand) -> Value:
        return elementwise("multiply", self, other)

    def __truediv__(self, other: Operand) -> Value:
        return elementwise("divide", self, other)

    def __floordiv__(self, other: Operand) -> Value:
        return elementwise("floor_divide", self, other)

    def __mod__(self, other: Operand) -> Value:
        return elementwise("mod", self, other)

    def __and__(self, other: Operand) -> Value:
        return elementwise("bitwise_and", self, other)

    def __or__(self, other: Operand) -> Value:
        return elementwise("bitwise_or", self, other)

    def __lshift__(self, other: Operand) -> Value:
        return elementwise("left_shift", self, other)

    def __rshift__(self, other: Operand) -> Value:
        return elementwise("right_shift", self, other)

    def __lt__(self, other: Operand) -> Value:
        return elementwise("less_than", self, other)

    def __le__(self, other: Operand) -> Value:
        return elementwise("less_equal", self, other)

    def __gt__(self, other: Operand) -> Value:
        return elementwise("greater_than", self, other)

    def __ge__(self, other: Operand) -> Value:
        return elementwise("greater_equal", self, other)

    def equals(self, other: Operand) -> Value:
        return elementwise("equal", self, other)


Operand: TypeAlias = Value | float


@dataclass(frozen=True)
class ValueList:
    """What ONNX calls a sequence. Its length is always known."""

    dtype: DType
    items: list[Value]

    @property
    def type_name(self) -> str:
        return f"seq({_dtypes.TYPE_NAMES[self.dtype]})"


def is_foldable(operands: Iterable[Value], result: Sequence[int] = ()) -> bool:
    """Whether NumPy is to compute a result of that shape."""
    is_small = all(x.array is not None and x.array.size <= MAX_FOLDED_ELEMENTS for x in operands)
    return is_small and math.prod(result) <= MAX_FOLDED_ELEMENTS


def record(op: str, *arguments: Any, **attributes: Any) -> Value:
    """Calls the NetBuilder's method `op`, with variables in place of Values."""
    return record_all(op, *arguments, **attributes)[0]


def record_all(op: str, *arguments: Any, **attributes: Any) -> list[Value]:
    operands: list[Value] = []
    lowered = [_lower(argument, operands) for argument in arguments]
    recorder = operands[0].recorder
    sources = operands[0].sources.union(*(x.sources for x in operands[1:]))
    results = getattr(recorder.builder, op)(*lowered, **attributes)

    def wrap(variable: Variable) -> Value:
        dtype, shape = _dtypes.BY_STORAGE_NAME[variable.type()], tuple(variable.shape())
        if 0 in shape:
            return recorder.fill(shape, 0, dtype)
        return Value(recorder, dtype, shape, variable, sources=sources)

    return [wrap(variable) for variable in (results if isinstance(results, list) else [results])]


def _lower(argument: Any, operands: list[Value]) -> Any:
    if isinstance(argument, Value):
        operands.append(argument)
        return argument.variable
    return [_lower(item, operands) for item in argument] if isinstance(argument, list) else argument


def _divide(x: Array, y: Array) -> Any:
    return x / y if x.dtype in _dtypes.FLOATS else (x - np.fmod(x, y)) // y


# The ops for which NumPy gives exactly what a kernel would.
_FOLDS: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "add": np.add,
    "bitwise_and": np.bitwise_and,
    "bitwise_or": np.bitwise_or,
    "ceil": np.ceil,
    "divide": _divide,
    "equal": np.equal,
    "floor": np.floor,
    "greater_equal": np.greater_equal,
    "greater_than": np.greater,
    "less_equal": np.less_equal,
    "less_than": np.less,
    "logical_and": np.logical_and,
    "logical_not": np.logical_not,
    "logical_or": np.logical_or,
    "max": np.maximum,
    "min": np.minimum,
    "mod": np.mod,
    "multiply": np.multiply,
    "negative": np.negative,
    "sqrt": np.sqrt,
    "subtract": np.subtract,
}


def elementwise(op: str, x: Value, *others: Operand) -> Value:
    """An op whose operands broadcast. Numbers take the dtype of `x`."""
    operands = [x, *map(x.like, others)]
    if op in _FOLDS and is_foldable(operands):
        arrays = [operand.known() for operand in operands]
        if np.broadcast(*arrays).size <= MAX_FOLDED_ELEMENTS:
            return x.recorder.constant(_FOLDS[op](*arrays))
    return record(op, *operands)
