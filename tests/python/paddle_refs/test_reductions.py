"""Reductions, `argmax`, `argmin` and the softmaxes."""

import pytest

from paddle_refs.comparison import check_against_paddle
from support.samples import uniform, whole_numbers

pytestmark = pytest.mark.peers

FLOATS = ("float32", "float64")
DTYPES = {
    **dict.fromkeys(["sum", "prod", "max", "min"], (*FLOATS, "int64")),
    **dict.fromkeys(["all", "any"], ("bool",)),
    "mean": FLOATS,
}


@pytest.mark.parametrize(("op", "dtype"), [(op, dtype) for op in DTYPES for dtype in DTYPES[op]])
def test_reductions(paddle, op, dtype):
    attributes = [(axes, keep) for axes in ([], [1], [0, -1]) for keep in (False, True)]
    check_against_paddle(
        paddle,
        lambda b, x: [getattr(b, f"reduce_{op}")(x, axes, keep) for axes, keep in attributes],
        lambda p, x: [getattr(p, op)(x, axis=axes, keepdim=keep) for axes, keep in attributes],
        uniform(dtype, [2, 3, 5], 1, 3),
    )


@pytest.mark.parametrize("dtype", [*FLOATS, "int32", "int64"])
@pytest.mark.parametrize("op", ["argmax", "argmin"])
def test_positions(paddle, op, dtype):
    attributes = [(0, False), (1, True), (-1, False)]
    check_against_paddle(
        paddle,
        lambda b, x: [getattr(b, op)(x, *given) for given in attributes],
        lambda p, x: [getattr(p, op)(x, *given, dtype="int32") for given in attributes],
        whole_numbers(dtype, [5, 7, 37]),
    )


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("op", ["softmax", "log_softmax"])
def test_softmaxes(paddle, op, dtype):
    check_against_paddle(
        paddle,
        lambda b, x: [getattr(b, op)(x, [axis]) for axis in (0, 1, -1)],
        lambda p, x: [getattr(p.nn.functional, op)(x, axis) for axis in (0, 1, -1)],
        uniform(dtype, [5, 7, 37]),
    )
