"""concat, split, slice_assign, repeat and pad."""

import numpy as np
import pytest

from support.dtypes import ALL
from support.programs import check, evaluate, record, run
from support.samples import iota, random_bits

host_only = pytest.mark.host_only


def distinct(shapes, dtype="float32"):
    """Arrays that share no value, so that an element from the wrong one shows."""
    starts = np.cumsum([1, *(np.prod(shape, dtype=int) for shape in shapes)])
    return [
        (iota(*s, dtype="int64") + at).astype(dtype) for s, at in zip(shapes, starts, strict=False)
    ]


@pytest.mark.parametrize("dtype", ALL)
def test_every_bit_is_copied(dtype):
    def program(b, x, y):
        return [
            b.concat([x, y, x], 1),
            *b.split(x, [50, -1], 1),
            b.slice_assign(x, y, [1], [70], [3], [-2]),
            b.repeat(y, 3, 1),
            b.pad(x, [1, 0, 2, 3], 1),
        ]

    arrays = random_bits(dtype, [5, 141]), random_bits(dtype, [5, 34], seed=1)
    for actual, expected in zip(run(program, *arrays), evaluate(program, *arrays), strict=True):
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        assert actual.tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    ("shape", "axis", "lengths"),
    [
        ([0], 0, [5]),
        ([0], 0, [1, 1, 1]),
        ([0], -1, [5000, 1, 7001]),
        ([0], 0, [4096, 2048]),
        ([0, 3], 0, [1001, 700]),
        ([301, 0], 1, [3, 1]),
        ([301, 0], 1, [1, 2, 2]),
        ([7, 0], 1, [64, 32, 96]),
        ([7, 0], 1, [100, 0, 28, 0]),
        ([3, 0], 1, [2100, 4099]),
        ([2, 0, 7, 7], 1, [5, 1, 9]),
        ([2, 3, 1, 0, 1, 7], -3, [2, 5]),
        ([4, 0], 1, [0, 0]),
        ([0, 0], 1, [2, 3]),
        ([3, 0], 1, [5, 17, 1, 33, 2, 16, 40, 9]),
        ([3, 0], 1, [5, 17, 1, 33, 2, 16, 40, 9, 4]),
        ([2, 0, 5], 1, [1, 2, 3] * 9),
        ([0, 7], 0, [3] * 70),
        pytest.param([521, 0], 1, [257, 300], marks=host_only),
    ],
    ids=str,
)
def test_concat(shape, axis, lengths):
    shapes = [[n if i == axis % len(shape) else e for i, e in enumerate(shape)] for n in lengths]
    check(lambda b, *xs: b.concat(list(xs), axis), *distinct(shapes))


@pytest.mark.parametrize(
    ("shape", "sections", "axis"),
    [
        ([6], [1], 0),
        ([6], [6], 0),
        ([6, 35], [5], -1),
        ([6, 35], [1, -1, 17], 1),
        ([6, 35], [4, 0, 2], 0),
        ([6, 35], [6, -1], 0),
        ([0, 3], [2], 0),
        ([2, 3, 1, 4, 1, 7], [2], 3),
    ],
    ids=str,
)
def test_split(shape, sections, axis):
    check(lambda b, x: b.split(x, sections, axis), iota(*shape))


@pytest.mark.parametrize(
    ("shape", "axes", "starts", "ends", "strides"),
    [
        ([100], [0], [17], [60], []),
        ([100], [0], [0], [100], []),
        ([100], [0], [-1], [-101], [-1]),
        ([100], [0], [5], [5], []),
        ([100], [0], [99], [2**62], [2**62]),
        ([100], [0], [98], [-(2**62)], [-(2**63)]),
        ([5003], [0], [1], [5000], [3]),
        ([5003], [0], [-2], [7], [-7]),
        ([9, 70], [], [2, 3], [7, 68], []),
        ([9, 70], [-1], [1], [70], [2]),
        ([9, 70], [1, 0], [60, 8], [4, 0], [-3, -2]),
        ([9, 70], [0], [4], [5], []),
        ([2, 3, 4, 5, 3, 7], [0, 2, 3, 5], [1, 1, 0, 2], [2, 3, 5, 6], [1, 1, 2, 1]),
        ([3, 0], [0], [1], [2], []),
        ([], [], [], [], []),
    ],
    ids=str,
)
def test_slice_assign(shape, axes, starts, ends, strides):
    x = iota(*shape)
    (part,) = evaluate(lambda b, x: b.slice(x, axes, starts, ends, strides=strides), x)
    assign = np.asarray(-1 - iota(*(part.shape if shape else [])))
    check(lambda b, x, y: b.slice_assign(x, y, axes, starts, ends, strides), x, assign)


