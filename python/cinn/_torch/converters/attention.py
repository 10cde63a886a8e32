"""Scaled dot-product attention, on tensors of [batch, heads, positions, features]."""

import math
from dataclasses import dataclass

from cinn._torch.converters.activations import softmax_and_logsumexp
from cinn._torch.converters.table import Results, Table, aten
from cinn._torch.layout import Unsupported
from cinn._torch.recorder import Recorder
from cinn.frontend import Variable

TABLE = Table()

# Each band is more kernels to compile.
_MIN_BAND = 256
_MAX_BANDS = 8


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


@dataclass(frozen=True)
class _Band:
    """Some consecutive queries, and the first keys, which are all that they see."""

    r: Recorder
    first: int
    queries: int
    keys: int

    def of_queries(self, x: Variable) -> Variable:
        return self.r.narrow(x, 2, self.first, self.queries)

    def of_keys(self, x: Variable) -> Variable:
        return self.r.narrow(x, 2, 0, self.keys)

    def scores(
        self, q: Variable, k: Variable, is_causal: bool, mask: Variable | None, scale: float
    ) -> Variable:
        r = self.r
        scores = r.b.matmul(self.of_queries(q), self.of_keys(k), transpose_y=True, alpha=scale)
        if is_causal:
            # Compared in every head, since a mask that the heads shared would be stored.
            shape = scores.shape()
            query, key = (r.broadcast(r.positions(shape, axis, "int32"), shape) for axis in (2, 3))
            scores = r.where(
                key <= (query + self.first if self.first else query), scores, -math.inf
            )
        return scores if mask is None else scores + r.cast(mask, scores.type())


def _bands(r: Recorder, q: Variable, k: Variable, may_cut: bool) -> list[_Band]:
    """Under a causal mask, bands leave out most hidden keys where the compiler cannot."""
    queries, keys = q.shape()[2], k.shape()[2]
    count = min(queries // _MIN_BAND, _MAX_BANDS)
    if not may_cut or count < 2:
        return [_Band(r, 0, queries, keys)]
    length = _MIN_BAND * math.ceil(queries / count / _MIN_BAND)
    return [
        _Band(r, first, min(length, queries - first), min(first + length, queries, keys))
        for first in range(0, queries, length)
    ]


def _joined(r: Recorder, parts: list[Variable]) -> Variable:
    return parts[0] if len(parts) == 1 else r.b.concat(parts, 2)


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
    scale = _scale(q, scale)
    if 1 not in out.used:
        (whole,) = _bands(r, q, k, may_cut=False)
        scores = whole.scores(q, k, is_causal, mask, scale)
        # cinn's own softmax folds into the product, but gives NaN for a row that is all -inf.
        is_masked = r.equals(r.reduce(r.b.reduce_max, scores, [3]), -math.inf)
        return [r.where(is_masked, 0, r.b.matmul(r.b.softmax(scores), v)), None]
    results, logarithms = [], []
    for band in _bands(r, q, k, is_causal and mask is None):
        scores = band.scores(q, k, is_causal, mask, scale)
        weights, logsumexp = softmax_and_logsumexp(r, scores, [3])
        results.append(r.b.matmul(weights, band.of_keys(v)))
        logarithms.append(logsumexp)
    return [_joined(r, results), r.reshape(_joined(r, logarithms), out[1].shape)]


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
    shifts, means = r.b.expand_dims(logsumexp, [3]), r.sum(dy * r.widen(y), [3])
    dq, dk, dv = [], [], []
    for band in _bands(r, q, k, is_causal and mask is None):
        weights = r.b.exp(band.scores(q, k, is_causal, mask, scale) - band.of_queries(shifts))
        dweights = r.b.matmul(band.of_queries(dy), band.of_keys(v), transpose_y=True)
        dscores = weights * (dweights - band.of_queries(means))
        dq.append(r.b.matmul(dscores, band.of_keys(k), alpha=scale))
        dk.append(r.b.matmul(dscores, band.of_queries(q), transpose_x=True, alpha=scale))
        dv.append(r.b.matmul(weights, band.of_queries(dy), transpose_x=True))

    def total(parts: list[Variable], shape: tuple[int, ...]) -> Variable:
        """Over the bands, and over the heads that share their keys."""
        padded = [r.b.pad(x, [0, 0, 0, 0, 0, shape[2] - x.shape()[2], 0, 0]) for x in parts]
        gradient = sum(padded[1:], padded[0])
        sharing = gradient.shape()[1] // shape[1]
        groups = r.reshape(gradient, [*shape[:2], sharing, *shape[2:]])
        return gradient if sharing == 1 else r.reshape(r.sum(groups, [2]), shape)

    return [_joined(r, dq), total(dk, out[1].shape), total(dv, out[2].shape)]
