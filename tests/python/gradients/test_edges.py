"""Gradients at kinks, ties and extreme values, and in the narrower dtypes."""

import numpy as np
import pytest

from support.compare import Tolerance, assert_matches, rounding_tolerance
from support.dtypes import HALVES
from support.programs import run

INF = np.inf
FAR = [-200, 200]


def pool_rows(b, x):
    return b.pool2d(b.reshape(x, [1, 1, 1, 4]), "max", [1, 2])


# A name, our program, PyTorch's, the inputs, and their gradients when all of grad_outputs are 1.
EDGES = [
    ("relu", lambda b, x: b.relu(x), lambda t, x: t.relu(x), [[0, -INF, INF]], [[0, 0, 1]]),
    ("abs", lambda b, x: b.abs(x), lambda t, x: t.abs(x), [[0, -1]], [[0, -1]]),
    ("relu6", lambda b, x: b.relu6(x), lambda t, x: t.nn.ReLU6()(x), [[0, 3, 6]], [[0, 1, 0]]),
    ("clip", lambda b, x: b.clip(x, 0, 1), lambda t, x: x.clip(0, 1), [[0, 0.5, 1]], [[0, 1, 0]]),
    ("sigmoid", lambda b, x: b.sigmoid(x), lambda t, x: t.sigmoid(x), [FAR], [[0, 0]]),
    ("tanh", lambda b, x: b.tanh(x), lambda t, x: t.tanh(x), [FAR], [[0, 0]]),
    ("silu", lambda b, x: b.silu(x), lambda t, x: t.nn.SiLU()(x), [FAR], [[0, 1]]),
    ("gelu", lambda b, x: b.gelu(x), lambda t, x: t.nn.GELU()(x), [FAR], [[0, 1]]),
    (
        "softplus",
        lambda b, x: b.softplus(x),
        lambda t, x: t.nn.Softplus()(x),
        [[*FAR, 0]],
        [[0, 1, 0.5]],
    ),
    ("sqrt", lambda b, x: b.sqrt(x), lambda t, x: t.sqrt(x), [[0, INF]], [[INF, 0]]),
    (
        "max",
        lambda b, x, y: b.max(x, y),
        lambda t, x, y: t.maximum(x, y),
        [[1, 2, INF], [1, 3, INF]],
        [[0.5, 0, 0.5], [0.5, 1, 0.5]],
    ),
    (
        "min",
        lambda b, x, y: b.min(x, y),
        lambda t, x, y: t.minimum(x, y),
        [[1, 2], [1, 3]],
        [[0.5, 1], [0.5, 0]],
    ),
    (
        "reduce_max",
        lambda b, x: b.reduce_max(x),
        lambda t, x: x.max(),
        [[3, 1, 3, 3, 3]],
        [[0.25, 0, 0.25, 0.25, 0.25]],
    ),
    ("least NaN", lambda b, x: b.reduce_min(x), lambda t, x: x.min(), [[1, np.nan]], [[0, 1]]),
    ("product", lambda b, x: b.reduce_prod(x), lambda t, x: x.prod(), [[2, 0, 3]], [[0, 6, 0]]),
    (
        "pow",
        lambda b, x, y: b.pow(x, y),
        lambda t, x, y: x**y,
        [[0, 0, 0, 0, -2], [0, 0.5, 1, 2, 3]],
        [[0, INF, 1, 0, 12], [0, 0, 0, 0, np.nan]],
    ),
    (
        "mod",
        lambda b, x, y: b.mod(x, y),
        lambda t, x, y: x % y,
        [[6, -7], [3, 2]],
        [[1, 1], [-2, 4]],
    ),
    ("atan2", lambda b, x, y: b.atan2(x, y), lambda t, x, y: x.atan2(y), [[0], [0]], [[0], [0]]),
    (
        "masked softmax",
        lambda b, x: b.slice(b.softmax(x), [0], [0], [1]),
        lambda t, x: x.softmax(0)[0],
        [[200, -INF, 200]],
        [[0.25, 0, -0.25]],
    ),
    (
        "masked log_softmax",
        lambda b, x: b.slice(b.log_softmax(x), [0], [0], [1]),
        lambda t, x: x.log_softmax(0)[0],
        [[200, -INF, 200]],
        [[0.5, 0, -0.5]],
    ),
    (
        "unselected branch",
        lambda b, x: b.select(b.is_finite(b.log(x)), b.log(x), x),
        lambda t, x: t.where(x > 0, x.log(), x),
        [[-1, 2]],
        [[1, 0.5]],
    ),
    (
        "infinity behind relu",
        lambda b, x: b.sqrt(b.relu(x)),
        lambda t, x: x.relu().sqrt(),
        [[-1, 0, 4]],
        [[0, 0, 0.25]],
    ),
    (
        "constant row",
        lambda b, x: b.slice(b.layer_norm(x, epsilon=0.25), [0], [0], [1]),
        lambda t, x: t.layer_norm(x, [2], eps=0.25)[0],
        [[5, 5]],
        [[1, -1]],
    ),
    (
        "equal keys",
        lambda b, x: b.slice(b.sort(x, 0, False), [0], [0], [1]),
        lambda t, x: x.sort(descending=True, stable=True)[0][0],
        [[1, 2, 2]],
        [[0, 1, 0]],
    ),
    (
        "equal cells",
        pool_rows,
        lambda t, x: t.max_pool1d(x[None], 2, 1),
        [[1, 1, 2, 2]],
        [[1, 0, 2, 0]],
    ),
    (
        "cholesky",
        lambda b, x: b.cholesky(b.reshape(x, [2, 2])),
        lambda t, x: t.linalg.cholesky(x.reshape(2, 2)),
        [[1, 0, 0, 1]],
        [[0.5, 0.5, 0.5, 0.5]],
    ),
    (
        "dropping all",
        lambda b, x: b.dropout(x, 1.0, "upscale_in_train")[0],
        lambda t, x: t.dropout(x, 1.0, True),
        [[1, 2]],
        [[0, 0]],
    ),
]
UNDERFLOW = Tolerance(rtol=1e-6, atol=1e-30)


