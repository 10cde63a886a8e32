"""The solvers against `paddle.linalg`."""

import itertools

import pytest

from support.compare import assert_matches, rounding_tolerance
from support.matrices import one_triangle, positive_definite
from support.programs import run
from support.samples import uniform

pytestmark = pytest.mark.peers


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("upper", [False, True])
@pytest.mark.parametrize("shape", [[3, 3], [2, 3, 40, 40], [600, 600]])
def test_cholesky(paddle, shape, upper, dtype):
    x = one_triangle(positive_definite(dtype, shape), upper)
    expected = paddle.linalg.cholesky(paddle.to_tensor(x), upper).numpy()
    (factor,) = run(lambda b, x: b.cholesky(x, upper), x)
    assert_matches(factor, expected, rounding_tolerance(dtype, cancels=True))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("flags", list(itertools.product([False, True], repeat=3)))
def test_triangular_solve(paddle, flags, dtype):
    upper, _, unit_diagonal = flags
    a = one_triangle(positive_definite(dtype, [2, 1, 50, 50]) / 2, upper, unit_diagonal)
    sides = uniform(dtype, [3, 50, 7], -1, 1)
    expected = paddle.linalg.triangular_solve(paddle.to_tensor(a), paddle.to_tensor(sides), *flags)
    (solution,) = run(lambda b, a, sides: b.triangular_solve(a, sides, True, *flags), a, sides)
    assert_matches(solution, expected.numpy(), rounding_tolerance(dtype, cancels=True))
