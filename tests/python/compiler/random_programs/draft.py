"""A program under construction, evaluated as it grows so that only useful steps are kept."""

import math
from contextlib import contextmanager

from compiler.random_programs.arguments import find_all, replace_all
from compiler.random_programs.bounds import RANDOM, Bounds, Call, UnboundedError
from compiler.random_programs.script import Input, Name, Script, Step
from support.dtypes import FLOATS
from support.programs import as_list

MAX_RANK = 6


class RejectedError(Exception):
    """The move does not suit the values that it drew."""


def require(condition):
    if not condition:
        raise RejectedError


class Draft:
    def __init__(self, rng, max_elements):
        self.rng = rng
        self.max_elements = max_elements
        self.has_special_values = self.chance(0.25)
        # Sums of whole numbers are exact, so they can stay inside their kernels.
        self.share_of_whole_numbers = rng.choice([0.3, 0.7, 1])
        self.script = Script()
        self.values = {}

    def chance(self, probability):
        return self.rng.random() < probability

    def require_room(self, shape):
        require(math.prod(shape) <= self.max_elements and len(shape) <= MAX_RANK)

    def add_input(self, dtype, shape):
        sampler = "whole_numbers" if self.chance(self.share_of_whole_numbers) else "uniform"
        if self.has_special_values and self.chance(0.5):
            sampler = "spiked"
        low, high = self.rng.choice([(-4, 4), (-4, 4), (1, 5)] if dtype in FLOATS else [(-99, 99)])
        return self.declare(sampler, dtype, shape, low, high)

    def add_indices(self, shape, low, high):
        dtype = self.rng.choice(["int32", "int64", "int16" if high < 2**15 - 1 else "int64"])
        return self.declare("whole_numbers", dtype, shape, low, high)

    def declare(self, sampler, dtype, shape, low, high):
        self.require_room(shape)
        require(0 not in shape)
        name = Name(f"x{len(self.values)}", dtype, tuple(shape))
        declared = Input(name, sampler, low, high, self.rng.randrange(1000))
        self.script.inputs.append(declared)
        self.values[name] = Bounds.exactly(declared.array())
        return name

    def add(self, op, *arguments, **options):
        """Return the result's name, or a list of names if the op returns a list."""
        call = self._call(op, arguments, options)
        try:
            results = call.results()
        except UnboundedError:
            # Fetch the operands, as the oracle otherwise would at the cost of a second run.
            for name in find_all(Name, arguments):
                if not self.values[name].is_exact or self.values[name].either_zero:
                    self.script.outputs.append(name)
                    self.values[name] = Bounds.exactly(self.values[name].high)
            results = self._call(op, arguments, options).results()

        names = []
        for bounds in as_list(results):
            self.require_room(bounds.shape)
            names.append(Name(f"v{len(self.values)}", bounds.dtype, bounds.shape))
            # The oracle will run a math function alone, and then know its result.
            is_known = call.runs_alone() and not bounds.is_exact
            self.values[names[-1]] = Bounds.exactly(bounds.high) if is_known else bounds
        step = Step(names if isinstance(results, list) else names[0], op, arguments, options)
        self.script.steps.append(step)
        return step.results

    def _call(self, op, arguments, options):
        stream = sum(step.op in RANDOM for step in self.script.steps)
        return Call(op, replace_all(Name, arguments, self.values.get), options, stream)

    def names(self):
        """The values that a move may start from. Empty ones stay within the move that made them."""
        return [name for name in self.values if 0 not in name.shape]

    def pick(self):
        """Choose a value, usually a recent one, so that chains grow long and still branch."""
        names = self.names()
        return names[-1] if self.chance(0.6) else self.rng.choice(names)

    @contextmanager
    def attempt(self):
        """Undo everything that the block added if it is rejected."""
        script, values = self.script, dict(self.values)
        before = Script(list(script.inputs), list(script.steps), list(script.outputs))
        try:
            yield
        except RejectedError:
            self.script, self.values = before, values