def arrays_of(lists):
    return [np.array(values, np.float32) for values in lists]


@pytest.mark.parametrize("part", range(8))
def test_conventions(part):
    edges = EDGES[part::8]

    def program(b, *feeds):
        remaining = iter(feeds)
        for _, ours, _, inputs, _ in edges:
            variables = [next(remaining) for _ in inputs]
            yield from b.grad(ours(b, *variables), variables)

    feeds = [array for *_, inputs, _ in edges for array in arrays_of(inputs)]
    expected = [(name, array) for name, *_, grads in edges for array in arrays_of(grads)]
    actual = run(lambda *arguments: list(program(*arguments)), *feeds)
    for result, (name, gradient) in zip(actual, expected, strict=True):
        assert_matches(result, gradient, UNDERFLOW, label=name)


@pytest.mark.peers
@pytest.mark.host_only
@pytest.mark.parametrize("edge", EDGES, ids=lambda edge: edge[0])
def test_conventions_are_those_of_pytorch(edge):
    import torch

    *_, theirs, inputs, expected = edge
    tensors = [torch.tensor(array, requires_grad=True) for array in arrays_of(inputs)]
    gradients = torch.autograd.grad(theirs(torch, *tensors).sum(), tensors)
    for gradient, ours in zip(gradients, arrays_of(expected), strict=True):
        assert_matches(ours, gradient.numpy(), UNDERFLOW)


def test_second_derivatives_vanish_far_out():
    def program(b, x):
        results = [b.sigmoid(x), b.tanh(x), b.silu(x), b.gelu(x), b.softplus(x)]
        return [b.grad(b.grad(y, x), x)[0] for y in results]

    for result in run(program, *arrays_of([FAR])):
        assert_matches(result, np.zeros(2, np.float32), UNDERFLOW)


def test_second_order_of_max_pooling_picks_the_same_cells():
    def program(b, x, dy, directions):
        y = b.pool2d(x, "max", [1, 2], padding=[0, 2])
        return b.grad(b.grad(y, x, dy), dy, directions)

    rows = arrays_of([[1, 1, -0.0, 0, -INF], np.ones(8), [1, 2, 3, 4, 5]])
    (result,) = run(program, *(row.reshape(1, 1, 1, -1) for row in rows))
    assert result.ravel().tolist() == [0, 1, 1, 2, 3, 4, 5, 0]


def test_unseeded_dropout_uses_the_mask_of_the_same_call():
    def program(b, x, dy):
        y, mask = b.dropout(x, 0.75, "upscale_in_train")
        return [mask, *b.grad(y, x, dy)]

    dy = np.arange(1, 1001).astype("float16")
    mask, dx = run(program, np.ones_like(dy), dy)
    assert 0 < mask.sum() < mask.size
    assert_matches(dx, 4 * dy * mask)


@pytest.mark.parametrize("dtype", HALVES)
def test_halves_round_once(dtype):
    def program(b, x, bias, dy):
        return [
            *b.grad(b.tanh(x), x, dy),
            *b.grad(b.scale(x + bias, 0.3), bias, dy),
            *b.grad(b.cast(x, "float64") * 0.3, x),
        ]

    rng = np.random.default_rng(0)
    x, dy = (rng.uniform(*ends, [3000, 2]).astype(dtype) for ends in [(-3, 3), (0.5, 1)])
    exact_x, exact_dy = x.astype(np.float64), dy.astype(np.float64)
    expected = [exact_dy / np.cosh(exact_x) ** 2, 0.3 * exact_dy.sum(0), np.full(x.shape, 0.3)]
    for actual, exact in zip(run(program, x, x[0], dy), expected, strict=True):
        assert_matches(actual, exact.astype(dtype), rounding_tolerance(dtype))


@pytest.mark.host_only
@pytest.mark.parametrize("is_test", [False, True])
@pytest.mark.parametrize(
    "dtypes", [("float64", "float32"), ("float32", "float64"), ("float16", "float32")], ids=str
)
def test_batch_norm_with_parameters_of_another_dtype(dtypes, is_test):
    """The same program in float64 alone is checked against central differences."""

    def program(b, x, dy, scale, variance):
        y = b.batchnorm(x, scale, scale, scale, variance, is_test=is_test)[0]
        others = b.batch_norm_grad(dy, x, scale, scale, variance)[:2]
        return b.grad([y, *others], [x, scale, variance], [dy, dy, None])

    rng = np.random.default_rng(0)
    arrays = [
        *rng.standard_normal([2, 2, 3, 2, 2]).astype(dtypes[0]),
        *rng.uniform(0.5, 2, [2, 3]).astype(dtypes[1]),
    ]
    expected = run(program, *(array.astype(np.float64) for array in arrays))
    actual = run(program, *arrays)
    for result, exact, dtype in zip(actual, expected, [*dtypes, dtypes[1]], strict=True):
        assert_matches(result, exact.astype(dtype), rounding_tolerance(dtype, cancels=True))
