"""A generated program as data, which can be run, pruned and printed."""

from dataclasses import dataclass, field, replace

from compiler.random_programs import inputs, oracle
from compiler.random_programs.arguments import find_all, replace_all
from support.programs import as_list
from support.targets import chosen_target


@dataclass(frozen=True)
class Name:
    """Stands for a value among the arguments of a step."""

    text: str
    dtype: str
    shape: tuple

    def __repr__(self):
        return self.text


@dataclass(frozen=True)
class Input:
    name: Name
    sampler: str  # A function of `inputs`.
    low: int
    high: int
    seed: int

    @property
    def arguments(self):
        return self.name.dtype, list(self.name.shape), self.low, self.high, self.seed

    def array(self):
        return getattr(inputs, self.sampler)(*self.arguments)


@dataclass(frozen=True)
class Step:
    results: Name | list
    op: str
    arguments: tuple
    options: dict

    @property
    def names(self):
        return as_list(self.results)

    def operands(self):
        return find_all(Name, self.arguments)

    def apply(self, builder, values):
        """Add the step's results to `values`, a dict from names."""
        arguments = replace_all(Name, self.arguments, values.get)
        results = getattr(builder, self.op)(*arguments, **self.options)
        values.update(zip(self.names, as_list(results), strict=True))

    def __str__(self):
        options = [f"{key}={value!r}" for key, value in self.options.items()]
        call = f"b.{self.op}({', '.join([*map(repr, self.arguments), *options])})"
        return f"{self.results} = {call}  # {self.names[0].dtype}{list(self.names[0].shape)}"


@dataclass
class Script:
    inputs: list = field(default_factory=list)
    steps: list = field(default_factory=list)
    outputs: list = field(default_factory=list)
    unfused: bool = False  # As in `oracle.check`.

    def program(self, builder, *inputs):
        values = {declared.name: value for declared, value in zip(self.inputs, inputs, strict=True)}
        for step in self.steps:
            step.apply(builder, values)
        return [values[name] for name in self.outputs]

    def arrays(self):
        return [declared.array() for declared in self.inputs]

    def constants(self):
        return [position for position, each in enumerate(self.inputs) if each.seed % 4 == 0]

    def failure(self):
        """Compile and run the program. Return what went wrong, or None."""
        try:
            oracle.check(
                self.program, *self.arrays(), unfused=self.unfused, constants=self.constants()
            )
        except Exception as error:  # A compiler error is a finding as much as a wrong value is.
            return f"{type(error).__name__}: {error}"
        return None

    def fetching(self, outputs):
        """Return the part of the program that `outputs` need."""
        needed, steps = set(outputs), []
        for step in reversed(self.steps):
            if needed.intersection(step.names):
                needed.update(step.operands())
                steps.insert(0, step)
        used = [declared for declared in self.inputs if declared.name in needed]
        return replace(self, inputs=used, steps=steps, outputs=list(dict.fromkeys(outputs)))

    def replacing(self, old, new):
        """Return the program in which `new` is read wherever `old` was."""

        def renamed(names):
            return replace_all(Name, names, lambda name: new if name == old else name)

        steps = [replace(step, arguments=renamed(step.arguments)) for step in self.steps]
        return replace(self, steps=steps).fetching(renamed(self.outputs))

    def __str__(self):
        parameters = ", ".join(["b", *(declared.name.text for declared in self.inputs)])
        return "\n".join(
            [
                "# Run with tests/python on PYTHONPATH.",
                "from math import inf, nan",
                "from compiler.random_programs import inputs, oracle",
                "from support.targets import choose_target",
                "",
                f"def program({parameters}):",
                *(f"    {step}" for step in self.steps),
                f"    return {self.outputs}",
                "",
                f"choose_target({chosen_target()!r})",
                "oracle.check(",
                "    program,",
                *(f"    inputs.{each.sampler}{each.arguments}," for each in self.inputs),
                f"    unfused={self.unfused},",
                f"    constants={self.constants()},",
                ")",
            ]
        )
