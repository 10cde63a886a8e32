"""A product that alone reads a softmax sums its exponentials, and scales the results."""

import re

import numpy as np
import pytest

import cinn
from support.compare import assert_matches, rounding_tolerance
from support.programs import check, evaluate, explain, record, run
from support.samples import uniform

KEYS = 301


def weigh(b, scores, v):
    return b.matmul(b.softmax(scores), v)


def primitives(program, *arrays):
    return explain("primitives", program, *arrays)


def is_folded(program, *arrays):
    return "scaled_exp" in primitives(program, *arrays)


def with_the_softmax(b, scores, v):
    weights = b.softmax(scores)
    return [b.matmul(weights, v), weights]


def in_heads(b, scores, v):
    return b.matmul(b.reshape(b.softmax(b.reshape(scores, [-1, KEYS])), [3, -1, KEYS]), v)


# Each program, and whether it folds.
PROGRAMS = {
    "plain": (weigh, True),
    "reshaped": (in_heads, True),
    "second_factor": (lambda b, s, v: b.matmul(v, b.softmax(s), True, True), True),
    "both_factors": (lambda b, s, v: b.matmul(b.softmax(s), b.softmax(v, [1])), True),
    "some_rows": (lambda b, s, v: b.matmul(b.slice(b.softmax(s), [1], [5], [22]), v), True),
    "along_the_rows": (lambda b, s, v: b.matmul(b.softmax(s, [1]), v), False),
    "fetched": (with_the_softmax, False),
    "beside_its_logarithm": (lambda b, s, v: [weigh(b, s, v), b.log_softmax(s)], False),
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_results(name, dtype):
    program, folds = PROGRAMS[name]
    arrays = uniform(dtype, [3, KEYS, KEYS], -9, 9), uniform(dtype, [3, KEYS, 21], 1, 2)
    assert is_folded(program, *arrays) == folds
    check(program, *arrays, tolerance=rounding_tolerance(dtype, cancels=True))


@pytest.mark.parametrize("queries", [1, 16, 45, 131])
@pytest.mark.parametrize("keys", [33, KEYS, 2309])
def test_attention_with_a_mask_and_a_bias(queries, keys):
    def program(b, q, k, v, mask, bias):
        return b.add(weigh(b, b.add(b.matmul(q, k, transpose_y=True), mask), v), bias)

    q, k = (uniform("float32", [3, rows, 9], -1, 1) for rows in (queries, keys))
    mask = np.triu(np.full([queries, keys], -np.inf, np.float32), keys // 2)
    v, bias = (uniform("float32", shape, 1, 2) for shape in ([3, keys, 21], [21]))
    check(program, q, k, v, mask, bias, tolerance=rounding_tolerance("float32"))


def with_the_scores(b, products, v):
    scores = products * 0.3
    return [weigh(b, scores, v), scores]


# What follows the first product, and whether the exponentials take over its constant.
GAINS = {
    "times": (lambda b, s, v: weigh(b, s * 0.3, v), True),
    "constant_first": (lambda b, s, v: weigh(b, 2.5 * s, v), True),
    "over": (lambda b, s, v: weigh(b, s / 3.0, v), True),
    "reshaped": (lambda b, s, v: weigh(b, b.reshape(s, [3, -1, KEYS]) * 0.3, v), True),
    "negative": (lambda b, s, v: weigh(b, s * -0.3, v), False),
    "zero": (lambda b, s, v: weigh(b, s * 0.0, v), False),
    "reciprocals": (lambda b, s, v: weigh(b, 3.0 / s, v), False),
    "not_a_product": (lambda b, s, v: weigh(b, b.sqrt(s) * 0.3, v), False),
    "fetched": (with_the_scores, False),
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", GAINS)
def test_constants_between_the_products(name, dtype):
    rest, moves = GAINS[name]

    def program(b, q, k, v):
        return rest(b, b.matmul(q, k, transpose_y=True), v)

    q, k = (uniform(dtype, [rows, 5], 0.1, 1.5) for rows in (45, KEYS))
    arrays = q, k, uniform(dtype, [KEYS, 21], 1, 2)
    # The other two are the sum's reciprocal, and the product with it.
    assert len(re.findall(r"= (?:mul|div) ", primitives(program, *arrays))) == (2 if moves else 3)
    check(program, *arrays, tolerance=rounding_tolerance(dtype))


@pytest.mark.parametrize("alpha", [1e-38, 1e-20, 1e-6, 1, 1e6, 1e20, 3e38])
def test_constants_of_any_size(alpha):
    def program(b, q, k, v):
        return weigh(b, b.matmul(q, k, transpose_y=True, alpha=alpha), v)

    q = uniform("float32", [40, 1], 0.5, 1) * np.float32(3 / alpha)
    k, v = uniform("float32", [KEYS, 1], -1, 1), uniform("float32", [KEYS, 21], 1, 2)
    (expected,) = evaluate(program, *(array.astype(np.float64) for array in (q, k, v)))
    np.testing.assert_allclose(run(program, q, k, v)[0], expected, rtol=1e-5)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_each_weight_is_accurate(dtype):
    """Each row has two finite scores, whose weights the product picks out."""
    x = np.linspace(-80, 0, 20_001).astype(dtype)
    scores = np.full([len(x), 9], -np.inf, dtype)
    scores[:, 0], scores[:, 1] = 0, x
    picks = np.eye(9, 3, dtype=dtype)
    assert is_folded(weigh, scores, picks)
    first, second, masked = run(weigh, scores, picks)[0].astype(np.longdouble).T
    errors = np.abs(second / first / np.exp(x.astype(np.longdouble)) - 1)
    assert np.all(errors <= (2.5 - 0.625 * x) * np.finfo(dtype).eps)
    assert not masked.any()


def test_one_score_far_ahead_picks_its_values_exactly():
    scores, v = uniform("float32", [40, KEYS], -1, 1), uniform("float32", [KEYS, 21], 1, 2)
    np.fill_diagonal(scores, 200)
    np.testing.assert_array_equal(run(weigh, scores, v)[0], v[:40])


@pytest.mark.parametrize("size", [1e-33, 3e38])
@pytest.mark.parametrize("spread", [0, 200], ids=["even", "peaked"])
def test_values_at_the_ends_of_the_range(size, spread):
    scores = uniform("float32", [40, KEYS], -1, 1) * np.float32(spread)
    v = uniform("float32", [KEYS, 21], 0.5, 1) * np.float32(size)
    assert is_folded(weigh, scores, v)
    (expected,) = evaluate(weigh, scores.astype(np.float64), v.astype(np.float64))
    np.testing.assert_allclose(run(weigh, scores, v)[0], expected, rtol=1e-5)


def test_special_values_stay_in_their_row_or_column():
    scores, v = uniform("float32", [40, KEYS], -1, 1), uniform("float32", [KEYS, 21], 1, 2)
    scores[1, :200] = scores[2, :] = -np.inf
    scores[3, 300] = np.inf
    scores[4, 0] = v[7, 5] = np.nan
    v[9, 6] = np.inf
    (expected,) = evaluate(weigh, scores, v)
    assert_matches(run(weigh, scores, v)[0], expected, rounding_tolerance("float32"))


@pytest.mark.parametrize("features", [4, 8, 12])
def test_small_heads_are_not_rated_below_their_arithmetic(features):
    """A kernel that seems brief is not shared among the threads."""

    def attention(b, q, k, v):
        return weigh(b, b.matmul(q, k, transpose_y=True), v)

    built, signature = record(attention, *3 * [np.zeros([256, 16, features], np.float32)])
    schedule = cinn.explain(built, **signature, stage="schedule")
    cycles = sum(map(int, re.findall(r"about (-?\d+) cycles", schedule)))
    multiply_adds, most_in_a_cycle = 2 * 256 * 16 * 16 * features, 132 * 128
    assert cycles >= multiply_adds / (32 if signature["target"] == "host" else most_in_a_cycle)
