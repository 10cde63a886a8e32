"""Ops that move elements without changing them."""

import itertools

import pytest

from support.dtypes import ALL
from support.programs import check, evaluate, run
from support.samples import iota, random_bits

ONE_OF_EACH = {
    "reshape": lambda b, x: b.reshape(x, [37, -1]),
    "transpose": lambda b, x: b.transpose(x, [2, 1, 0]),
    "broadcast_to": lambda b, x: b.broadcast_to(x, [19, 3, 37, 2], [0, 1, 2]),
    "slice": lambda b, x: b.slice(x, [0, 2], [1, 1], [18, 37], strides=[1, 2]),
    "reverse": lambda b, x: b.reverse(x, [2]),
    "squeeze": lambda b, x: b.squeeze(x),
    "expand_dims": lambda b, x: b.expand_dims(x, [3]),
}


def check_bytes(program, x):
    (actual,), (expected,) = run(program, x), evaluate(program, x)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.tobytes() == expected.tobytes()


def check_view(op, shape, *arguments, **options):
    check(lambda b, x: getattr(b, op)(x, *arguments, **options), iota(*shape))


@pytest.mark.parametrize("dtype", ALL)
@pytest.mark.parametrize("op", ONE_OF_EACH)
def test_every_bit_is_copied(op, dtype):
    check_bytes(ONE_OF_EACH[op], random_bits(dtype, [19, 1, 37]))


@pytest.mark.parametrize(
    ("shape", "new_shape"),
    [
        ([], [1, 1]),
        ([1], []),
        ([6, 35], [210]),
        ([6, 35], [2, 3, 5, 7]),
        ([6, 35], [35, 6]),
        ([6, 35], [0, 5, -1]),
        ([2, 3, 4], [-1, 0, 0]),
        ([0, 4], [0, 2, 2]),
        ([3, 0], [-1, 3]),
        ([521, 257], [257, 521]),
    ],
    ids=str,
)
def test_reshape(shape, new_shape):
    check_view("reshape", shape, new_shape)


@pytest.mark.parametrize("order", list(itertools.permutations(range(4))), ids=str)
def test_transpose_in_every_order(order):
    check_view("transpose", [3, 17, 2, 9], order)


@pytest.mark.parametrize(
    ("shape", "order"),
    [
        ([], []),
        ([5], [0]),
        ([0, 3], [1, 0]),
        ([1, 19], [1, 0]),
        ([3, 5, 7], [-1, 0, -2]),
        ([2, 3, 2, 3, 2, 3, 2], [6, 4, 2, 0, 5, 3, 1]),
        ([8, 8], [1, 0]),
        ([16, 16], [1, 0]),
        ([33, 15], [1, 0]),
        ([512, 512], [1, 0]),
        ([100_003, 3], [1, 0]),
        ([2, 100_003], [1, 0]),
        ([4, 33, 29, 31], [0, 2, 3, 1]),
        ([4, 33, 29, 31], [0, 3, 1, 2]),
        ([4, 33, 29, 31], [0, 2, 1, 3]),
        ([65, 33, 67], [2, 1, 0]),
    ],
    ids=str,
)
def test_transpose(shape, order):
    check_view("transpose", shape, order)


@pytest.mark.parametrize("dtype", ["bool", "int8", "bfloat16", "float32", "float64"])
def test_tiled_transpose_of_each_width(dtype):
    check_bytes(lambda b, x: b.transpose(x, [1, 0]), random_bits(dtype, [521, 259]))


@pytest.mark.parametrize(
    ("shape", "out_shape", "axes"),
    [
        ([], [3, 19], []),
        ([1], [3, 19], [0]),
        ([5], [5, 5], [0]),
        ([5], [5, 5], [1]),
        ([5], [5, 5, 5], [-2]),
        ([3, 19], [3, 4, 19, 2], [0, 2]),
        ([3, 1], [2, 3, 19], [1, 2]),
        ([1, 3], [0, 3], [0, 1]),
        ([257], [521, 257], [1]),
        ([521], [521, 257], [0]),
    ],
    ids=str,
)
def test_broadcast_to_given_axes(shape, out_shape, axes):
    check_view("broadcast_to", shape, out_shape, axes)


@pytest.mark.parametrize(
    ("shape", "out_shape"),
    [
        ([], []),
        ([], [19]),
        ([1], [1, 19]),
        ([3, 1], [3, 3, 19]),
        ([5, 5], [5, 5, 5]),
        ([5], [3, 5]),
        pytest.param([5], [3, 5, 5, 2], id="vector_takes_the_first_axis_of_its_length"),
    ],
    ids=str,
)
def test_broadcast_to(shape, out_shape):
    check_view("broadcast_to", shape, out_shape)


@pytest.mark.parametrize("stride", [1, 2, 5, 40, -1, -3, -40])
def test_slice_bounds_follow_python(stride):
    bounds = list(
        itertools.product([-100, -37, -1, 0, 5, 37], [-(2**31), -38, -1, 0, 30, 2**31 - 1])
    )
    check(
        lambda b, x: [b.slice(x, [0], [start], [end], strides=[stride]) for start, end in bounds],
        iota(37),
    )


@pytest.mark.parametrize(
    ("shape", "axes", "starts", "ends", "options"),
    [
        ([5, 7, 19], [1], [2], [6], {}),
        ([5, 7, 19], [2, 0], [1, 2], [18, 4], {"infer_flags": [1, 1]}),
        ([5, 7, 19], [-1], [-1], [0], {"strides": [-2]}),
        ([5, 7, 19], [], [1, 2], [3, 5], {}),
        ([5, 7, 19], [0, 1, 2], [4, 0, 18], [0, 7, -20], {"strides": [-1, 3, -1]}),
        ([5, 7, 19], [1], [4], [2], {}),
        ([0, 7], [1], [1], [3], {}),
        ([5, 7, 19], [1], [3], [4], {"decrease_axis": [1]}),
        ([5, 1, 19], [2], [3], [9], {"decrease_axis": [1]}),
        ([5, 7], [0, 1], [2, 3], [3, 4], {"decrease_axis": [0, 1]}),
        ([523, 521], [0, 1], [1, 1], [-1, -1], {}),
        ([523, 521], [1], [0], [521], {"strides": [2]}),
    ],
    ids=str,
)
def test_slice(shape, axes, starts, ends, options):
    check_view("slice", shape, axes, starts, ends, **options)


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ([], []),
        ([1], [0]),
        ([0, 3], [0, 1]),
        ([67], [0]),
        *(([3, 5, 19], axes) for axes in ([], [0], [1], [-1], [0, 2], [2, 1, 0], [1, 2, -2])),
        ([521, 257], [0]),
        ([521, 257], [1]),
        ([300_007], [0]),
    ],
    ids=str,
)
def test_reverse(shape, axes):
    check_view("reverse", shape, axes)


def test_flip_is_reverse():
    check_view("flip", [3, 19], [1])


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ([], []),
        ([1, 1], []),
        ([1], [0]),
        ([3, 5], []),
        ([1, 0, 1], []),
        *(([1, 3, 1, 19, 1], axes) for axes in ([], [2], [-1, 0])),
        ([521, 1, 257], [1]),
    ],
    ids=str,
)
def test_squeeze(shape, axes):
    check_view("squeeze", shape, axes)


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ([], [0]),
        ([0], [1]),
        *(([3, 19], axes) for axes in ([0], [2], [-1], [1, 3], [3, 0], [-1, -4, 0])),
        ([521, 257], [1]),
    ],
    ids=str,
)
def test_expand_dims(shape, axes):
    check_view("expand_dims", shape, axes)
