"""A generated program as data, which can be run, pruned and printed."""

from dataclasses import dataclass, field

from compiler.random_programs.arguments import find_all, replace_all
from compiler.random_programs.bounds import check_within_bounds
from support import samples


@dataclass(frozen=True)
class Name:
    """Stands for a value among the arguments of a step."""

    text: str

    def __repr__(self):
        return self.text


@dataclass(frozen=True)
class Input:
    name: Name
    sampler: str  # A function of `support.samples`.
    arguments: tuple

    def array(self):
        return getattr(samples, self.sampler)(*self.arguments)


@dataclass(frozen=True)
class Step:
    name: Name
    op: str
    arguments: tuple
    options: dict

    def operands(self):
        return find_all(Name, self.arguments)

    def apply(self, builder, values):
        arguments = replace_all(Name, self.arguments, values.get)
        return getattr(builder, self.op)(*arguments, **self.options)

    def __str__(self):
        options = [f"{key}={value!r}" for key, value in self.options.items()]
        return f"{self.name} = b.{self.op}({', '.join([*map(repr, self.arguments), *options])})"


@dataclass
class Script:
    inputs: list = field(default_factory=list)
    steps: list = field(default_factory=list)
    outputs: list = field(default_factory=list)

    def program(self, builder, *inputs):
        values = {declared.name: value for declared, value in zip(self.inputs, inputs, strict=True)}
        for step in self.steps:
            values[step.name] = step.apply(builder, values)
        return [values[name] for name in self.outputs]

    def arrays(self):
        return [declared.array() for declared in self.inputs]

    def failure(self):
        """Compile and run the program. Return what went wrong, or None."""
        try:
            check_within_bounds(self.program, *self.arrays())
        except Exception as error:  # A compiler error is a finding as much as a wrong value is.
            return f"{type(error).__name__}: {error}"
        return None

    def fetching(self, outputs):
        """Return the part of the program that `outputs` need."""
        needed = set(outputs)
        for step in reversed(self.steps):
            if step.name in needed:
                needed.update(step.operands())
        inputs = [declared for declared in self.inputs if declared.name in needed]
        return Script(inputs, [step for step in self.steps if step.name in needed], list(outputs))

    def shrunk(self):
        """Return a part of this failing program that fails too."""
        for step in self.steps:
            if (part := self.fetching([step.name])).failure():
                return part
        smallest = self
        for dropped in self.outputs:
            kept = [name for name in smallest.outputs if name != dropped]
            if kept and (part := self.fetching(kept)).failure():
                smallest = part
        return smallest

    def __str__(self):
        parameters = ", ".join(["b", *(declared.name.text for declared in self.inputs)])
        return "\n".join(
            [
                "# Run with tests/python on PYTHONPATH.",
                "from compiler.random_programs.bounds import check_within_bounds",
                "from support import samples",
                "",
                f"def program({parameters}):",
                *(f"    {step}" for step in self.steps),
                f"    return {self.outputs}",
                "",
                "check_within_bounds(",
                "    program,",
                *(f"    samples.{each.sampler}{each.arguments}," for each in self.inputs),
                ")",
            ]
        )
