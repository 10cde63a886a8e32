"""The negative log-likelihood, which with `log_softmax` is the cross entropy."""

from typing import NamedTuple

from cinn._torch.converters.indexing import checked
from cinn._torch.converters.table import Results, Table, aten
from cinn._torch.recorder import Recorder, rank
from cinn.frontend import Variable

TABLE = Table()

_NO_REDUCTION, _MEAN = 0, 1


class _Targets(NamedTuple):
    """Each is a column with a row for each sample."""

    classes: Variable
    is_ignored: Variable
    weights: Variable


def _targets(
    r: Recorder, x: Variable, target: Variable, weight: Variable | None, ignored: int
) -> _Targets:
    column = r.along(r.cast(target, "int64"), 0, 2)
    is_ignored = r.equals(column, ignored)
    classes = checked(r, r.where(is_ignored, 0, column), x.shape()[-1])
    if weight is None:
        weights = r.full(column.shape(), 1, x.type())
    else:
        weights = r.b.gather(r.along(r.widen(weight), 0, 2), classes, 0)
    return _Targets(classes, is_ignored, r.where(is_ignored, 0, weights))


@TABLE.converts(aten.nll_loss_forward.default)
def nll_loss(
    r: Recorder,
    out: Results,
    x: Variable,
    target: Variable,
    weight: Variable | None,
    reduction: int,
    ignored: int,
) -> list[Variable]:
    """Gives the loss and the sum of the weights."""
    rows = r.reshape(r.widen(x), [1, *x.shape()][-2:])
    classes, is_ignored, weights = _targets(r, rows, target, weight, ignored)
    losses = r.where(is_ignored, 0, -r.b.gather(rows, classes, 1) * weights)
    if reduction == _NO_REDUCTION and rank(x) == 2:
        return [r.flatten(losses), r.full([], 0, out.dtype)]
    loss, total_weight = (r.reshape(r.sum(z, [0]), []) for z in (losses, weights))
    return [loss / total_weight if reduction == _MEAN else loss, total_weight]


@TABLE.converts(aten.nll_loss_backward.default)
def nll_loss_backward(
    r: Recorder,
    out: Results,
    dy: Variable,
    x: Variable,
    target: Variable,
    weight: Variable | None,
    reduction: int,
    ignored: int,
    total_weight: Variable,
) -> Variable:
    dy = r.along(r.widen(dy), 0, 2)
    if reduction == _MEAN:
        dy = dy / r.widen(total_weight)
    classes, is_ignored, weights = _targets(r, r.widen(x), target, weight, ignored)
    is_target = r.b.equal(classes, r.positions([1, out.shape[-1]], 1))
    return r.reshape(r.where(is_target, r.where(is_ignored, 0, -dy * weights), 0), out.shape)
