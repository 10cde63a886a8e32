"""Floats of any dtype as float64, and back. bfloat16 arrays hold uint16 bit patterns."""

import numpy as np

from cinn._verify.steps import Array

# The distance from 1 to the next number, and the least positive number.
EPSILON = {"float16": 2.0**-10, "bfloat16": 2.0**-7, "float32": 2.0**-23, "float64": 2.0**-52}
LEAST = {"float16": 2.0**-24, "bfloat16": 2.0**-133, "float32": 2.0**-149, "float64": 2.0**-1074}


def widen(array: Array, dtype: str) -> Array:
    """Integers and bools are returned as they are."""
    if dtype == "bfloat16":
        array = np.asarray(array.astype(np.uint32) << np.uint32(16)).view(np.float32)
    return np.asarray(array, np.float64) if dtype in EPSILON else array


def narrow(array: Array, dtype: str) -> Array:
    if dtype != "bfloat16":
        return np.asarray(array, dtype)
    bits = np.asarray(array, np.float32).view(np.uint32)
    return np.asarray((bits + np.uint32(0x8000)) >> np.uint32(16), np.uint16)
