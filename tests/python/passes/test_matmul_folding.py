"""TransposeFoldingInput and TransposeFoldingOutput. Whole numbers keep every result exact."""

import itertools

import numpy as np
import pytest

from passes.rewriting import rewrite
from support.compare import EQUAL
from support.samples import whole_numbers

INPUT, OUTPUT = ["TransposeFoldingInput"], ["TransposeFoldingOutput"]


def shape_of(x):
    return list(x.shape) if isinstance(x, np.ndarray) else x.shape()


def swap(b, x):
    *batch, rows, columns = range(len(shape_of(x)))
    return b.transpose(x, [*batch, columns, rows])


STEPS = {
    "swap": swap,
    "rotate": lambda b, x: b.transpose(x, [1, 0, *range(2, len(shape_of(x)))]),
    "scale": lambda b, x: b.scale(x, -2),
    "shift": lambda b, x: b.scale(x, 2, 1),
    "batch": lambda b, x: b.broadcast_to(x, [3, 3, 3]),
    "identity": lambda b, x: b.identity(x),
    "cast": lambda b, x: b.cast(x, "float64"),
    "reshape": lambda b, x: b.reshape(x, shape_of(x)),
}


def through(b, x, steps):
    for step in steps:
        x = STEPS[step](b, x)
    return x


def data(*shapes, dtype="float64"):
    return [whole_numbers(dtype, shape, seed=seed) for seed, shape in enumerate(shapes)]


def fold(program, *arrays, passes):
    return rewrite(program, *arrays, passes=passes, tolerance=EQUAL)


def reached(steps):
    """The steps, nearest to the matmul first, that come before a transpose after a broadcast."""
    return steps[: steps.index("swap")] if steps.index("swap") > steps.index("batch") else steps


@pytest.mark.parametrize("nearest", ["swap", "scale", "batch", "identity", "cast"])
@pytest.mark.parametrize("side", ["x", "y", "result"])
def test_every_order_of_the_five_kinds(side, nearest):
    kinds = [kind for kind in ("swap", "scale", "batch", "identity", "cast") if kind != nearest]
    orders = [(nearest, *rest) for rest in itertools.permutations(kinds)]

    def program(b, small, narrow, full):
        if side == "result":
            return [through(b, b.matmul(small, narrow), order) for order in orders]
        operands = [through(b, small, order[::-1]) for order in orders]
        return [b.matmul(o, full) if side == "x" else b.matmul(full, o) for o in operands]

    absorbable = {"swap", "scale"} if side == "result" else {"swap", "scale", "batch"}
    absorbed = sum(len(absorbable.intersection(reached(order))) for order in orders)
    arrays = data([3, 3], [3, 3], dtype="float32") + data([3, 3, 3])
    assert len(fold(program, *arrays, passes=INPUT + OUTPUT)) == 6 * len(orders) - absorbed


@pytest.mark.parametrize(
    ("steps", "left"),
    [
        ("rotate scale", ["transpose"]),
        ("shift swap", ["scale"]),
        ("reshape scale swap", ["reshape", "scale", "transpose"]),
        ("scale scale swap", ["scale", "transpose"]),
        ("swap swap scale", ["scale", "transpose"]),
        ("identity identity scale", ["identity", "identity", "scale"]),
        ("shift scale", ["scale", "scale"]),
    ],
)
def test_what_stays_and_what_ends_a_chain(steps, left):
    def before(b, x, y):
        return b.matmul(through(b, x, steps.split()[::-1]), y)

    def after(b, x, y):
        return through(b, b.matmul(x, y), steps.split())

    arrays = data([3, 3, 3], [3, 3, 3])
    assert sorted(fold(before, *arrays, passes=INPUT)) == sorted([*left, "matmul"])
    assert sorted(fold(after, *arrays, passes=OUTPUT)) == sorted([*left, "matmul"])
    assert len(fold(before, *arrays, passes=OUTPUT)) == len(steps.split()) + 1
    assert len(fold(after, *arrays, passes=INPUT)) == len(steps.split()) + 1


@pytest.mark.parametrize("flags", list(itertools.product([False, True], repeat=2)))
def test_flags_and_alpha_combine_with_what_is_absorbed(flags):
    def program(b, x, y):
        product = b.matmul(b.scale(swap(b, x), 3), swap(b, b.scale(y, 5)), *flags, alpha=0.5)
        return swap(b, b.scale(product, 7, 0, False))

    arrays = data([2, 4, 5] if flags[0] else [2, 5, 4], [5, 6] if flags[1] else [6, 5])
    assert fold(program, *arrays, passes=INPUT + OUTPUT) == ["matmul"]


def test_of_two_broadcasts_only_that_of_x_goes():
    def program(b, x, y):
        return b.matmul(b.broadcast_to(x, [4, 2, 3]), b.broadcast_to(y, [4, 3, 5]))

    assert fold(program, *data([1, 2, 3], [3, 5]), passes=INPUT) == ["broadcast_to", "matmul"]


