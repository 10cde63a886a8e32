"""Scaled dot-product attention, on tensors of [batch, heads, positions, features]."""

import math

from cinn._torch.converters.activations import softmax_and_logsumexp
from cinn._torch.converters.table import Results, Table, aten
from cinn._torch.layout import Unsupported
from cinn._torch.recorder import Recorder
from cinn.frontend import Variable

TABLE = Table()


def _operands(
    r: Recorder, q: Variable, k: Variable, v: Variable, dropout: float
) -> tuple[Variable, Variable, Variable]:
    """Widened, and with a head of keys and values for each head of queries."""
    if dropout:
        raise Unsupported("dropout")
    sharing = q.shape()[1] // k.shape()[1]
    if sharing > 1:
        k, v = r.b.repeat(k, sharing, 1), r.b.repeat(v, sharing, 1)
    return r.widen(q), r.widen(k), r.widen(v)


def _scale(q: Variable, given: float | None) -> float:
    return 1 / math.sqrt(q.shape()[-1]) if given is None else given


def _scores(
    r: Recorder, q: Variable, k: Variable, is_causal: bool, mask: Variable | None, scale: float
) -> Variable:
    scores = r.b.matmul(q, k, transpose_y=True, alpha=scale)
    if is_causal:
        # Compared in every head, since a mask that the heads shared would be stored.
        shape = scores.shape()
        query, key = (r.broadcast(r.positions(shape, axis, "int32"), shape) for axis in (2, 3))
        scores = r.where(key <= query, scores, -math.inf)
    return scores if mask is None else scores + r.cast(mask, scores.type())


@TABLE.converts(aten._scaled_dot_product_flash_attention_for_cpu.default)
def attention(
    r: Recorder,
    out: Results,
    q: Variable,
    k: Variable,
    v: Variable,
    dropout: float,
    is_causal: bool,
    mask: Variable | None,
    scale: float | None,
) -> list[Variable | None]:
    q, k, v = _operands(r, q, k, v, dropout)
    scores = _scores(r, q, k, is_causal, mask, _scale(q, scale))
    if 1 not in out.used:
        # cinn's own softmax folds into the product, but gives NaN for a row that is all -inf.
        is_masked = r.equals(r.reduce(r.b.reduce_max, scores, [3]), -math.inf)
        return [r.where(is_masked, 0, r.b.matmul(r.b.softmax(scores), v)), None]
    weights, logsumexp = softmax_and_logsumexp(r, scores, [3])
    return [r.b.matmul(weights, v), r.reshape(logsumexp, out[1].shape)]


@TABLE.converts(aten._scaled_dot_product_flash_attention_for_cpu_backward.default)
def attention_backward(
    r: Recorder,
    out: Results,
    dy: Variable,
    q: Variable,
    k: Variable,
    v: Variable,
    y: Variable,
    logsumexp: Variable,
    dropout: float,
    is_causal: bool,
    mask: Variable | None,
    scale: float | None,
) -> list[Variable]:
    q, k, v = _operands(r, q, k, v, dropout)
    dy, scale = r.widen(dy), _scale(q, scale)
    scores = _scores(r, q, k, is_causal, mask, scale)
    weights = r.b.exp(scores - r.b.expand_dims(logsumexp, [3]))
    dweights = r.b.matmul(dy, v, transpose_y=True)
    dscores = weights * (dweights - r.sum(dy * r.widen(y), [3]))

    def over_shared_heads(gradient: Variable, shape: tuple[int, ...]) -> Variable:
        sharing = gradient.shape()[1] // shape[1]
        groups = r.reshape(gradient, [*shape[:2], sharing, *shape[2:]])
        return gradient if sharing == 1 else r.reshape(r.sum(groups, [2]), shape)

    return [
        r.b.matmul(dscores, k, alpha=scale),
        over_shared_heads(r.b.matmul(dscores, q, transpose_x=True, alpha=scale), out[1].shape),
        over_shared_heads(r.b.matmul(weights, dy, transpose_x=True), out[2].shape),
    ]
