"""A random op is neither merged with another nor drawn twice."""

import numpy as np
import pytest

from support.compare import assert_matches
from support.programs import run

DRAWS = {
    "uniform": lambda b, shape, **seed: b.uniform_random(shape, **seed),
    "gaussian": lambda b, shape, **seed: b.gaussian_random(shape, **seed),
    "integer": lambda b, shape, **seed: b.randint(shape, 0, 2**40, **seed),
}


@pytest.mark.parametrize("seed", [0, 5])
@pytest.mark.parametrize("draw", DRAWS)
def test_equal_ops_are_not_merged(draw, seed):
    (difference,) = run(lambda b: b.subtract(*(DRAWS[draw](b, [64], seed=seed) for _ in range(2))))
    assert np.count_nonzero(difference) > 60


@pytest.mark.parametrize("length", [64, 1037])
@pytest.mark.parametrize("draw", DRAWS)
def test_consumers_see_one_draw(draw, length):
    def program(b):
        u = DRAWS[draw](b, [length])
        return [u, b.reverse(u, [0]), b.reduce_max(u)]

    u, mirrored, largest = run(program)
    assert_matches(mirrored, u[::-1])
    assert_matches(largest, u.max(keepdims=True))


@pytest.mark.parametrize("draw", DRAWS)
def test_consumers_agree_when_the_draw_is_not_fetched(draw):
    def program(b):
        u = DRAWS[draw](b, [33, 19])
        return [b.transpose(u, [1, 0]), b.reverse(u, [1])]

    transposed, mirrored = run(program)
    assert_matches(transposed.T, mirrored[:, ::-1])
