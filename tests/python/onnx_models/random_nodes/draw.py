"""The random choices that make a node."""

import random
from dataclasses import dataclass, field

import numpy as np

OPSETS = range(11, 25)
SPECIAL_FLOATS = [
    0.0,
    -0.0,
    np.inf,
    -np.inf,
    np.nan,
    0.5,
    -0.5,
    1.5,
    2.5,
    1,
    -1,
    30,
    -30,
    100,
    -100,
]


@dataclass
class Case:
    op_type: str
    opset: int
    inputs: list
    attributes: dict = field(default_factory=dict)
    num_outputs: int = 1


class Draw(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.numpy = np.random.default_rng(self.getrandbits(64))
        self.opset = self.choice(OPSETS)

    def since(self, opset):
        if self.opset < opset:
            self.opset = self.randint(opset, max(OPSETS[-1], opset))

    def case(self, op_type, *inputs, num_outputs=1, **attributes):
        inputs = list(inputs)
        while inputs and inputs[-1] is None:
            inputs.pop()
        given = {name: value for name, value in attributes.items() if value not in (None, [])}
        return Case(op_type, self.opset, inputs, given, num_outputs)

    def one(self, *choices):
        return self.choice(choices)

    def maybe(self, value, since=0):
        return value if self.opset >= since and self.random() < 0.6 else None

    def flag(self, since=0):
        return self.maybe(self.one(0, 1, 1), since)

    def shape(self, least=0, most=4, empty=True):
        extents = [1, 1, 2, 2, 3, 3, 4, 5, 7, 17] + [0] * (empty and self.random() < 0.4)
        return self.choices(extents, k=self.randint(least, most))

    def narrowed(self, shape):
        """A shape that broadcasts to this one."""
        return [self.one(extent, extent, 1) for extent in shape[self.randint(0, len(shape)) :]]

    def axis(self, rank):
        return self.randrange(-rank, rank)

    def axes(self, rank, least=0):
        chosen = self.sample(range(rank), self.randint(least, rank))
        return [axis - self.one(0, rank) for axis in chosen]

    def counts(self, count, least, most):
        return [self.randint(least, most) for _ in range(count)]

    def floats(self, shape, dtype="float32"):
        return np.asarray(self.numpy.standard_normal(shape), dtype)

    def integers(self, shape, least, most, dtype="int64"):
        return np.asarray(self.numpy.integers(least, most, shape, endpoint=True)).astype(dtype)

    def tensor(self, shape, dtype=None):
        dtype = np.dtype(dtype or self.one("float32", "float32", "float64", "int32", "int64"))
        if dtype.kind == "f":
            return self.floats(shape, dtype)
        return self.integers(shape, -5 * (dtype.kind == "i"), 1 if dtype.kind == "b" else 5, dtype)

    def special(self, shape, dtype="float32"):
        """Floats, half of them at the edges."""
        edges = self.numpy.choice(SPECIAL_FLOATS, shape)
        return np.where(self.numpy.random(shape) < 0.5, edges, self.floats(shape) * 3).astype(dtype)


def int64(numbers):
    return None if numbers is None else np.array(numbers, np.int64)
