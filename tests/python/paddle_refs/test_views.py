"""The ops that move elements without changing them."""

import pytest

from paddle_refs.comparison import check_against_paddle
from support.samples import iota

pytestmark = pytest.mark.peers


def alike(op, *attributes):
    """Return a program for an op that Paddle spells as we do."""
    return (lambda library, x: getattr(library, op)(x, *attributes),) * 2


def slices(axes, starts, ends, strides):
    return (
        lambda b, x: b.slice(x, axes, starts, ends, strides=strides),
        lambda p, x: p.strided_slice(x, axes, starts, ends, strides),
    )


PROGRAMS = {
    "reshape": alike("reshape", [0, -1, 7]),
    "transpose": alike("transpose", [2, 0, 3, 1]),
    "squeeze": alike("squeeze", [-3]),
    "squeeze_all": alike("squeeze"),
    "broadcast_to": alike("broadcast_to", [2, 3, 4, 5, 7]),
    "flip": alike("flip", [0, -1]),
    "reverse": (lambda b, x: b.reverse(x, [2]), lambda p, x: p.flip(x, [2])),
    "slice": slices([0, 3], [1, -5], [100, -1], [1, 2]),
    "slice_backwards": slices([2, 3], [4, -1], [0, -6], [-1, -3]),
}


@pytest.mark.parametrize("dtype", ["float32", "int64"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_views(paddle, name, dtype):
    check_against_paddle(paddle, *PROGRAMS[name], iota(3, 1, 5, 7, dtype=dtype))
