"""Checks for ops that only move values, and so must keep even the payload of a NaN."""

from support.compare import assert_matches, assert_same_type
from support.dtypes import as_unsigned
from support.programs import evaluate, run


def assert_same_bits(results, expected):
    for position, (ours, theirs) in enumerate(zip(results, expected, strict=True)):
        label = f"output {position}"
        assert_same_type(ours, theirs, label)
        assert_matches(as_unsigned(ours), as_unsigned(theirs), label=label)


def check_bits(program, *arrays):
    assert_same_bits(run(program, *arrays), evaluate(program, *arrays))
