"""Operators that move or pick elements."""

import math

import numpy as np

from onnx_models.random_nodes.draw import int64


def _with_axes(d, op_type, x, axes):
    return d.case(op_type, x, axes=axes) if d.opset < 13 else d.case(op_type, x, int64(axes))


def reshape(d):
    x = d.tensor(d.shape())
    shape = [*d.sample(x.shape, x.ndim), *[1] * d.randint(0, 1)]
    if x.size == 0:
        d.since(14)
        return d.case("Reshape", x, int64(shape), allowzero=1)
    shape = [0 if x.shape[i : i + 1] == (n,) and d.flag() else n for i, n in enumerate(shape)]
    if shape and d.flag():
        shape[d.axis(len(shape))] = -1
    return d.case("Reshape", x, int64(shape))


def unit_axes(d):
    x = d.tensor(d.shape())
    count = d.randint(1, 2)
    axes = [axis - d.one(0, x.ndim + count) for axis in d.sample(range(x.ndim + count), count)]
    if d.flag():
        return _with_axes(d, "Unsqueeze", x, axes)
    return _with_axes(d, "Squeeze", np.expand_dims(x, axes), d.maybe(axes))


def rearrangement(d):
    x = d.tensor(d.shape(1, 6 if d.flag() else 3), d.one("float32", "uint8", "bool", "int64"))
    return d.one(
        lambda: d.case("Transpose", x, perm=d.maybe(d.sample(range(x.ndim), x.ndim))),
        lambda: d.case("Flatten", x, axis=d.randint(-x.ndim, x.ndim)),
        lambda: d.case("Tile", x, int64(d.counts(x.ndim, 0, 2))),
        lambda: d.case("Expand", d.tensor(d.narrowed(x.shape)), int64(d.narrowed(x.shape))),
        lambda: d.case(
            "Shape", x, start=d.maybe(d.randint(-7, 7), 15), end=d.maybe(d.randint(-7, 7), 15)
        ),
    )()


def blocks(d):
    block, (n, c, h, w) = d.randint(1, 3), d.counts(4, 1, 3)
    if d.flag():
        return d.case("SpaceToDepth", d.floats([n, c, h * block, w * block]), blocksize=block)
    x = d.floats([n, c * block**2, h, w])
    return d.case("DepthToSpace", x, blocksize=block, mode=d.maybe(d.one("DCR", "CRD")))


def slicing(d):
    x = d.tensor(d.shape(1))
    axes = d.axes(x.ndim, least=1)
    starts, ends = (
        [d.one(d.randint(-6, 6), d.randint(-20, 20), -(2**63), 2**62) for _ in axes] for _ in "se"
    )
    steps = [d.one(1, 1, 2, 3, -1, -1, -2, 2**40, -(2**40)) for _ in axes]
    return d.case(
        "Slice", x, int64(starts), int64(ends), d.maybe(int64(axes)), d.maybe(int64(steps))
    )


def split(d):
    shape, sizes = d.shape(1), d.counts(d.randint(1, 4), 0, 3)
    axis, count = d.axis(len(shape)), len(sizes)
    if d.flag():
        shape[axis] = sum(sizes)
        given = {"split": sizes} if d.opset < 13 else {}
        inputs = d.tensor(shape), None if given else int64(sizes)
        return d.case("Split", *inputs, num_outputs=count, axis=axis, **given)
    shape[axis] = 4 * count - (d.randint(0, count - 1) if d.opset >= 18 else 0)
    case = d.case("Split", d.tensor(shape), num_outputs=count, axis=axis)
    case.attributes |= {"num_outputs": count} if d.opset >= 18 else {}
    return case


def concat(d):
    shape = d.shape(1)
    axis, parts = d.axis(len(shape)), []
    for extent in d.counts(d.one(1, 2, 3, 10), 0, 3):
        shape[axis] = extent
        parts.append(d.floats(shape))
    return d.case("Concat", *parts, axis=axis)


def pad(d):
    mode = d.one("constant", "constant", "edge", "reflect", *["wrap"] * (d.opset >= 19))
    x = d.tensor(d.counts(d.randint(1, 4), 5, 6))
    axes = d.maybe(d.axes(x.ndim, least=1), since=18)
    pads = d.counts(2 * len(axes or x.shape), -1, 2)
    filler = d.maybe(d.tensor([], x.dtype)) if mode == "constant" else None
    return d.case("Pad", x, int64(pads), filler, int64(axes), mode=mode)


