"""A program under construction, evaluated as it grows so that only useful steps are kept."""

from contextlib import contextmanager

import numpy as np

from compiler.random_programs.bounds import Bounds, BoundsBuilder, UnboundedError
from compiler.random_programs.script import Input, Name, Script, Step
from support.dtypes import FLOATS
from support.reference.casts import widen

MAX_ELEMENTS = 1_200_000


class RejectedError(Exception):
    """The move does not suit the values that it drew."""


def require(condition):
    if not condition:
        raise RejectedError


class Draft:
    def __init__(self, rng):
        self.rng = rng
        self.script = Script()
        self.values = {}

    def shape(self, name):
        return list(self.values[name].shape)

    def dtype(self, name):
        return self.values[name].dtype

    def chance(self, probability):
        return self.rng.random() < probability

    def add_input(self, dtype, shape):
        require(np.prod(shape) <= MAX_ELEMENTS)
        sampler = self.rng.choice(["uniform", "whole_numbers"])
        low, high = self.rng.choice([(-4, 4), (-4, 4), (1, 5)] if dtype in FLOATS else [(-99, 99)])
        return self._declare(sampler, dtype, shape, low, high)

    def add_indices(self, shape, low, high):
        dtype = self.rng.choice(["int32", "int64"])
        return self._declare("whole_numbers", dtype, shape, low, high)

    def _declare(self, sampler, dtype, shape, low, high):
        arguments = (dtype, list(shape), low, high, self.rng.randrange(1000))
        declared = Input(Name(f"x{len(self.script.inputs)}"), sampler, arguments)
        self.script.inputs.append(declared)
        self.values[declared.name] = Bounds.exactly(declared.array())
        return declared.name

    def add(self, op, *arguments, **options):
        step = Step(Name(f"v{len(self.script.steps)}"), op, arguments, options)
        with np.errstate(all="ignore"):
            result = step.apply(BoundsBuilder(), self.values)
            require(0 < result.low.size <= MAX_ELEMENTS)
            # NaN and inf spread, and would hide wrong values downstream.
            require(all(np.isfinite(widen(end)).all() for end in (result.low, result.high)))
        self.script.steps.append(step)
        self.values[step.name] = result
        return step.name

    def pick(self):
        """Choose a value, usually a recent one, so that chains grow long and still branch."""
        names = list(self.values)
        return names[-1] if self.chance(0.6) else self.rng.choice(names)

    @contextmanager
    def attempt(self):
        """Undo everything that the block added if it is rejected."""
        inputs, steps, values = list(self.script.inputs), list(self.script.steps), dict(self.values)
        try:
            yield
        except (RejectedError, UnboundedError):
            self.script.inputs, self.script.steps, self.values = inputs, steps, values
