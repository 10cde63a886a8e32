"""A few words on an array's values."""

import numpy as np

from cinn._cli.array_files import Array

_MAX_LISTED = 6


def summarize(array: Array, dtype: str) -> str:
    """`dtype` tells bfloat16 from the uint16 that holds it."""
    values = array.reshape(-1)
    if dtype == "bfloat16":
        values = (values.astype(np.uint32) << 16).view(np.float32)
    if values.size <= _MAX_LISTED:
        return ", ".join(map(_number, values))
    if dtype == "bool":
        return f"{np.count_nonzero(values):,} of {values.size:,} true"

    is_nan = np.isnan(values)
    nans = np.count_nonzero(is_nan)
    if nans == values.size:
        return "all NaN"
    numbers = values[~is_nan] if nans else values
    with np.errstate(all="ignore"):
        mean = numbers.mean(dtype=np.float64)
    text = f"min {_number(numbers.min())}, mean {_number(mean)}, max {_number(numbers.max())}"
    return f"{text}, {nans:,} NaN" if nans else text


def _number(value: np.generic) -> str:
    return f"{float(value):.6g}" if isinstance(value, np.floating) else str(value)
