"""How far an op's results can move when its terms are combined in another order."""

from collections.abc import Callable

import numpy as np

from cinn._verify.floats import EPSILON, LEAST, narrow, widen
from cinn._verify.steps import Array, Step

# A float32 accumulator takes fewer terms than this, by docs/numerics.md.
_LONGEST_RUN = 512

# Ops that are sums of products. On the magnitudes of their operands, they add those of the terms.
_SUMS = {
    *("reduce_sum", "reduce_mean", "elementwise_add_grad", "matmul", "mul"),
    *("conv", "conv2d", "depthwise_conv2d"),
}
_EXACT = {"reduce_max", "reduce_min", "argmax", "argmin"}
_TRIALS = 4


def margins(step: Step, operands: list[Array], results: list[Array]) -> list[Array]:
    """For each element of each result, as float64. It is infinite where any value is possible."""
    if step.op in _EXACT or (
        step.op == "pool2d" and step.instruction.get_attr_str("pooling_type").lower() == "max"
    ):
        return [np.zeros(y.shape) for y in results]

    dtype = step.operands[0].type()
    terms = 4 + max(x.size for x in operands)
    if dtype == "float64":
        share = terms * EPSILON[dtype]
    else:
        share = min(terms, _LONGEST_RUN) * EPSILON["float32"]

    if step.op in _SUMS:
        totals = _run_changed(step, operands, lambda x: np.where(np.isfinite(x), np.abs(x), 0))
        errors = [share * np.abs(total) for total in totals]
    else:
        errors = _responses(step, operands, results, share)
    if step.op == "reduce_prod":
        errors[0] = np.where(_may_leave_range(step, operands), np.inf, errors[0])

    found = []
    for variable, result, error in zip(step.results, results, errors, strict=True):
        if (dtype := variable.type()) not in EPSILON:
            found.append(np.zeros(result.shape))
            continue
        size = np.nan_to_num(np.abs(widen(result, dtype)), nan=0, posinf=0)
        rounding = (share + EPSILON[dtype]) * size + LEAST[dtype]
        found.append(np.where(np.isnan(error), np.inf, error + rounding))
    return found


def _run_changed(
    step: Step, operands: list[Array], change: Callable[[Array], Array]
) -> list[Array]:
    """Runs the op with `change` applied to its float operands. Both see them as float64."""
    changed = [
        narrow(change(widen(x, dtype)), dtype) if (dtype := variable.type()) in EPSILON else x
        for variable, x in zip(step.operands, operands, strict=True)
    ]
    pairs = zip(step.results, step.run(changed), strict=True)
    return [np.asarray(widen(y, variable.type()), np.float64) for variable, y in pairs]


def _responses(
    step: Step, operands: list[Array], results: list[Array], share: float
) -> list[Array]:
    """Reordering is like moving each operand by `share` of itself, so this tries some such moves.

    A half cannot move so little. It moves further, and the response is scaled back.
    """
    rng = np.random.default_rng(step.position)
    move = max(4 * share, 4 * EPSILON[step.operands[0].type()])
    exact = [widen(y, variable.type()) for variable, y in zip(step.results, results, strict=True)]
    largest = [np.zeros(y.shape) for y in results]
    for _ in range(_TRIALS):
        moved = _run_changed(step, operands, lambda x: x * (1 + rng.uniform(-move, move, x.shape)))
        for position, (y, z) in enumerate(zip(exact, moved, strict=True)):
            is_same = (y == z) | (np.isnan(y) & np.isnan(z))
            largest[position] = np.maximum(largest[position], np.where(is_same, 0, np.abs(z - y)))
    return [4 * share / move * response for response in largest]


def _may_leave_range(step: Step, operands: list[Array]) -> Array:
    """Where the large factors of a product overflow together, or the small ones vanish."""

    def is_ordinary(x: Array) -> Array:
        return np.asarray(np.isfinite(x) & (x != 0))

    (most,) = _run_changed(step, operands, lambda x: np.where(is_ordinary(x), abs(x), 1).clip(1))
    (least,) = _run_changed(
        step, operands, lambda x: np.where(is_ordinary(x), abs(x), 1).clip(0, 1)
    )
    dtype = step.results[0].type()
    return np.asarray(np.isinf(most) | (least < LEAST[dtype] / EPSILON[dtype]))
