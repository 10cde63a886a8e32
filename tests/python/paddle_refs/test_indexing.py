"""Ops that join, split, gather and resample."""

import numpy as np
import pytest

from paddle_refs.comparison import check_against_paddle
from support.samples import uniform, whole_numbers

pytestmark = pytest.mark.peers

# Each takes two operands of shape [4, 6, 5].
ASSEMBLY = {
    "concat": (lambda b, x, y: b.concat([x, y, x], -2), lambda p, x, y: p.concat([x, y, x], -2)),
    "equal_parts": (lambda b, x, y: b.split(x, [3], 1), lambda p, x, y: p.split(x, 3, 1)),
    "sections": (
        lambda b, x, y: b.split(x, [1, -1, 2], -1),
        lambda p, x, y: p.split(x, [1, -1, 2], -1),
    ),
    "slice_assign": (
        lambda b, x, y: b.slice_assign(x, b.slice(y, [1], [0], [2]), [1], [1], [6], [3]),
        lambda p, x, y: p.slice_scatter(x, y[:, :2], [1], [1], [6], [3]),
    ),
    "repeat": (lambda b, x, y: b.repeat(x, 3, 1), lambda p, x, y: p.repeat_interleave(x, 3, 1)),
    "pad": (
        lambda b, x, y: b.pad(x, [1, 0, 0, 2, 3, 1], 7),
        lambda p, x, y: p.nn.functional.pad(x, [1, 0, 0, 2, 3, 1], value=7),
    ),
}


@pytest.mark.parametrize("dtype", ["float32", "int64"])
@pytest.mark.parametrize("name", ASSEMBLY)
def test_assembly(paddle, name, dtype):
    arrays = [uniform(dtype, [4, 6, 5], -99, 99, seed) for seed in (0, 1)]
    check_against_paddle(paddle, *ASSEMBLY[name], *arrays)


# Each takes a [6, 5] operand, and indices of the given shape.
GATHERS = {
    "gather": ([9], lambda b, x, i: b.gather(x, i, 1), lambda p, x, i: p.gather(x, i, 1)),
    "along_axis": (
        [1, 9],
        lambda b, x, i: b.gather(x, i, 1),
        lambda p, x, i: p.take_along_axis(x, i, 1),
    ),
    "gather_nd_rows": (
        [3, 4, 1],
        lambda b, x, i: b.gather_nd(x, i),
        lambda p, *xs: p.gather_nd(*xs),
    ),
    "gather_nd": ([7, 2], lambda b, x, i: b.gather_nd(x, i), lambda p, *xs: p.gather_nd(*xs)),
    "one_hot": (
        [3, 4],
        lambda b, x, i: b.one_hot(i, b.constant(1), b.constant(0), 7),
        lambda p, x, i: p.nn.functional.one_hot(i, 7),
    ),
}


@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize("name", GATHERS)
def test_gathers(paddle, name, dtype):
    shape, program, counterpart = GATHERS[name]
    index = whole_numbers(dtype, shape, 0, 4)
    check_against_paddle(paddle, program, counterpart, uniform("float32", [6, 5]), index)


def test_gather_nd_counts_from_the_end(paddle):
    _, program, counterpart = GATHERS["gather_nd"]
    index = np.array([[-1, 0], [-6, -5]])
    check_against_paddle(paddle, program, counterpart, uniform("float32", [6, 5]), index)


@pytest.mark.parametrize(("ours", "theirs"), [(-1, None), (0, 0), (5, 5), (-2, -2)])
def test_lookup_table(paddle, ours, theirs):
    check_against_paddle(
        paddle,
        lambda b, table, ids: b.lookup_table(table, ids, ours),
        lambda p, table, ids: p.nn.functional.embedding(ids[..., 0], table, theirs),
        uniform("float32", [6, 5]),
        whole_numbers("int64", [4, 9, 1], 0, 5),
    )


# Paddle's bicubic kernel has a = -0.75, so it is no reference for ours.
@pytest.mark.parametrize("mode", ["nearest", "bilinear"])
@pytest.mark.parametrize("size", [[14, 22], [10, 4]], ids=str)
def test_resize(paddle, size, mode):
    check_against_paddle(
        paddle,
        lambda b, x: b.resize(x, size, mode),
        lambda p, x: p.nn.functional.interpolate(x, size, mode=mode),
        uniform("float32", [2, 3, 7, 11], 0.5, 1),
    )
