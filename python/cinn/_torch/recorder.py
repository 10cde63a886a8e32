"""NetBuilder with PyTorch's conventions for numbers, broadcasting and 0-D tensors."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from cinn._torch.layout import Unsupported
from cinn.frontend import NetBuilder, Variable

Number = bool | int | float
Operand = Variable | Number
Reduction = Callable[[Variable, Sequence[int], bool], Variable]


def is_float(dtype: str) -> bool:
    return "float" in dtype


def computed_as(dtype: str) -> str:
    """The dtype in which an op's steps are done, so that its result is rounded only once."""
    return {"float16": "float32", "bfloat16": "float32", "bool": "int32"}.get(dtype, dtype)


def rank(x: Variable) -> int:
    return len(x.shape())


def size(x: Variable) -> int:
    return math.prod(x.shape())


class Recorder:
    """Its methods record nothing where they would change nothing."""

    def __init__(self) -> None:
        self.b = NetBuilder("torch")
        self.is_random = False
        self.channels_last_inputs: list[Variable] = []

    def full(self, shape: Sequence[int], value: Number, dtype: str) -> Variable:
        if not isinstance(value, Number):
            raise Unsupported(f"a {type(value).__name__} number")
        if is_float(dtype):
            value = float(value)
        elif dtype != "bool" and not np.iinfo(dtype).min <= value <= np.iinfo(dtype).max:
            # Some of PyTorch's ops wrap it, some compare it as it is, and some raise.
            raise Unsupported(f"a number beyond {dtype}")
        return self.b.fill_constant(shape, value, dtype=dtype)

    def cast(self, x: Operand, dtype: str) -> Variable:
        if not isinstance(x, Variable):
            return self.full([], x, dtype)
        return x if x.type() == dtype else self.b.cast(x, dtype)

    def widen(self, x: Variable) -> Variable:
        return self.cast(x, computed_as(x.type()))

    def reshape(self, x: Variable, shape: Sequence[int]) -> Variable:
        if x.shape() == list(shape):
            return x
        # To NetBuilder, an extent of 0 means that of x.
        return self.full(shape, 0, x.type()) if 0 in shape else self.b.reshape(x, shape)

    def flatten(self, x: Variable) -> Variable:
        return self.reshape(x, [size(x)])

    def at_least_1d(self, x: Variable) -> Variable:
        """PyTorch lets an op name axis 0 or -1 of a 0-D tensor."""
        return self.reshape(x, x.shape() or [1])

    def transpose(self, x: Variable, order: Sequence[int]) -> Variable:
        return x if list(order) == list(range(rank(x))) else self.b.transpose(x, order)

    def broadcast(self, x: Variable, shape: Sequence[int]) -> Variable:
        if x.shape() == list(shape):
            return x
        return self.b.broadcast_to(x, shape, range(len(shape) - rank(x), len(shape)))

    def narrow(self, x: Variable, axis: int, start: int, length: int) -> Variable:
        if length == x.shape()[axis]:
            return x
        return self.b.slice(x, [axis], [start], [start + length])

    def along(self, x: Variable, axis: int, new_rank: int) -> Variable:
        """The elements of x along one axis of a shape that is otherwise all ones."""
        return self.reshape(x, [size(x) if each == axis else 1 for each in range(new_rank)])

    def positions(self, shape: Sequence[int], axis: int, dtype: str = "int64") -> Variable:
        """Each element's coordinate along `axis`. It broadcasts to `shape`."""
        return self.along(self.b.arange(0, shape[axis], 1, dtype), axis, len(shape))

    def where(self, condition: Variable, x: Operand, y: Operand) -> Variable:
        """At least one of the two choices is a tensor, whose dtype the other takes."""
        dtype = next(each.type() for each in (x, y) if isinstance(each, Variable))
        operands = [condition, self.cast(x, dtype), self.cast(y, dtype)]
        shape = np.broadcast_shapes(*(each.shape() for each in operands))
        return self.b.select(*(self.broadcast(each, shape) for each in operands))

    def equals(self, x: Variable, number: Number) -> Variable:
        return self.b.equal(x, self.cast(number, x.type()))

    def reduce(self, reduction: Reduction, x: Variable, axes: Sequence[int]) -> Variable:
        """Leaves each of `axes` with extent 1. With no axes, it reduces nothing."""
        return reduction(x, axes, True) if axes else x

    def sum(self, x: Variable, axes: Sequence[int]) -> Variable:
        return self.reduce(self.b.reduce_sum, x, axes)

    def mean(self, x: Variable, axes: Sequence[int]) -> Variable:
        return self.reduce(self.b.reduce_mean, x, axes)
