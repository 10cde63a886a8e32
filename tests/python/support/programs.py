"""Runs a test's program, which is a function `program(builder, *inputs)`.

It returns a variable or a list of them. Given `NumpyBuilder` and arrays, the same function
computes the expected results.
"""

import numpy as np

import cinn
from cinn.frontend import NetBuilder
from support.compare import EXACT, assert_matches
from support.reference import NumpyBuilder
from support.targets import chosen_target


def as_list(results):
    return list(results) if isinstance(results, list | tuple) else [results]


def record(program, *arrays):
    """Return the arguments of `cinn.compile` and `cinn.explain` for inputs like `arrays`."""
    builder = NetBuilder("test")
    inputs = [
        builder.create_input(array.dtype.name, array.shape, f"x{position}")
        for position, array in enumerate(arrays)
    ]
    outputs = as_list(program(builder, *inputs))
    return builder.build(), {"inputs": inputs, "outputs": outputs, "target": chosen_target()}


def compile_program(program, *arrays):
    built, signature = record(program, *arrays)
    return cinn.compile(built, **signature)


def explain(stage, program, *arrays):
    built, signature = record(program, *arrays)
    return cinn.explain(built, **signature, stage=stage)


def run(program, *arrays):
    """Return the list of the program's results, which must have the shapes that it declares."""
    built, signature = record(program, *arrays)
    feeds = [array.view(np.uint16) if array.dtype.name == "bfloat16" else array for array in arrays]
    results = []
    outputs = cinn.compile(built, **signature)(*feeds)
    for variable, result in zip(signature["outputs"], outputs, strict=True):
        if variable.type() == "bfloat16" and result.dtype == np.uint16:
            result = result.view("bfloat16")
        declared = (variable.type(), variable.shape())
        returned = (result.dtype.name, list(result.shape))
        assert returned == declared, f"declared {declared}, but returned {returned}"
        results.append(result)
    return results


def evaluate(program, *arrays):
    """Return the list of the program's results according to NumPy."""
    with np.errstate(all="ignore"):
        return as_list(program(NumpyBuilder(), *arrays))


def check(program, *arrays, tolerance=EXACT):
    """Assert that the compiled program and NumPy agree."""
    pairs = zip(run(program, *arrays), evaluate(program, *arrays), strict=True)
    for position, (actual, expected) in enumerate(pairs):
        assert_matches(actual, expected, tolerance, label=f"output {position}", inputs=arrays)
