"""The kinds of array that a call takes, and the memory of those it returns."""

import gc
import sys
import tracemalloc

import ml_dtypes
import numpy as np
import pytest

import cinn
from cinn.frontend import NetBuilder

LARGE = 1 << 20  # Elements; far above the size from which outputs are pooled.


def compile_unary(op, dtype, shape):
    builder = NetBuilder()
    x = builder.create_input(dtype, shape, "x")
    out = getattr(builder, op)(x)
    return cinn.compile(builder.build(), [x], [out])


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def unaligned(array):
    result = np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)
    assert not result.flags.aligned
    return result


class Subclass(np.ndarray):
    pass


CONTIGUOUS = {
    "plain": lambda array: array,
    "read-only": read_only,
    "unaligned": unaligned,
    "subclass": lambda array: array.view(Subclass),
    "buffer": memoryview,
}
COPIED = {
    "Fortran": np.asfortranarray,
    "reversed": lambda array: array[::-1, ::-1],
    "stepped": lambda array: np.repeat(array, 2, axis=1)[:, ::2],
    "broadcast": lambda array: np.broadcast_to(array[0], array.shape),
    "byte-swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "swapped and reversed": lambda array: array.astype(array.dtype.newbyteorder())[::-1],
}


@pytest.mark.parametrize("dtype", ["int16", "float32", "float64"])
@pytest.mark.parametrize("kind", CONTIGUOUS | COPIED)
def test_any_layout_is_read_and_left_unchanged(kind, dtype):
    given = (CONTIGUOUS | COPIED)[kind](np.arange(5 * 37, dtype=dtype).reshape(5, 37))
    values = np.array(given, dtype)
    (result,) = compile_unary("negative", dtype, [5, 37])(given)
    assert type(result) is np.ndarray
    np.testing.assert_array_equal(result, -values, strict=True)
    np.testing.assert_array_equal(given, values)


@pytest.mark.parametrize("kind", CONTIGUOUS | COPIED)
def test_only_strided_or_swapped_input_is_copied(kind):
    array = np.ones((512, 512), np.float32)
    given = (CONTIGUOUS | COPIED)[kind](array)
    total = compile_unary("reduce_sum", "float32", array.shape)
    tracemalloc.start()  # NumPy reports its allocations here.
    try:
        total(given)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (peak_bytes >= array.nbytes) == (kind in COPIED)


def test_long_long_is_int64_and_unsigned_is_not():
    negate = compile_unary("negative", "int64", [1])
    assert negate(np.array([3], np.longlong))[0].tolist() == [-3]
    with pytest.raises(ValueError, match="uint64"):
        negate(np.array([3], np.ulonglong))


def test_0d_input_is_an_array_or_a_scalar_and_0d_output_is_an_array():
    negate = compile_unary("negative", "float32", [])
    for given in (np.float32(2), np.array(2, np.float32)):
        (result,) = negate(given)
        assert (type(result), result.shape, result) == (np.ndarray, (), -2)


def test_empty_array_keeps_its_shape():
    (result,) = compile_unary("relu", "float32", [2, 0])(np.zeros((2, 0), np.float32))
    assert (result.dtype, result.shape) == (np.float32, (2, 0))


def test_bfloat16_goes_in_as_bits_or_ml_dtypes_and_comes_out_as_bits():
    negate = compile_unary("negative", "bfloat16", [2])
    values = np.array([1, -2], ml_dtypes.bfloat16)
    for given in (values, np.repeat(values, 2)[::2], np.array([0x3F80, 0xC000], np.uint16)):
        np.testing.assert_array_equal(negate(given)[0], np.uint16([0xBF80, 0x4000]), strict=True)


@pytest.mark.parametrize(
    ("declared", "given"),
    [("bfloat16", "float16"), ("float16", "bfloat16"), ("uint16", "bfloat16"), ("uint8", "bool")],
)
def test_dtype_of_the_same_width_is_refused(declared, given):
    with pytest.raises(ValueError, match=f"must be {declared}.*got {given}"):
        compile_unary("identity", declared, [2])(np.zeros(2, given))


@pytest.mark.parametrize("size", [3, LARGE])
def test_output_is_the_caller_s_alone(size):
    copy = compile_unary("identity", "float32", [size])
    ones = np.ones(size, np.float32)
    (first,) = copy(ones)
    assert first.flags.writeable
    assert first.flags.c_contiguous
    assert not np.shares_memory(first, ones)

    view = first[1:]
    del first
    gc.collect()
    copy(2 * ones)
    del copy
    np.testing.assert_array_equal(view, ones[1:])


def test_large_output_is_aligned_and_returns_to_the_pool():
    copy = compile_unary("identity", "float32", [LARGE])
    ones = np.ones(LARGE, np.float32)
    addresses = {copy(ones)[0].ctypes.data for _ in range(4)}
    assert [address % 64 for address in addresses] == [0]


def test_calls_leak_no_reference():
    negate = compile_unary("negative", "float32", [3])
    given, strided, wrong = np.ones(3, np.float32), np.ones(6, np.float32)[::2], np.ones(3)
    watched = (negate, given, given.dtype, strided, wrong)

    def count_after_calls():
        for _ in range(10):
            negate(given)
            negate(x=strided)
            with pytest.raises(ValueError, match="float64"):
                negate(wrong)
        gc.collect()
        return [sys.getrefcount(item) for item in watched]

    assert count_after_calls() == count_after_calls()
