"""Elementwise operators, reductions and products."""

import numpy as np
from onnx import helper

from onnx_models.random_nodes.draw import int64

DTYPES = [
    "bool",
    "int8",
    "uint8",
    "int16",
    "int32",
    "uint32",
    "int64",
    "float16",
    "float32",
    "float64",
]


def unary(d):
    op_type, since, *attributes = d.one(
        *[
            (name, 0)
            for name in ("Abs", "Ceil", "Erf", "Exp", "Floor", "Log", "Neg", "Round", "Sqrt")
        ],
        *[(name, 0) for name in ("IsNaN", "Reciprocal", "Sigmoid", "Softplus", "Softsign", "Tanh")],
        *[("Elu", 0, "alpha"), ("LeakyRelu", 0, "alpha"), ("ThresholdedRelu", 0, "alpha")],
        *[("Selu", 0, "alpha", "gamma"), ("HardSigmoid", 0, "alpha", "beta"), ("Mish", 18)],
        *[("Shrink", 0, "bias", "lambd"), ("Celu", 12, "alpha"), ("HardSwish", 14)],
    )
    d.since(since)
    given = {name: d.maybe(d.one(0.25, 1.5, 2.0)) for name in attributes}
    return d.case(op_type, d.special(d.shape()), **given)


def gelu(d):
    d.since(20)
    return d.case("Gelu", d.floats(d.shape()) * 4, approximate=d.maybe(d.one("tanh", "none")))


def binary(d):
    op_type = d.one("Add", "Sub", "Mul", "Div", "Mod", "Equal", "Less", "Max", "Min", "PRelu")
    shape = d.shape()
    x = d.tensor(shape)
    y = d.tensor(d.narrowed(shape), x.dtype)
    if x.dtype.kind == "f":
        x = d.special(shape, x.dtype)
    elif op_type in ("Div", "Mod"):
        y = np.where(y == 0, 3, y)
    elif op_type != "Add":
        d.since(12)
    fmod = (1 if x.dtype.kind == "f" else d.flag()) if op_type == "Mod" else None
    return d.case(op_type, x, y, fmod=fmod)


def variadic(d):
    shape = d.shape()
    inputs = [d.floats(d.narrowed(shape)) for _ in range(d.randint(1, 4))]
    return d.case(d.one("Sum", "Mean", "Max", "Min"), *inputs)


def power(d):
    d.since(12)
    shape = d.shape()
    exponent = d.integers(d.narrowed(shape), 0, 4, d.one("int32", "int64", "float32", "float64"))
    return d.case("Pow", d.tensor(shape), exponent)


def clip(d):
    d.since(12)
    x = d.tensor(d.shape())
    return d.case("Clip", x, d.maybe(d.tensor([], x.dtype)), d.maybe(d.tensor([], x.dtype)))


def where(d):
    shape = d.shape()
    x = d.tensor(d.narrowed(shape))
    return d.case(
        "Where", d.tensor(d.narrowed(shape), "bool"), x, d.tensor(d.narrowed(shape), x.dtype)
    )


def cast(d):
    source, target = np.dtype(d.choice(DTYPES)), np.dtype(d.choice(DTYPES))
    x = d.integers(d.shape(), -300, 300, source)
    if source.kind == "f":
        x = (d.floats(x.shape) * 10).astype(source)
        x = abs(x) if target.kind == "u" else x
    return d.case("Cast", x, to=helper.np_dtype_to_tensor_dtype(target))


def softmax(d):
    x = d.floats(d.shape(1), d.one("float32", "float64"))
    op_type = d.one("Softmax", "LogSoftmax", "Hardmax")
    if op_type == "Hardmax":
        # onnxruntime has it only for float32, and the reference evaluator only as of opset 13.
        return d.case(op_type, np.round(x * 2).astype(np.float32), axis=d.axis(x.ndim))
    return d.case(op_type, x * 20, axis=d.axis(x.ndim))


def reduction(d):
    kind = d.one(
        "L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"
    )
    shape = d.shape(empty=kind != "Mean")
    x = abs(d.floats(shape)) if "Log" in kind else d.tensor(shape)
    if kind == "Prod":
        x = np.sign(x).astype(x.dtype)
    x, axes = np.asarray(x), d.axes(x.ndim)
    if d.opset < (13 if kind == "Sum" else 18):
        return d.case(f"Reduce{kind}", x, axes=axes, keepdims=d.flag())
    return d.case(
        f"Reduce{kind}", x, d.maybe(int64(axes)), keepdims=d.flag(), noop_with_empty_axes=d.flag()
    )


