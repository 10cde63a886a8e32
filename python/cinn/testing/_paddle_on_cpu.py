"""Lets references that were written for Paddle on a GPU run on its CPU build.

Paddle's CPU kernel for dropout in "downscale_in_infer" mode views its input as a matrix, and raises
for a rank below 2 (seen in 2.6.2 and 3.3.1). The op is elementwise, so the same kernel gives the
reference when it gets the same elements as one row.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def low_rank_dropout() -> Iterator[None]:
    """Within the block, `paddle.nn.functional.dropout` retries such a call on a row."""
    functional: Any = sys.modules.get("paddle.nn.functional")
    if functional is None:
        yield
        return
    original = functional.dropout

    def dropout(x: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return original(x, *args, **kwargs)
        except ValueError as error:
            if "num_col_dims" not in str(error) or x.ndim >= 2:
                raise
        return original(x.reshape([1, -1]), *args, **kwargs).reshape(x.shape)

    functional.dropout = dropout
    try:
        yield
    finally:
        functional.dropout = original
