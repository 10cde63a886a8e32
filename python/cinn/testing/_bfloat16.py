"""NumPy has no bfloat16, so such data travels as uint16 bit patterns."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def convert_float_to_uint16(data: ArrayLike, data_format: str = "NCHW") -> NDArray[np.uint16]:
    """Return the bfloat16 bit patterns of `data`, truncating rather than rounding.

    The conversion is elementwise, so `data_format` has no effect.
    """
    bits = np.asarray(data, dtype=np.float32).view(np.uint32)
    return np.asarray(bits >> np.uint32(16), dtype=np.uint16)


def convert_uint16_to_float(data: ArrayLike) -> NDArray[np.float32]:
    """Return the float32 values of bfloat16 bit patterns."""
    bits = np.asarray(data).astype(np.uint32)
    return np.asarray(bits << np.uint32(16), dtype=np.uint32).view(np.float32)


def as_numbers(array: NDArray[Any]) -> NDArray[Any]:
    """Return the array itself, or its float32 values if it holds bfloat16 bit patterns."""
    return convert_uint16_to_float(array) if array.dtype == np.uint16 else array
