"""Moves that bring in constants and random numbers."""

import math

from compiler.random_programs.draft import require
from compiler.random_programs.moves.choices import (
    as_float,
    combine,
)


def constant(draft, x):
    require(x.shape and x.shape[-1] <= 40)
    values = [draft.rng.choice([0, 1, 1, 2, 3, -1, 5]) for _ in range(x.shape[-1])]
    return combine(draft, x, _like(draft, draft.add("constant", values, dtype="int32"), x))


def arange(draft, x):
    require(x.shape)
    start, step = draft.rng.choice([(0, 1), (0, 1), (5, -2), (-1.5, 0.25)])
    dtype = draft.rng.choice(["int32", "int64", "float32"]) if step != 0.25 else "float32"
    axis = draft.rng.randrange(len(x.shape))
    ramp = _like(draft, draft.add("arange", start, start + step * x.shape[axis], step, dtype), x)
    return combine(draft, x, draft.add("broadcast_to", ramp, list(x.shape), [axis]))


def noise(draft, x):
    require(x.shape and math.prod(x.shape) <= 200_000)
    op, attributes, dtypes = draft.rng.choice(
        [
            ("uniform_random", (-2, 3), ("float32", "float64")),
            ("gaussian_random", (1, 2), ("float32", "float64")),
            ("randint", (-5, 100), ("int32", "int64")),
        ]
    )
    shape = list(x.shape[draft.rng.choice([0, 0, len(x.shape) - 1]) :])
    drawn = draft.add(op, shape, *attributes, seed=_seed(draft), dtype=draft.rng.choice(dtypes))
    return combine(draft, x, _like(draft, drawn, x))


def dropout(draft, x):
    probability = draft.rng.choice([0.1, 0.5, 0.75])
    scaling = draft.rng.choice(["downgrade_in_infer", "upscale_in_train"])
    out, mask = draft.add("dropout", as_float(draft, x), probability, scaling, seed=_seed(draft))
    return draft.add("identity", out) if draft.chance(0.8) else mask


WEIGHTS = {constant: 1.5, arange: 1.5, noise: 2, dropout: 2}


def _seed(draft):
    return draft.rng.choice([1, 7, 2**40 + 3])


def _like(draft, y, x):
    return y if y.dtype == x.dtype else draft.add("cast", y, x.dtype)
