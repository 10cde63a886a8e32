"""Random shapes whose extents lie around the edges of vectors and tiles."""

import math

_TINY = (1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8)
_EDGES = (12, 15, 16, 17, 24, 31, 32, 33, 48, 63, 64, 65, 100, 128, 257)
_LONG = (256, 512, 1000, 1024, 1031, 4096, 4099, 30_000, 65_537, 131_072, 300_007)


def extent(rng):
    return rng.choice(_TINY if rng.random() < 0.6 else _EDGES)


def small_shape(rng):
    while True:
        shape = [extent(rng) for _ in range(rng.choice([0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6]))]
        if shape and rng.random() < 0.1:
            shape[rng.randrange(len(shape))] = 1000
        if math.prod(shape) <= 8000:
            return shape


def large_shape(rng):
    """A shape at which threads, tiles and split reductions come into play."""
    while True:
        rank = rng.choice([1, 2, 2, 2, 3, 3, 4])
        for _ in range(100):
            shape = [rng.choice(rng.choice([_TINY, _EDGES, _LONG])) for _ in range(rank)]
            if 50_000 <= math.prod(shape) <= (1_000_000 if rng.random() < 0.1 else 200_000):
                return shape


def image_shape(rng):
    """NCHW or NHWC, with enough channels and pixels to fill the tiles of a convolution."""
    while True:
        channels = rng.choice([1, 3, 8, 15, 16, 17, 32, 48, 64, 65])
        sides = [rng.choice([4, 7, 8, 13, 14, 16, 17, 28, 33]) for _ in range(2)]
        shape = [rng.choice([1, 1, 2, 3]), *rng.choice([[channels, *sides], [*sides, channels]])]
        if math.prod(shape) <= 20_000:
            return shape


def regrouped(rng, shape):
    """Another shape with as many elements: axes merged, split, or cut at unrelated places."""
    kind = rng.choice(["merge", "split", "unrelated"]) if shape else "unrelated"
    if kind == "unrelated":
        return factored(rng, math.prod(shape), rng.randint(1, 4))
    axis = rng.randrange(len(shape))
    if kind == "merge":
        return [*shape[:axis], math.prod(shape[axis : axis + 2]), *shape[axis + 2 :]]
    return [*shape[:axis], *factored(rng, shape[axis], 2), *shape[axis + 1 :]]


def factored(rng, count, rank):
    shape = []
    for _ in range(rank - 1):
        divisor = rng.choice([d for d in range(1, math.isqrt(count) + 1) if count % d == 0])
        shape.append(divisor)
        count //= divisor
    shape.insert(rng.randint(0, len(shape)), count)
    return shape
