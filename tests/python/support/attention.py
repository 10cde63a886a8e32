"""Programs of attention on [heads, positions, features], with masks that compare positions."""

import numpy as np


def attention(hide, dtype="int32"):
    """`hide(b, query, key, scores, hidden)` chooses between the last two by the positions."""

    def program(b, q, k, v):
        scores = b.matmul(q, k, transpose_y=True, alpha=0.3)
        is_array = isinstance(scores, np.ndarray)
        shape = list(scores.shape) if is_array else scores.shape()
        query, key = (
            b.broadcast_to(b.arange(0, shape[axis], 1, dtype), shape, [axis]) for axis in (1, 2)
        )
        hidden = b.fill_constant(shape, -np.inf, dtype=scores.dtype if is_array else scores.type())
        return b.matmul(b.softmax(hide(b, query, key, scores, hidden)), v)

    return program


def where(is_seen, dtype="int32"):
    return attention(lambda b, q, k, scores, hidden: b.select(is_seen(q, k), scores, hidden), dtype)


CAUSAL = where(lambda query, key: key <= query)
UNMASKED = attention(lambda b, query, key, scores, hidden: scores)
