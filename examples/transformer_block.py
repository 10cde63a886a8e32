"""A causal transformer block on token embeddings, checked against NumPy in float64.

Usage: transformer_block.py [host | cuda]
"""

import math
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

import cinn
from cinn.frontend import NetBuilder, Variable

Array = NDArray[Any]

BATCH, LENGTH, WIDTH, HEADS, VOCABULARY = 2, 48, 128, 4, 1000
HEAD_WIDTH = WIDTH // HEADS
EPSILON = 1e-5

WEIGHT_SHAPES = {
    "embedding": (VOCABULARY, WIDTH),
    "attention_gain": (WIDTH,),
    "attention_shift": (WIDTH,),
    "qkv": (WIDTH, 3 * WIDTH),
    "projection": (WIDTH, WIDTH),
    "mlp_gain": (WIDTH,),
    "mlp_shift": (WIDTH,),
    "up": (WIDTH, 4 * WIDTH),
    "up_bias": (4 * WIDTH,),
    "down": (4 * WIDTH, WIDTH),
}


def causal_attention(b: NetBuilder, qkv: Variable) -> Variable:
    def by_heads(x: Variable) -> Variable:
        return b.transpose(b.reshape(x, [BATCH, LENGTH, HEADS, HEAD_WIDTH]), [0, 2, 1, 3])

    q, k, v = map(by_heads, b.split(qkv, [3], axis=-1))
    scores = b.matmul(q, k, transpose_y=True, alpha=HEAD_WIDTH**-0.5)
    positions = b.arange(0, LENGTH, 1, "int32")
    is_future = b.less_than(b.reshape(positions, [LENGTH, 1]), positions)
    hidden = b.fill_constant([LENGTH, LENGTH], -math.inf, dtype="float32")
    mask = b.select(is_future, hidden, b.fill_constant([LENGTH, LENGTH], 0, dtype="float32"))
    mixed = b.matmul(b.softmax(scores + mask), v)
    return b.reshape(b.transpose(mixed, [0, 2, 1, 3]), [BATCH, LENGTH, WIDTH])


def block(b: NetBuilder, tokens: Variable, w: dict[str, Variable]) -> Variable:
    x = b.lookup_table(w["embedding"], b.expand_dims(tokens, [-1]), padding_idx=-1)
    normal = b.layer_norm(x, w["attention_gain"], w["attention_shift"], EPSILON)
    x = x + b.matmul(causal_attention(b, b.matmul(normal, w["qkv"])), w["projection"])
    normal = b.layer_norm(x, w["mlp_gain"], w["mlp_shift"], EPSILON)
    return x + b.matmul(b.gelu(b.matmul(normal, w["up"]) + w["up_bias"]), w["down"])


def block_in_numpy(tokens: Array, w: dict[str, Array]) -> Array:
    def layer_norm(x: Array, gain: Array, shift: Array) -> Any:
        deviation = np.sqrt(x.var(-1, keepdims=True) + EPSILON)
        return (x - x.mean(-1, keepdims=True)) / deviation * gain + shift

    x: Array = w["embedding"][tokens]
    qkv = layer_norm(x, w["attention_gain"], w["attention_shift"]) @ w["qkv"]
    q, k, v = np.moveaxis(qkv.reshape(BATCH, LENGTH, 3, HEADS, HEAD_WIDTH), 2, 0)
    weights = np.tril(np.exp(np.einsum("bihd,bjhd->bhij", q, k) / math.sqrt(HEAD_WIDTH)))
    mixed = np.einsum("bhij,bjhd->bihd", weights / weights.sum(-1, keepdims=True), v)
    x = x + mixed.reshape(x.shape) @ w["projection"]
    up = layer_norm(x, w["mlp_gain"], w["mlp_shift"]) @ w["up"] + w["up_bias"]
    result: Array = x + (up / 2 * (1 + np.vectorize(math.erf)(up / math.sqrt(2)))) @ w["down"]
    return result


def main(target: str = "host") -> None:
    b = NetBuilder("transformer_block")
    tokens = b.create_input("int64", [BATCH, LENGTH], "tokens")
    weights: dict[str, Variable] = {
        name: b.create_input("float32", shape, name) for name, shape in WEIGHT_SHAPES.items()
    }
    out = block(b, tokens, weights)
    program = b.build()
    executable = cinn.compile(
        program, inputs=[tokens, *weights.values()], outputs=[out], target=target
    )
    print(f"{program.size()} ops became {executable.num_kernels} kernels.")

    rng = np.random.default_rng(0)
    ids = rng.integers(VOCABULARY, size=(BATCH, LENGTH))
    arrays = {
        name: rng.normal(0, 0.2, shape).astype(np.float32) for name, shape in WEIGHT_SHAPES.items()
    }
    (result,) = executable(ids, **arrays)
    expected = block_in_numpy(ids, {name: w.astype(np.float64) for name, w in arrays.items()})
    np.testing.assert_allclose(result, expected, rtol=0, atol=1e-5 * np.abs(expected).max())
    print("The result matches NumPy's.")


if __name__ == "__main__":
    main(*sys.argv[1:])