@pytest.mark.parametrize("shape", [[37], [3, 0], [5, 1, 19], [2, 3, 1, 5, 1, 7]], ids=str)
def test_repeat(shape):
    def program(b, x):
        return [b.repeat(x, repeats, axis) for repeats in (0, 1, 2, 19) for axis in (0, -1)]

    check(program, iota(*shape))


@pytest.mark.parametrize(
    ("shape", "paddings"),
    [
        ([], []),
        ([1], [40, 40]),
        ([5000], [2500, 1]),
        ([4, 0], [1, 0, 2, 1]),
        ([4, 33], [0, 0, 0, 0]),
        ([301, 3], [0, 0, 0, 1]),
        ([2, 3, 7, 7], [0, 0, 0, 0, 1, 1, 1, 1]),
        ([1, 2, 56, 56], [0, 0, 0, 0, 1, 1, 1, 1]),
        ([2, 9, 8, 20], [0, 0, 3, 2, 0, 3, 0, 0]),
        ([2, 3, 1, 2, 1, 7], [1, 2, 1, 1, 2, 0, 0, 1, 1, 1, 20, 9]),
    ],
    ids=str,
)
def test_pad(shape, paddings):
    check(lambda b, x: b.pad(x, paddings, -2.5), iota(*shape))


@pytest.mark.parametrize(
    ("dtype", "value"),
    [("float32", -0.0), ("float16", -np.inf), ("int64", 2**62 + 1), ("int8", -2.7), ("bool", 2)],
)
def test_pad_converts_its_value_as_cast_does(dtype, value):
    check(lambda b, x: b.pad(x, [1, 2], value), iota(5, dtype=dtype))


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (lambda b, x, y: b.concat([]), "concat: argument 'xs' must hold at least one"),
        (lambda b, x, y: b.concat([x, y], 0), r"concat: argument 'xs\[1\]' may differ"),
        (lambda b, x, y: b.concat([x, b.reshape(x, [24])]), r"'xs\[1\]' may differ"),
        (lambda b, x, y: b.concat([x, b.cast(x, "int32")]), r"'xs\[1\]' must have the dtype"),
        (lambda b, x, y: b.concat([x, x], 2), "concat: argument 'axis' is 2"),
        (lambda b, x, y: b.concat([b.broadcast_to(x, [2**43, 4, 6])] * 2), "2\\^48"),
        (lambda b, x, y: b.split(x, [], 0), "split: argument 'num_or_sections' .* is empty"),
        (lambda b, x, y: b.split(x, [0], 0), "must ask for 1 to"),
        (lambda b, x, y: b.split(x, [3], 0), "does not divide"),
        (lambda b, x, y: b.split(x, [-1, -1], 0), "more than one -1"),
        (lambda b, x, y: b.split(x, [-2, 6], 0), "negative size"),
        (lambda b, x, y: b.split(x, [1, 2], 0), "less than the axis"),
        (lambda b, x, y: b.split(x, [2**63 - 1, 2**63 - 1, 6], 0), "more than the axis"),
        (lambda b, x, y: b.split(x, [2], -3), "split: argument 'axis' is -3"),
        (lambda b, x, y: b.slice_assign(x, y, [1], [0], [3]), "'assign' must have the shape"),
        (lambda b, x, y: b.slice_assign(x, y, [1], [0], [2], [0]), "'strides' holds a 0"),
        (lambda b, x, y: b.slice_assign(x, b.cast(y, "int32"), [1], [0], [2]), "the dtype of"),
        (lambda b, x, y: b.repeat(x, -1, 0), "repeat: argument 'repeats' must not be negative"),
        (lambda b, x, y: b.repeat(x, 2**62, 0), "repeat: argument 'repeats' .* 2\\^48"),
        (lambda b, x, y: b.pad(x, [1, 1]), "pad: argument 'paddings' needs two widths"),
        (lambda b, x, y: b.pad(x, [0, -1, 0, 0]), "pad: argument 'paddings' must hold widths"),
        (lambda b, x, y: b.pad(x, [2**63 - 1] * 4), "pad: argument 'paddings' must hold widths"),
    ],
)
def test_bad_arguments_are_refused_when_recorded(program, message):
    with pytest.raises(ValueError, match=message):
        record(program, iota(4, 6), iota(4, 2))
