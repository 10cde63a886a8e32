"""Attention under a causal mask leaves out the keys that a task's queries cannot see."""

import re

import numpy as np
import pytest

from support.attention import CAUSAL, attention, where
from support.compare import assert_matches, rounding_tolerance
from support.programs import check, evaluate, explain, run
from support.samples import uniform

# A count of pieces that the task decides, and then a piece of 64 keys.
STOPPING_LOOP = re.compile(r"i\d+ < [^<]*i\d+[^<]*, i\d+ < 64\b(?=:| contracting)")


def operands(heads, queries, keys, features=9, dtype="float32"):
    q, k = (uniform(dtype, [heads, rows, features], -2, 2) for rows in (queries, keys))
    return q, k, uniform(dtype, [heads, keys, features + 12], 1, 2)


def schedule(program, *arrays):
    return explain("schedule", program, *arrays)


def loops_that_stop(program, *arrays):
    stages = [line for line in schedule(program, *arrays).splitlines() if "stage for" in line]
    return sum(bool(STOPPING_LOOP.search(stage)) for stage in stages)


# Each program, and whether keys can be left out.
MASKS = {
    "causal": (CAUSAL, True),
    "float_positions": (where(lambda query, key: key <= query, "float32"), True),
    "strict": (where(lambda query, key: query > key), True),
    "with_a_cache": (where(lambda query, key: key <= query + 40), True),
    "late_start": (where(lambda query, key: key + 100 < query), True),
    "falling": (where(lambda query, key: key < 300 - query), True),
    "steep": (where(lambda query, key: key <= 2 * query), True),
    "window": (where(lambda query, key: (key > query - 70) & (key <= query)), True),
    "negated": (where(lambda query, key: ~(key > query)), True),
    "hidden_first": (attention(lambda b, q, k, x, hidden: b.select(k > q, hidden, x)), True),
    "or_far": (where(lambda query, key: (key <= query) | (key > 290)), False),
    "anticausal": (where(lambda query, key: key >= query), False),
    "wrapping_positions": (where(lambda query, key: key <= query, "uint8"), False),
    "rounded_positions": (where(lambda query, key: key <= query, "bfloat16"), False),
    "finite_filler": (attention(lambda b, q, k, x, _: b.select(k <= q, x, x * 0.5)), False),
}


@pytest.mark.parametrize("name", MASKS)
def test_masks(name):
    check(MASKS[name][0], *operands(2, 301, 333), tolerance=rounding_tolerance("float32"))


@pytest.mark.host_only
@pytest.mark.parametrize("name", MASKS)
def test_both_products_and_the_softmax_stop(name):
    program, stops = MASKS[name]
    assert loops_that_stop(program, *operands(4, 1024, 1024, 64)) == (4 if stops else 0)


@pytest.mark.host_only
@pytest.mark.parametrize("queries", [100, 128, 200, 255])
def test_fewer_queries_stop_too(queries):
    assert loops_that_stop(CAUSAL, *operands(16, queries, 256, 64)) == 4


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "sizes",
    [(1, 256, 256), (3, 33, 257), (1, 700, 300), (2, 513, 511), (1, 40, 2309), (1, 1100, 1100, 70)],
    ids=str,
)
def test_shapes(sizes, dtype):
    check(CAUSAL, *operands(*sizes, dtype=dtype), tolerance=rounding_tolerance(dtype))


@pytest.mark.parametrize("cached", [70, 128, 170, 333])
def test_every_query_sees_several_pieces(cached):
    program = where(lambda query, key: key <= query + cached)
    check(program, *operands(2, 300, 768), tolerance=rounding_tolerance("float32"))


@pytest.mark.parametrize("sizes", [(2, 286, 286, 8), (4, 450, 450, 64), (5, 300, 300, 8)], ids=str)
def test_mask_that_differs_by_the_head(sizes):
    def hide(b, query, key, scores, hidden):
        head = b.broadcast_to(b.arange(0, sizes[0], 1, "int32"), list(sizes[:3]), [0])
        return b.select(key <= query + head, scores, hidden)

    check(attention(hide), *operands(*sizes), tolerance=rounding_tolerance("float32"))


def test_values_that_repeat_for_a_whole_piece():
    def program(b, scores, transposed):
        shape = [64, 1100]
        query, key = (b.broadcast_to(b.arange(0, shape[i], 1, "int32"), shape, [i]) for i in (0, 1))
        hidden = b.fill_constant(shape, -np.inf, dtype="float32")
        weights = b.softmax(b.select(key <= query + 366, scores, hidden))
        values = b.slice(b.repeat(b.transpose(transposed, [1, 0]), 64, 0), [0], [0], [1100])
        return b.matmul(b.reverse(weights, [0]), values)

    arrays = (uniform("float32", shape, 1, 2) for shape in ([64, 1100], [8, 18]))
    check(program, *arrays, tolerance=rounding_tolerance("float32"))


def test_special_values_spread_as_if_no_term_were_left_out():
    q, k, v = operands(2, 301, 333)
    v[0, 332, 0] = v[0, 200, 1] = np.nan
    v[0, 64, 2] = v[0, 300, 3] = v[1, 0, 4] = v[1, 301, 5] = np.inf
    v[1, 130, 6] = -np.inf
    q[0, 5, 0] = k[1, 290, 0] = k[0, 320, 0] = np.nan
    (expected,) = evaluate(CAUSAL, q, k, v)
    assert np.isnan(expected[0, 0, :4]).all()
    assert np.isfinite(expected[0, 0, 4:]).all()
    assert_matches(run(CAUSAL, q, k, v)[0], expected, rounding_tolerance("float32"))


def test_other_users_of_the_scores_see_them_all():
    def program(b, q, k, v):
        kept = []

        def hide(b, query, key, scores, hidden):
            masked = b.select(key <= query, scores, hidden)
            kept.extend([b.reduce_max(scores, [2]), b.reduce_min(masked, [2]), masked])
            return masked

        return [attention(hide)(b, q, k, v), *kept]

    q, k, v = operands(2, 301, 333)
    check(program, abs(q), abs(k), v, tolerance=rounding_tolerance("float32"))
