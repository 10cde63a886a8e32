"""ONNX's element types as NumPy dtypes, and how cinn stores each."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cinn.onnx._library import ml_dtypes, onnx

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]


def _dtypes(*names: str) -> list[DType]:
    return [onnx.helper.tensor_dtype_to_np_dtype(getattr(onnx.TensorProto, n)) for n in names]


BOOL, UINT8, INT32, INT64, UINT64 = _dtypes("BOOL", "UINT8", "INT32", "INT64", "UINT64")
FLOAT16, BFLOAT16, FLOAT32, FLOAT64 = _dtypes("FLOAT16", "BFLOAT16", "FLOAT", "DOUBLE")
HALVES = frozenset({FLOAT16, BFLOAT16})
FLOATS = HALVES | {FLOAT32, FLOAT64}
INTEGERS = frozenset(np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8))

# cinn has none of the narrow dtypes. Each element is held in a uint8, as ml_dtypes holds it.
(POWERS_OF_TWO,) = _dtypes("FLOAT8E8M0")
FLOAT8S = frozenset(_dtypes("FLOAT8E4M3FN", "FLOAT8E4M3FNUZ", "FLOAT8E5M2", "FLOAT8E5M2FNUZ"))
NARROW_FLOATS = FLOAT8S | {*_dtypes("FLOAT4E2M1", "FLOAT6E2M3", "FLOAT6E3M2"), POWERS_OF_TWO}
NARROW_INTEGERS = frozenset(_dtypes("INT4", "UINT4", "INT2", "UINT2"))
NARROW = NARROW_FLOATS | NARROW_INTEGERS

# By ONNX's number for each.
SUPPORTED: dict[int, DType] = {
    onnx.helper.np_dtype_to_tensor_dtype(dtype): dtype
    for dtype in {BOOL} | FLOATS | INTEGERS | NARROW
}


def element_name(number: int) -> str:
    """What ONNX calls an element type, such as "float"."""
    is_known = number in onnx.TensorProto.DataType.values()
    return str(onnx.TensorProto.DataType.Name(number)).lower() if is_known else f"type {number}"


# Tables, because NumPy computes a dtype's name anew each time.
TYPE_NAMES = {dtype: f"tensor({element_name(number)})" for number, dtype in SUPPORTED.items()}
STORAGE_NAMES = {dtype: "uint8" if dtype in NARROW else dtype.name for dtype in SUPPORTED.values()}
BY_STORAGE_NAME = {name: dtype for dtype, name in STORAGE_NAMES.items() if dtype not in NARROW}


def from_number(number: int) -> DType:
    if number not in SUPPORTED:
        raise ValueError(f"a tensor cannot have the element type {element_name(number)}")
    return SUPPORTED[number]


def as_stored(array: Array) -> Array:
    """The same memory, with a dtype that cinn has."""
    return array.view(UINT8) if array.dtype in NARROW else array


def bits_of(dtype: DType) -> int:
    if dtype not in NARROW:
        return 8 * dtype.itemsize
    return int((ml_dtypes.iinfo if dtype in NARROW_INTEGERS else ml_dtypes.finfo)(dtype).bits)


def extremes(dtype: DType) -> tuple[float, float]:
    """The lowest value and the highest, which are infinite for floats."""
    if dtype in FLOATS:
        return -np.inf, np.inf
    return (False, True) if dtype == BOOL else (np.iinfo(dtype).min, np.iinfo(dtype).max)
