"""Attention with many queries stores no scores, wherever its operands come from."""

import numpy as np
import pytest

from support.attention import CAUSAL, UNMASKED
from support.compare import rounding_tolerance
from support.programs import check, compile_program
from support.samples import uniform

HEADS, FEATURES = 8, 64
WIDTH = HEADS * FEATURES


def in_heads(b, x, heads=HEADS):
    return b.transpose(b.reshape(x, [-1, heads, FEATURES]), [1, 0, 2])


def one_projection(b, x, w):
    joined = b.matmul(x, b.concat([w, w * 0.5, w * 0.25], 1)) + 0.125
    return b.split(in_heads(b, joined, 3 * HEADS), 3 * [HEADS], 0)


def shared_keys(b, x, _w):
    pair = in_heads(b, b.slice(x, [1], [0], [2 * FEATURES]), 2)
    return in_heads(b, x), *(b.repeat(pair * factor, HEADS // 2, 0) for factor in (0.5, 2.0))


# Each gives the queries, the keys and the values.
OPERANDS = {
    "one_tensor": lambda b, x, w: 3 * [in_heads(b, x)],
    "scaled": lambda b, x, w: [in_heads(b, x) * factor for factor in (0.25, 0.5, 2.0)],
    "one_projection": one_projection,
    "three_projections": lambda b, x, w: [in_heads(b, b.matmul(x, w * f)) for f in (1.0, 0.5, 2.0)],
    "shared_keys": shared_keys,
}

each_mask = pytest.mark.parametrize("attend", [UNMASKED, CAUSAL], ids=["unmasked", "causal"])


def layer(attend, name):
    return lambda b, x, w: attend(b, *OPERANDS[name](b, x, w))


@each_mask
@pytest.mark.parametrize("name", OPERANDS)
def test_results(name, attend):
    x, w = uniform("float32", [261, WIDTH], 0.1, 0.5), uniform("float32", [WIDTH, WIDTH], 0, 0.004)
    check(layer(attend, name), x, w, tolerance=rounding_tolerance("float32"))


@pytest.mark.host_only
@each_mask
@pytest.mark.parametrize("length", [1024, 4096])
@pytest.mark.parametrize("name", OPERANDS)
def test_workspace_is_linear_in_the_length(name, length, attend):
    x, w = np.zeros([length, WIDTH], np.float32), np.zeros([WIDTH, WIDTH], np.float32)
    most = x.nbytes if name == "shared_keys" else 6 * x.nbytes + 3 * w.nbytes
    assert compile_program(layer(attend, name), x, w).workspace_bytes <= most


@pytest.mark.host_only
@each_mask
@pytest.mark.parametrize(
    "sizes", [(16, 256, 4096, 64), (16, 1024, 8192, 128), (1, 2048, 65536, 64)], ids=str
)
def test_no_scores_are_stored_for_many_more_keys_than_queries(sizes, attend):
    heads, queries, keys, features = sizes
    q, k = (np.zeros([heads, length, features], np.float32) for length in (queries, keys))
    assert compile_program(attend, q, k, k).workspace_bytes <= q.nbytes
