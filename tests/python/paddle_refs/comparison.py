"""Runs a program in cinn and its counterpart in Paddle, on the same arrays."""

import numpy as np

from support.compare import assert_matches, rounding_tolerance
from support.programs import as_list, run


def check_against_paddle(paddle, program, counterpart, *arrays):
    """`counterpart` takes the `paddle` module where `program` takes a builder."""
    theirs = as_list(counterpart(paddle, *map(paddle.to_tensor, arrays)))
    for position, (actual, tensor) in enumerate(zip(run(program, *arrays), theirs, strict=True)):
        expected = np.atleast_1d(tensor.numpy())  # Ops that remove every dimension give [1].
        tolerance = rounding_tolerance(expected.dtype.name, cancels=True)
        assert_matches(actual, expected, tolerance, label=f"output {position}", inputs=arrays)