def arg_extremum(d):
    x = d.integers(d.shape(1, empty=False), 0, 2, d.one("float32", "int32"))
    return d.case(
        d.one("ArgMax", "ArgMin"),
        x,
        axis=d.axis(x.ndim),
        keepdims=d.flag(),
        select_last_index=d.flag(12),
    )


def top_k(d):
    x = d.tensor(d.shape(1, empty=False))
    axis = d.axis(x.ndim)
    k = int64([d.randint(0, x.shape[axis])])
    return d.case("TopK", x, k, num_outputs=2, axis=axis, largest=d.flag())


def running_total(d):
    op_type, x = d.one("CumSum", "CumProd"), d.tensor(d.shape(1))
    if op_type == "CumProd":
        d.since(26)
        x = np.clip(x, -2, 2)
    return d.case(op_type, x, int64(d.axis(x.ndim)), exclusive=d.flag(), reverse=d.flag())


def matmul(d):
    batch, (m, k, n) = d.shape(0, 2), d.shape(3, 3)
    x = d.tensor(d.one([k], [*d.narrowed(batch), m, k], [*batch, m, k]))
    return d.case("MatMul", x, d.tensor(d.one([k], [k, n], [*d.narrowed(batch), k, n]), x.dtype))


def gemm(d):
    (m, k, n), flip_a, flip_b = d.shape(3, 3, empty=False), d.flag(), d.flag()
    a, b = d.floats([k, m] if flip_a else [m, k]), d.floats([n, k] if flip_b else [k, n])
    alpha, beta = (d.maybe(d.one(0.0, 0.5, -2.0)) for _ in range(2))
    c = d.maybe(d.floats(d.narrowed([m, n])))
    return d.case("Gemm", a, b, c, transA=flip_a, transB=flip_b, alpha=alpha, beta=beta)


def einsum(d):
    d.since(12)
    extents, batch = (
        dict(zip("abcD", d.shape(4, 4, False), strict=True)),
        d.maybe(d.shape(0, 2, False)),
    )
    terms = ["".join(d.choices("abcD", k=d.randint(1, 3))) for _ in range(d.randint(1, 3))]
    dtype, dots = d.one("float64", "int64"), "" if batch is None else "..."
    inputs = [d.tensor([*(batch or []), *map(extents.get, term)], dtype) for term in terms]
    letters = sorted(set("".join(terms)))
    result = d.maybe("->" + dots + "".join(d.sample(letters, d.randint(0, len(letters)))))
    return d.case("Einsum", *inputs, equation=", ".join(dots + t for t in terms) + (result or ""))


def determinant(d):
    size = d.randint(1, 5)
    return d.case("Det", d.integers([*d.shape(0, 2, False), size, size], -1, 1, "float32"))


def fourier(d):
    d.since(17)
    length = d.one(1, 2, 5, 12, 64, 67, 130, 134, 400)
    is_inverse, is_real = d.one((0, 0), (0, 1), (1, 0))
    x = d.floats([2, max(length, 2), 3, 1 if is_real else 2], "float64")
    given = d.maybe(int64(length + d.randint(0, 3)))
    onesided = 1 if is_inverse else d.flag() if is_real else None
    if d.opset < 20:
        return d.case("DFT", x, given, inverse=is_inverse, onesided=onesided)
    return d.case("DFT", x, given, int64(d.one(1, -3)), inverse=is_inverse, onesided=onesided)


def short_time_fourier(d):
    d.since(17)
    length = d.one(4, 9, 80)
    x, window = d.floats([2, length + d.randint(0, 30), 1]), d.maybe(d.floats([length]))
    return d.case("STFT", x, int64(d.randint(1, 9)), window, int64(length), onesided=d.flag())


DRAWS = [
    *(unary, gelu, binary, variadic, power, clip, where, cast, softmax, reduction, arg_extremum),
    *(top_k, running_total, matmul, gemm, einsum, determinant, fourier, short_time_fourier),
]
