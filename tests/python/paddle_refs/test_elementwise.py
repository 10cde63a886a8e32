"""Unary, binary and other elementwise ops."""

from operator import attrgetter

import numpy as np
import pytest

from paddle_refs.comparison import check_against_paddle
from support.samples import uniform, whole_numbers

pytestmark = pytest.mark.peers

FLOATS = ("float32", "float64")
INTS = ("int32", "int64")
NUMBERS = FLOATS + INTS
BITS = ("bool", "uint8", *INTS)

# Paddle's name, where it is not ours.
NAMES = {
    **{
        op: f"nn.functional.{op}" for op in ("sigmoid", "gelu", "relu", "relu6", "silu", "softplus")
    },
    **{f"is_{kind}": f"is{kind}" for kind in ("nan", "inf", "finite")},
    "negative": "neg",
    "identity": "assign",
    "max": "maximum",
    "min": "minimum",
    "elementwise_add": "add",
    "elementwise_mul": "multiply",
}


def cases(*groups):
    return [(op, dtype) for ops, dtypes in groups for op in ops.split() for dtype in dtypes]


def check_op(paddle, op, *arrays):
    check_against_paddle(
        paddle,
        lambda b, *operands: getattr(b, op)(*operands),
        lambda p, *operands: attrgetter(NAMES.get(op, op))(p)(*operands),
        *arrays,
    )


@pytest.mark.parametrize(
    ("op", "dtype"),
    cases(
        ("sqrt rsqrt reciprocal exp expm1 erf log log2 log10 log1p", FLOATS),
        ("sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh", FLOATS),
        ("sigmoid gelu relu relu6 silu softplus floor ceil trunc round", FLOATS),
        ("abs negative sign is_nan is_inf is_finite", NUMBERS),
        ("identity logical_not", ("bool", *NUMBERS)),
        ("bitwise_not", BITS),
    ),
)
def test_unary(paddle, op, dtype):
    parts = [uniform(dtype, [100], -limit, limit) for limit in (1, 9, 30)]
    if dtype in FLOATS:
        parts.append(np.array([0, 1, -1], dtype))
    if op.startswith("is_") and dtype in FLOATS:
        parts.append(np.array([np.nan, np.inf, -np.inf], dtype))
    check_op(paddle, op, np.concatenate(parts))


@pytest.mark.parametrize(
    ("op", "dtype"),
    cases(
        ("add elementwise_add subtract mod remainder max min", NUMBERS),
        ("multiply elementwise_mul", ("bool", *NUMBERS)),
        ("divide atan2 pow", FLOATS),
        ("equal not_equal greater_than less_than greater_equal less_equal", ("bool", *NUMBERS)),
        ("logical_and logical_or logical_xor", ("bool", *NUMBERS)),
        ("bitwise_and bitwise_or bitwise_xor", BITS),
    ),
)
def test_binary(paddle, op, dtype):
    x, y = whole_numbers(dtype, [3, 1, 37], -9, 9, seed=1), whole_numbers(dtype, [5, 1], seed=2)
    if op in ("mod", "remainder"):
        y[y == 0] = 3  # Paddle raises.
    if dtype in FLOATS:
        x, y = x / 2, y / 2
    check_op(paddle, op, x, y)


@pytest.mark.parametrize("dtype", INTS)
def test_integer_pow(paddle, dtype):
    check_op(paddle, "pow", *np.meshgrid(np.arange(-5, 6, dtype=dtype), np.arange(9, dtype=dtype)))


def add_grad(p, dout, x, y):
    x.stop_gradient = y.stop_gradient = False
    return p.grad([x + y], [x, y], [dout])


def relu_grad(p, dout, x):
    x.stop_gradient = False
    return p.grad([p.nn.functional.relu(x)], [x], [dout])


# The dtypes, our program and Paddle's.
OTHERS = {
    "scale": (
        NUMBERS,
        lambda b, x, y: [b.scale(x, 2.5, -1.5), b.scale(x, 2.5, -1.5, False)],
        lambda p, x, y: [p.scale(x, 2.5, -1.5), p.scale(x, 2.5, -1.5, False)],
    ),
    "cast": (
        ("bool", *NUMBERS),
        lambda b, x, y: [b.cast(x, dtype) for dtype in ("bool", "int8", "float16", *NUMBERS)],
        lambda p, x, y: [p.cast(x, dtype) for dtype in ("bool", "int8", "float16", *NUMBERS)],
    ),
    "select": (
        NUMBERS,
        lambda b, x, y: b.select(x < y, x, y),
        lambda p, x, y: p.where(x < y, x, y),
    ),
    "sum": (NUMBERS, lambda b, x, y: b.sum([x, y, x]), lambda p, x, y: p.add_n([x, y, x])),
    "isclose": (
        FLOATS,
        lambda b, x, y: b.isclose(x, y, 0.5, 1.0),
        lambda p, x, y: p.isclose(x, y, 0.5, 1.0),
    ),
    "clip": (
        NUMBERS,
        lambda b, x, y: [b.clip(x, -1, 2), b.clip(x, min=1), b.clip(x, max=-2)],
        lambda p, x, y: [p.clip(x, -1, 2), p.clip(x, min=1), p.clip(x, max=-2)],
    ),
    "softplus": (
        FLOATS,
        lambda b, x, y: b.softplus(x, 2.0, 3.0),
        lambda p, x, y: p.nn.functional.softplus(x, 2.0, 3.0),
    ),
    "dropout_infer": (
        FLOATS,
        lambda b, x, y: [b.dropout_infer(x, 0.25), b.dropout_infer(x, 0.25, "upscale_in_train")],
        lambda p, x, y: [
            p.nn.functional.dropout(x, 0.25, training=False, mode=mode)
            for mode in ("downscale_in_infer", "upscale_in_train")
        ],
    ),
    "relu_grad": (FLOATS, lambda b, x, y: b.relu_grad(x, y), relu_grad),
    "fill_constant": (
        NUMBERS,
        lambda b, x, y: b.fill_constant([2, 3], -2.75, dtype=x.type()),
        lambda p, x, y: p.full([2, 3], -2.75, x.dtype),
    ),
    "arange": (
        NUMBERS,
        lambda b, x, y: [b.arange(3, 40, 4, x.type()), b.arange(9, -9, -2, x.type())],
        lambda p, x, y: [p.arange(3, 40, 4, x.dtype), p.arange(9, -9, -2, x.dtype)],
    ),
}


@pytest.mark.parametrize(("op", "dtype"), [(op, dtype) for op in OTHERS for dtype in OTHERS[op][0]])
def test_others(paddle, op, dtype):
    x, y = (uniform(dtype, [5, 37], seed=seed) for seed in (1, 2))
    check_against_paddle(paddle, *OTHERS[op][1:], x, y)


def test_elementwise_add_grad(paddle):
    arrays = [whole_numbers("float32", shape) for shape in ([3, 5, 7], [3, 1, 7], [5, 1])]
    check_against_paddle(paddle, lambda b, *v: b.elementwise_add_grad(*v), add_grad, *arrays)


@pytest.mark.parametrize("dtype", FLOATS)
def test_isclose_of_special_values(paddle, dtype):
    values = np.array([0, 1, np.nan, np.inf, -np.inf], dtype)
    check_against_paddle(
        paddle,
        lambda b, x, y: [b.isclose(x, y, equal_nan=flag) for flag in (False, True)],
        lambda p, x, y: [p.isclose(x, y, equal_nan=flag) for flag in (False, True)],
        *np.meshgrid(values, values),
    )
