"""The dtype sets of the API. In tests, bfloat16 arrays have ml_dtypes' type."""

import ml_dtypes
import numpy as np

HALVES = ("float16", "bfloat16")
FLOATS = (*HALVES, "float32", "float64")
SIGNED = ("int8", "int16", "int32", "int64")
UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
INTS = SIGNED + UNSIGNED
NUMBERS = FLOATS + INTS
INTS_AND_BOOL = (*INTS, "bool")
ALL = (*NUMBERS, "bool")

_FLOAT_TYPES = frozenset(np.dtype(name).type for name in FLOATS)


def is_float(array):
    return array.dtype.type in _FLOAT_TYPES  # NumPy takes microseconds to give a dtype's name.


def float_info(dtype):
    return ml_dtypes.finfo(np.dtype(dtype))


def bit_width(array):
    return 8 * array.dtype.itemsize


def as_unsigned(array):
    return array.view(f"uint{bit_width(array)}")
