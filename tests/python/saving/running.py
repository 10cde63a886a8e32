"""Runs a program that says itself what its inputs and outputs are."""

import cinn
from support.targets import chosen_target


def compiled(program):
    return cinn.compile(program, program.get_inputs(), program.get_outputs(), chosen_target())


def named_results(program, *arrays, **named):
    results = compiled(program)(*arrays, **named)
    return dict(zip(program.get_output_names(), results, strict=True))
