"""Sorts, `top_k`, `cumsum` and the scatters."""

import numpy as np
import pytest

from paddle_refs.comparison import check_against_paddle
from support.samples import whole_numbers

pytestmark = pytest.mark.peers

DTYPES = ("float32", "float64", "int32", "int64")
WAYS = [(axis, flag) for axis in (0, 1, -1) for flag in (False, True)]


def with_ties(dtype):
    x = whole_numbers(dtype, [5, 70, 6], -20, 20)
    if x.dtype.kind == "f":
        x[2, 3, 4], x[2, 9, 4], x[2, 3, 1] = np.nan, np.inf, -np.inf
    return x


@pytest.mark.parametrize("dtype", DTYPES)
def test_sort(paddle, dtype):
    check_against_paddle(
        paddle,
        lambda b, x: [b.sort(x, axis, ascends) for axis, ascends in WAYS],
        lambda p, x: [p.sort(x, axis, descending=not ascends) for axis, ascends in WAYS],
        with_ties(dtype),
    )


@pytest.mark.parametrize("dtype", DTYPES)
def test_argsort(paddle, dtype):
    check_against_paddle(
        paddle,
        lambda b, x: [b.cast(b.argsort(x, *way)[0], "int64") for way in WAYS],
        lambda p, x: [p.argsort(x, axis, descending=not up, stable=True) for axis, up in WAYS],
        with_ties(dtype),
    )


@pytest.mark.parametrize("dtype", DTYPES)
def test_top_k(paddle, dtype):
    """The values are distinct, because Paddle leaves the order of ties open."""
    x = np.random.default_rng(0).permutation(5 * 70 * 6).astype(dtype).reshape(5, 70, 6)
    if x.dtype.kind == "f":
        x[2, 3, 4] = np.nan
    check_against_paddle(
        paddle,
        lambda b, x: [result for way in WAYS for result in b.top_k(x, 4, *way)],
        lambda p, x: [result for way in WAYS for result in p.topk(x, 4, *way)],
        x,
    )


@pytest.mark.parametrize("dtype", DTYPES)
def test_cumsum(paddle, dtype):
    check_against_paddle(
        paddle,
        lambda b, x: [b.cumsum(x, axis) for axis in (0, 1, -1)],
        lambda p, x: [p.cumsum(x, axis, dtype=dtype) for axis in (0, 1, -1)],
        with_ties(dtype),
    )


@pytest.mark.parametrize("dtype", DTYPES)
def test_scatters(paddle, dtype):
    check_against_paddle(
        paddle,
        lambda b, *operands: [b.scatter_assign(*operands), b.scatter_add(*operands)],
        lambda p, x, updates, index: [
            p.scatter(x, index, updates),
            p.scatter_nd_add(x, index.unsqueeze(1), updates),
        ],
        whole_numbers(dtype, [7, 5]),
        whole_numbers(dtype, [9, 5], seed=1),
        np.int64([3, 0, 3, -1, 5, 3, 0, -7, 1]),
    )
