import itertools

import pytest
import torch
import torch.nn.functional as F

from torch_backend.comparison import INF, NAN, check, integers, normal, weight

pytestmark = pytest.mark.torch

FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
EDGES = [NAN, INF, -INF, 0.0, -0.0, 0.1, 0.5, -0.5, 1.0, -1.0, 1.5, 2.5, -2.5, -3.5, 7.0, 300.0]
UNARY = [
    getattr(torch, name)
    for name in """sqrt rsqrt reciprocal erf floor ceil trunc round abs neg sign exp expm1 log log2
    log10 log1p relu sigmoid sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh isnan isinf
    isfinite logical_not""".split()  # noqa: SIM905
]
COMPARISONS = [torch.eq, torch.ne, torch.lt, torch.le, torch.gt, torch.ge]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float64, torch.int16], ids=str)
def test_unary_ops_at_their_edges(dtype):
    x = torch.tensor(EDGES if dtype.is_floating_point else [-7, -1, 0, 1, 2, 50]).to(dtype)
    check(lambda x: [op(x) for op in UNARY], x)


def test_binary_ops_at_their_edges():
    ops = [torch.add, torch.sub, torch.mul, torch.div, torch.pow, torch.atan2, torch.maximum]
    ops += [torch.minimum, torch.remainder, torch.fmod, torch.floor_divide, torch.logical_xor]
    x = torch.tensor(EDGES, dtype=torch.float64)

    def function(x, y):
        return [op(x, y) for op in ops + COMPARISONS], torch.div(x, y, rounding_mode="trunc")

    check(function, x[:, None], x)


def test_powers_with_a_number():
    x = torch.tensor(EDGES, dtype=torch.float64)
    check(lambda x: [x**n for n in (0, 1, 2, 3, 4, 0.5, -0.5, -1, -2, 1.7)] + [2**x], x)


def test_integer_arithmetic_rounds_and_wraps_as_pytorch_s():
    def function(x, y):
        quotients = [x // 3, x // -3, torch.div(x, -3, rounding_mode="trunc"), x / 2, x / y]
        bits = [x & y, x | 5, x ^ y, ~x, x << 2, x >> y.abs(), 1 << y.abs()]
        return quotients, bits, x % 3, x % -3, x.fmod(-3), x * 100, x**y, x**2

    x = torch.tensor([-128, -7, -1, 0, 1, 8, 127], dtype=torch.int8)
    check(function, x[:, None], torch.arange(-2, 4, dtype=torch.int8))


def test_bools_add_and_multiply_as_logic():
    def function(x, y):
        return x + y, x * y, x & y, x ^ True, ~x, torch.maximum(x, y), x + 1, x * 0.5, x > y

    check(function, torch.tensor([[False], [True]]), torch.tensor([False, True]))


@pytest.mark.parametrize("y_shape", [(), (5,)], ids=["0-D", "1-D"])
def test_type_promotion(y_shape):
    dtypes = [torch.bool, torch.uint8, torch.int8, torch.int64, torch.float16, torch.float64]
    xs = [(normal(5) * 40).abs().to(dtype) for dtype in dtypes]
    ys = [(normal(*y_shape) * 40).abs().to(dtype) for dtype in dtypes]

    def function(*tensors):
        pairs = itertools.product(tensors[: len(xs)], tensors[len(xs) :])
        return [(x * y, x < y) for x, y in pairs]

    check(function, *xs, *ys)


def test_comparison_rounds_a_number_only_where_pytorch_does():
    def function(half, whole):
        return half == 0.1, half > 0.1, whole > 1.5, whole == 2**53 + 1, half == half.double()[0]

    check(function, torch.tensor([0.1, 0.2]).half(), torch.tensor([1, 2, 2**53, 2**53 + 1]))


def test_number_is_not_rounded_to_a_half_before_a_product():
    check(lambda x: (x * 1e5, x / 1e5), torch.tensor([1e-3, 0.25, 6e4]).half())


def test_selection_and_clamping():
    def function(x, y):
        picked = torch.where(x > 0, x, y), torch.where(x > y, 1, x), x.masked_fill(y < 0, -INF)
        clamped = x.clamp(-0.5, 0.5), x.clamp(min=y), x.clamp(max=0), x.clamp(1, -1)
        return picked, clamped, torch.add(x, y, alpha=3), torch.rsub(x, y, alpha=2), x.lerp(y, 0.3)

    check(function, weight(4, 5), weight(5))


def test_casts():
    dtypes = [torch.bool, torch.uint8, torch.int8, torch.int32, torch.int64, *FLOATS]
    x = torch.tensor([0, 0.4, 1, 2.7, 100.5], dtype=torch.float64)
    check(lambda x, y: [z.to(dtype) for z in (x, y) for dtype in dtypes], x, integers(-999, 999, 9))


def test_activations_and_their_gradients():
    def function(x):
        smooth = F.gelu(x), F.gelu(x, approximate="tanh"), F.silu(x), F.softplus(x, 2, 3), x.tanh()
        return smooth, x.sigmoid(), F.elu(x), F.leaky_relu(x), x.relu(), F.relu6(x), F.hardswish(x)

    check(function, (normal(3, 17) * 3).requires_grad_())


def test_creation():
    def function(x):
        ranges = torch.arange(5), torch.arange(2, 9), torch.arange(1, -1, -0.3), torch.arange(0)
        filled = torch.full((2, 3), 2.7, dtype=torch.int32), torch.ones_like(x), x.new_zeros(())
        return ranges, filled, torch.eye(3), torch.tensor([1.5, 2]) * x[0, 0], x.tril(-1)

    check(function, normal(3, 4))
