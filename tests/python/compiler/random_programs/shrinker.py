"""Cuts a failing script down."""

from dataclasses import replace

from compiler.random_programs.script import Input


def shrink(script, fails):
    """Return a script for which `fails` holds too, and which no simple change makes shorter."""
    while True:
        shorter = (each for each in _variants(script) if _length(each) < _length(script))
        smaller = next(filter(fails, shorter), None)
        if smaller is None:
            return script
        script = smaller


def _length(script):
    return len(script.steps) + len(script.outputs) + script.unfused


def _variants(script):
    """The boldest come first."""
    yield replace(script, unfused=False)
    names = [name for step in script.steps for name in step.names]
    for name in names:
        yield script.fetching([name])
    for name in reversed(names):
        for sampler, low, high in [("whole_numbers", 0, 4), ("uniform", -4, 4), ("spiked", -4, 4)]:
            fed = Input(replace(name, text=f"fed_{name}"), sampler, low, high, len(name.text))
            yield replace(script, inputs=[*script.inputs, fed]).replacing(name, fed.name)
    for dropped in script.outputs if len(script.outputs) > 1 else []:
        yield script.fetching([name for name in script.outputs if name != dropped])
    for step in script.steps:
        for name in step.names:
            for operand in step.operands():
                if (operand.dtype, operand.shape) == (name.dtype, name.shape):
                    yield script.replacing(name, operand)