@pytest.mark.parametrize(
    ("x", "out_shape", "axes", "y", "is_absorbed"),
    [
        ([2, 1, 3, 3], [2, 2, 3, 3], [0, 1, 2, 3], [2, 2, 3, 3], True),
        ([1, 3, 3], [2, 2, 3, 3], [0, 2, 3], [2, 2, 3, 3], True),
        ([2, 3, 3], [2, 2, 3, 3], [0, 2, 3], [2, 2, 3, 3], False),
        ([1, 3], [2, 3, 3], [1, 2], [2, 3, 3], False),
        ([3], [2, 1, 3], [2], [2, 3, 3], False),
        ([3, 3], [2, 3, 3], [2, 1], [2, 3, 3], False),
        ([3, 3], [2, 3, 3], [1, 2], [1, 3, 3], False),
        ([3, 3], [2, 3, 3], [1, 2], [3, 3], False),
        ([3, 3], [1, 3, 3], [1, 2], [3], False),
    ],
)
def test_broadcast_goes_only_if_the_matmul_would_do_the_same(x, out_shape, axes, y, is_absorbed):
    def program(b, x, y):
        return b.matmul(b.broadcast_to(x, out_shape, axes), y)

    assert ("broadcast_to" not in fold(program, *data(x, y), passes=INPUT)) == is_absorbed


@pytest.mark.parametrize(
    ("x", "is_absorbed"), [([3, 3], True), ([3, 1, 3, 3], True), ([3, 3, 3], False)]
)
def test_broadcast_beyond_a_transpose_of_the_batch(x, is_absorbed):
    def program(b, x, y):
        return b.matmul(b.transpose(b.broadcast_to(x, [3] * 4), [1, 0, 2, 3]), y)

    ops = fold(program, *data(x, [3] * 4), passes=INPUT)
    assert ops == ["broadcast_to", "transpose", "matmul"][is_absorbed:]


def test_broadcast_stays_if_a_transpose_turns_its_batch_into_rows():
    def program(b, x, y):
        return b.matmul(through(b, x, ["batch", "rotate"]), y)

    assert len(fold(program, *data([1, 3, 3], [3, 3, 3]), passes=INPUT)) == 3


@pytest.mark.parametrize("use", [lambda b, v: v, lambda b, v: b.abs(v)], ids=["fetched", "read"])
def test_op_whose_result_has_another_use_stays(use):
    def before(b, x, y):
        scaled = b.scale(x, 2)
        return b.matmul(swap(b, scaled), y), use(b, scaled)

    def after(b, x, y):
        product = b.matmul(x, y)
        return swap(b, product), use(b, product)

    def midway(b, x, y):
        scaled = b.scale(b.matmul(x, y), 2)
        return swap(b, scaled), use(b, scaled)

    arrays = data([3, 3], [3, 3])
    assert fold(before, *arrays, passes=INPUT)[:2] == ["scale", "matmul"]
    assert fold(after, *arrays, passes=OUTPUT)[:2] == ["matmul", "transpose"]
    assert fold(midway, *arrays, passes=OUTPUT)[:2] == ["matmul", "transpose"]


def test_transpose_that_is_both_operands_stays():
    def program(b, x):
        t = swap(b, x)
        return b.matmul(t, t)

    assert fold(program, *data([3, 3]), passes=INPUT) == ["transpose", "matmul"]


def test_transpose_of_a_product_with_a_vector_stays():
    def program(b, x, y):
        return through(b, b.matmul(x, y), ["swap", "scale"])

    assert fold(program, *data([3, 3, 3], [3]), passes=OUTPUT) == ["matmul", "transpose"]


def test_ops_between_two_matmuls_fold_either_way():
    def program(b, x, y):
        return b.matmul(through(b, b.matmul(x, y), ["scale", "swap"]), y)

    for passes in (INPUT, OUTPUT):
        assert fold(program, *data([3, 3], [3, 3]), passes=passes) == ["matmul", "matmul"]


def test_scale_of_integers_stays():
    def program(b, x, y):
        product = b.matmul(b.cast(b.scale(swap(b, x), 100.5), "float64"), y)
        return b.scale(b.cast(product, "int32"), 2.5)

    ops = fold(program, *data([3, 3], dtype="int8"), *data([3, 3]), passes=INPUT + OUTPUT)
    assert ops == ["scale", "cast", "matmul", "cast", "scale"]


@pytest.mark.parametrize(
    ("size", "factor", "stays"), [(2**20, 2**-20, True), (2**-30, 2**30, True), (1, 2, False)]
)
def test_scale_that_brings_values_into_float16_s_range_stays(size, factor, stays):
    def program(b, x, y):
        return b.matmul(b.cast(b.scale(x, factor), "float16"), y)

    x, y = data([3, 3], [3, 3], dtype="float32")
    assert ("scale" in fold(program, x * size, y.astype("float16"), passes=INPUT)) == stays


def test_scale_that_would_overflow_a_float16_product_stays():
    def program(b, x, y):
        return b.scale(b.cast(b.matmul(x, y), "float32"), 2**20)

    assert "scale" in fold(program, *data([3, 3], [3, 3], dtype="float16"), passes=OUTPUT)


def test_scales_whose_product_overflows_alpha_do_not_both_go():
    def program(b, x, y):
        return b.matmul(b.scale(x, 2.0**70), b.scale(y, 2.0**70))

    x, y = data([3, 3], [3, 3], dtype="float32")
    assert fold(program, x * 2**-70, y * 2**-70, passes=INPUT) == ["scale", "matmul"]
