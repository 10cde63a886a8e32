"""The passes that drop or merge instructions."""

import itertools

import pytest

from passes.rewriting import rewrite
from support import dtypes
from support.samples import hard_values, iota, special_values, whole_numbers

# These rewrites know no target.
pytestmark = pytest.mark.host_only

X = iota(2, 3, 3)

NO_OPS = {
    "identity": lambda b, x: b.identity(x),
    "cast": lambda b, x: b.cast(x, "float16"),
    "reshape": lambda b, x: b.reshape(x, [2, -1, 3]),
    "transpose": lambda b, x: b.transpose(x, [0, 1, -1]),
    "broadcast_to": lambda b, x: b.broadcast_to(x, [2, 3, 3]),
    "scale": lambda b, x: b.scale(x),
    "slice": lambda b, x: b.slice(x, [1], [0], [9]),
    "sum": lambda b, x: b.sum([x]),
}
LOOK_ALIKES = {
    "transpose": lambda b, x: b.transpose(x, [0, 2, 1]),
    "broadcast_to": lambda b, x: b.broadcast_to(x, [2, 3, 3], [0, 2, 1]),
    "scale": lambda b, x: b.scale(x, 1, 2),
    "reverse": lambda b, x: b.reverse(x, [1]),
}


@pytest.mark.parametrize("name", NO_OPS)
def test_no_op_is_removed(name):
    def program(b, x):
        return b.negative(NO_OPS[name](b, x))

    assert rewrite(program, X.astype("float16"), passes=["RemoveIdentity"]) == ["negative"]


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_op_that_keeps_only_the_type_stays(name):
    assert rewrite(LOOK_ALIKES[name], X, passes=["RemoveIdentity"]) == [name]


def test_producer_takes_over_a_fetched_identity():
    def program(b, x):
        y = b.negative(x)
        return b.identity(b.identity(y)), b.abs(y)

    assert rewrite(program, X, passes=["RemoveIdentity"]) == ["negative", "abs"]


def test_identity_stays_between_two_variables_that_must():
    def program(b, x):
        y = b.negative(x)
        return b.identity(x), b.identity(y), b.identity(y)

    assert rewrite(program, X, passes=["RemoveIdentity"]) == ["negative", "identity", "identity"]


def test_dead_code_goes_only_on_request():
    def program(b, x):
        b.exp(b.abs(x))
        return b.identity(b.negative(x))

    assert rewrite(program, X, passes=["RemoveIdentity"]) == ["abs", "exp", "negative"]
    assert rewrite(program, X, passes=["DeadCodeEliminate"]) == ["negative", "identity"]


@pytest.mark.parametrize(
    ("path", "casts"),
    [
        ("float16 float32 float64", 1),
        ("float16 float32 float16", 0),
        ("int8 int16 int32 int64", 1),
        ("bool float32 int32", 1),
        ("float32 float16 float32", 2),
        ("float16 bfloat16 float32", 2),
        ("int32 float32 int32", 2),
        ("int8 uint16 int32", 2),
        ("uint32 float64 int32", 2),
        ("float32 bool float32", 2),
    ],
)
def test_casts_merge_if_nothing_is_lost(path, casts):
    first, *rest = path.split()

    def program(b, x):
        for dtype in rest:
            x = b.cast(x, dtype)
        return b.reverse(x, [0])

    assert rewrite(program, hard_values(first), passes=["CastCollapsing"]).count("cast") == casts


@pytest.mark.parametrize("first", dtypes.ALL)
def test_every_pair_of_casts_keeps_its_values(first):
    def program(b, x):
        pairs = itertools.product(dtypes.ALL, repeat=2)
        return [b.cast(b.cast(x, middle), last) for middle, last in pairs]

    rewrite(program, special_values(first), passes=["CastCollapsing"])


def test_transposes_merge_or_cancel():
    def merging(b, x):
        return b.transpose(b.transpose(b.transpose(x, [1, 2, 0]), [0, 2, 1]), [-1, 0, 1])

    def cancelling(b, x):
        return b.negative(b.transpose(b.transpose(x, [1, 2, 0]), [2, 0, 1]))

    assert rewrite(merging, X, passes=["TransposeCollapsing"]) == ["transpose"]
    assert rewrite(cancelling, X, passes=["TransposeCollapsing"]) == ["negative"]


def test_fetched_transpose_stays_when_its_user_cancels_it():
    def program(b, x):
        t = b.transpose(x, [1, 0, 2])
        return t, b.negative(b.transpose(t, [1, 0, 2]))

    assert rewrite(program, X, passes=["TransposeCollapsing"]) == ["transpose", "negative"]


@pytest.mark.parametrize(
    ("x_shape", "y_shape", "axis", "broadcasts"),
    [
        ((3, 3), (3, 3), 0, 0),
        ((3, 3), (3,), -1, 1),
        ((3, 3), (3,), 0, 1),
        ((3,), (2, 3, 4), 1, 1),
        ((3, 1), (1, 4), -1, 2),
        ((), (2, 0), -1, 1),
    ],
)
def test_broadcasts_become_explicit(x_shape, y_shape, axis, broadcasts):
    arrays = whole_numbers("int32", x_shape), whole_numbers("int32", y_shape, seed=1)
    ops = rewrite(lambda b, x, y: b.subtract(x, y, axis), *arrays, passes=["AutoBroadcast"])
    assert ops == ["broadcast_to"] * broadcasts + ["subtract"]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int8", "uint64"])
@pytest.mark.parametrize("bias_after_scale", [True, False])
def test_simple_ops_fold_into_a_filled_constant(dtype, bias_after_scale):
    def program(b):
        x = b.cast(b.fill_constant([6], 100.3, dtype="float32"), dtype)
        x = b.broadcast_to(b.transpose(b.reshape(x, [2, 3]), [1, 0]), [4, 3, 2])
        return b.scale(x, 3.7, 1.9, bias_after_scale)

    assert rewrite(program, passes=["FillConstantRewriter"]) == ["fill_constant"]


def test_filled_constant_stays_for_its_other_users():
    def program(b):
        x = b.fill_constant([2], 2.5, dtype="float32")
        return b.cast(x, "int32"), b.negative(x)

    ops = rewrite(program, passes=["FillConstantRewriter"])
    assert ops == ["fill_constant", "fill_constant", "negative"]


def test_only_equal_constants_are_shared():
    fills = [([2], 0, "float32"), ([2], 0.0, "float32"), ([2], -0.0, "float32")]
    fills += [([3], 0, "float32"), ([2], 0, "int32")]

    def program(b):
        return [b.negative(b.fill_constant(shape, v, dtype=dtype)) for shape, v, dtype in fills]

    assert rewrite(program, passes=["FillConstantFolding"]).count("fill_constant") == 4


def test_equal_constants_can_both_be_fetched():
    def program(b):
        return [b.fill_constant([2], 7, dtype="int32") for _ in range(2)]

    assert rewrite(program, passes=["FillConstantFolding"]) == ["fill_constant", "identity"]