def triangles(d):
    d.since(14)
    x, k = d.tensor(d.shape(2)), d.randint(-6, 6)
    if x.ndim == 2 and d.flag():
        return d.case("EyeLike", x, k=k, dtype=d.maybe(7))
    return d.case("Trilu", x, d.maybe(int64(k)), upper=d.flag())


def counting(d):
    dtype = d.one("int32", "int64", "float32", "float64")
    step = d.one(1, 2, -1, -3) * (0.25 if "float" in dtype else 1)
    start, limit = d.counts(2, -400, 400)
    return d.case("Range", *(np.array(number, dtype) for number in (start, limit, step)))


def _indices(d, shape, extent):
    return d.integers(shape, -extent, extent - 1, d.one("int32", "int64"))


def gather(d):
    x = d.tensor(d.shape(1, empty=False))
    axis = d.axis(x.ndim)
    if d.flag():
        return d.case("Gather", x, _indices(d, d.shape(0, 2), x.shape[axis]), axis=axis)
    shape = [d.randint(1, extent) for extent in x.shape]
    shape[axis] = d.randint(1, 6)
    return d.case("GatherElements", x, _indices(d, shape, x.shape[axis]), axis=axis)


def _coordinates(d, listed, extents):
    return np.stack([_indices(d, listed, extent) for extent in extents], -1).astype(np.int64)


def gather_nd(d):
    x = d.tensor(d.shape(1, empty=False))
    shared = d.maybe(d.randrange(x.ndim), since=12)
    batch, rest = x.shape[: shared or 0], x.shape[shared or 0 :]
    indices = _coordinates(d, [*batch, *d.shape(0, 2, False)], rest[: d.randint(1, len(rest))])
    return d.case("GatherND", x, indices, batch_dims=shared)


def scatter(d):
    reduction = d.one("add", "mul", "max", "min", "mean", None)
    d.since({None: 0, "mean": 29}.get(reduction, 18))
    x = d.tensor(d.shape(1, 3, empty=False))
    if d.flag():
        axis, shape = d.axis(x.ndim), [d.randint(1, extent) for extent in x.shape]
        shape[axis] = d.randint(1, 9) if reduction else 1
        indices, updates = _indices(d, shape, x.shape[axis]), d.tensor(shape, x.dtype)
        return d.case("ScatterElements", x, indices, updates, axis=axis, reduction=reduction)
    depth, listed = d.randint(1, x.ndim), d.counts(d.randint(0, 2), 1, 3) if reduction else [1]
    updates = d.tensor([*listed, *x.shape[depth:]], x.dtype)
    return d.case(
        "ScatterND", x, _coordinates(d, listed, x.shape[:depth]), updates, reduction=reduction
    )


def one_hot(d):
    indices = d.integers(d.shape(1, 3), -7, 7)
    depth = int64(d.randint(1, 5))
    return d.case("OneHot", indices, depth, d.floats([2]), axis=d.maybe(d.axis(indices.ndim + 1)))


def reverse_sequence(d):
    x, time = d.tensor(d.shape(2, empty=False)), d.one(0, 1)
    lengths = d.integers([x.shape[1 - time]], 0, x.shape[time])
    return d.case("ReverseSequence", x, lengths, time_axis=time, batch_axis=1 - time)


def col2im(d):
    d.since(18)
    rank = d.randint(2, 3)
    image, block, strides = d.counts(rank, 5, 7), d.counts(rank, 1, 3), d.counts(rank, 1, 2)
    dilations, pads = d.counts(rank, 1, 2), d.counts(2 * rank, 0, 2)
    count = math.prod(
        (image[i] + pads[i] + pads[rank + i] - dilations[i] * (block[i] - 1) - 1) // strides[i] + 1
        for i in range(rank)
    )
    x = d.floats([2, 2 * math.prod(block), count])
    return d.case(
        "Col2Im", x, int64(image), int64(block), strides=strides, dilations=dilations, pads=pads
    )


DRAWS = [
    *(reshape, unit_axes, rearrangement, blocks, slicing, split, concat, pad, triangles, counting),
    *(gather, gather_nd, scatter, one_hot, reverse_sequence, col2im),
]
