"""The Python values that `constant` and `fill_constant` take."""

import ml_dtypes
import numpy as np
import pytest

import cinn


def assert_holds(builder, variable, expected):
    (actual,) = cinn.compile(builder.build(), [], [variable])()
    np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize(
    ("value", "dtype", "expected"),
    [
        (True, "", np.array([True])),
        (2**62 + 1, "", np.array([2**62 + 1], np.int64)),
        (0.1, "", np.array([0.1], np.float64)),
        (np.int8(3), "", np.array([3], np.int64)),
        ([[1, 2], (3, 4)], "", np.array([[1, 2], [3, 4]], np.int64)),
        ([True, 2], "", np.array([1, 2], np.int64)),
        ([1, 2.5], "", np.array([1, 2.5], np.float64)),
        ([[], []], "", np.zeros((2, 0), np.float64)),
        ([1.9, -1.9], "int32", np.array([1, -1], np.int32)),
        ([2**64 - 1], "uint64", np.array([2**64 - 1], np.uint64)),
        ([10**30], cinn.Float(64), np.array([1e30])),
        (np.arange(6, dtype=np.int16).reshape(2, 3).T, "", np.int16([[0, 3], [1, 4], [2, 5]])),
        (np.array(1.5, np.float32), "", np.array(1.5, np.float32)),
        (np.array([1.5, -2.5]), "int8", np.array([1, -2], np.int8)),
        (np.array([1], ml_dtypes.bfloat16), "", np.array([0x3F80], np.uint16)),
        (np.array([0x3F80], np.uint16), "bfloat16", np.array([0x3F80], np.uint16)),
    ],
)
def test_constant_has_the_value(builder, value, dtype, expected):
    assert_holds(builder, builder.constant(value, dtype=dtype), expected)


def test_constant_copies_an_array(builder):
    array = np.ones(3, np.float32)
    variable = builder.constant(array, "weights")
    array[:] = 0
    assert variable.id() == "weights"
    assert_holds(builder, variable, np.ones(3, np.float32))


@pytest.mark.parametrize("value", [[[1, 2], [3]], [1, [2]], [[1], 2], [[], [1]]], ids=repr)
def test_ragged_constant_is_refused(builder, value):
    with pytest.raises(ValueError, match=r"constant.*rectangular"):
        builder.constant(value)


def test_list_that_holds_itself_is_refused(builder):
    value = []
    value.append(value)
    with pytest.raises(ValueError, match=r"constant.*dimensions"):
        builder.constant(value)


@pytest.mark.parametrize("value", ["1", None, [1, None], {1}, 1j], ids=repr)
def test_constant_of_other_values_is_refused(builder, value):
    with pytest.raises(TypeError, match=r"constant.*numbers"):
        builder.constant(value)


@pytest.mark.parametrize(
    ("arguments", "keywords", "expected"),
    [
        ((True,), {}, np.bool_(True)),
        ((3,), {}, np.int64(3)),
        ((0.1,), {}, np.float64(0.1)),
        ((3, "c", True), {}, np.int64(3)),
        ((3, "c", "float16"), {}, np.float16(3)),
        ((3, "c", "float16", True), {}, np.float16(3)),
        ((3,), {"dtype": cinn.Int(8), "force_cpu": True}, np.int8(3)),
        ((-2.9,), {"dtype": "int32"}, np.int32(-2)),
        ((2**70 + 300,), {"dtype": "uint8"}, np.uint8(44)),
        (("9007199254740993",), {"dtype": "int64"}, np.int64(2**53 + 1)),
        (("1.5e2",), {"dtype": "int32"}, np.int32(150)),
        (("-inf",), {"dtype": "float32"}, np.float32(-np.inf)),
        (("True",), {"dtype": "bool"}, np.bool_(True)),
        (("false",), {"dtype": "bool"}, np.bool_(False)),
        (("0",), {"dtype": "bool"}, np.bool_(False)),
    ],
)
def test_fill_constant_has_the_value(builder, arguments, keywords, expected):
    assert_holds(builder, builder.fill_constant([2], *arguments, **keywords), np.full(2, expected))


def test_parsed_negative_zero_keeps_its_sign(builder):
    zero = builder.fill_constant([1], "-0", dtype="float32")
    assert_holds(builder, 1 / zero, np.array([-np.inf], np.float32))


def test_fill_constant_refuses_what_is_no_number(builder):
    with pytest.raises(ValueError, match=r"fill_constant.*'one'"):
        builder.fill_constant([1], "one", dtype="float32")
    with pytest.raises(TypeError, match=r"fill_constant.*dtype"):
        builder.fill_constant([1], "1")
    with pytest.raises(ValueError, match="float33"):
        builder.fill_constant([1], 1, "c", "float33")


def test_fill_constant_does_not_take_a_numpy_dtype_for_force_cpu(builder):
    with pytest.raises(TypeError, match="fill_constant"):
        builder.fill_constant([1], 1.5, "c", np.dtype("float32"))
