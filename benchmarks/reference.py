"""The float64 results of a workload, and how far other results are from them."""

import math
from collections.abc import Sequence

import numpy as np

from programs import DROPOUT_PROBABILITY, in_numpy
from workloads import Array, Workload

# A fair count strays by this many standard deviations twice in a billion times.
_MOST_DEVIATIONS = 6
_KEPT = np.array(True)


def expected_outputs(workload: Workload, mask: Array = _KEPT) -> list[Array]:
    """Only a random workload reads `mask`."""
    # Integers keep their dtype, so that they wrap as they do in the engines.
    inputs = [x if x.dtype.kind in "iu" else x.astype(np.float64) for x in workload.draw_inputs()]
    function = getattr(in_numpy, workload.function_name)
    outputs: list[Array] = function(mask, *inputs) if workload.is_random else function(*inputs)
    return outputs


def error_of_draws(workload: Workload, first: Sequence[Array], second: Sequence[Array]) -> float:
    """The relative error of the second of two calls of a random workload, given its own mask.

    It is infinite if that mask drops the wrong share, or if the two calls' masks are related.
    """
    mask_of = getattr(in_numpy, f"mask_of_{workload.function_name}")
    inputs = workload.draw_inputs()
    earlier, mask = mask_of(inputs, first), mask_of(inputs, second)
    p = DROPOUT_PROBABILITY
    if not (_has_rate(~mask, p) and _has_rate(~mask & ~earlier, p * p)):
        return math.inf
    return relative_error(second, expected_outputs(workload, mask))


def _has_rate(events: Array, chance: float) -> bool:
    deviation = math.sqrt(events.size * chance * (1 - chance))
    return abs(int(events.sum()) - events.size * chance) <= _MOST_DEVIATIONS * deviation


def relative_error(outputs: Sequence[Array], expected: Sequence[Array]) -> float:
    """The largest relative error in norm; infinite for a NaN, or a wrong shape or layout."""
    if [x.shape for x in outputs] != [x.shape for x in expected]:
        return math.inf
    if not all(x.flags.c_contiguous and np.isfinite(x).all() for x in outputs):
        return math.inf
    return max(
        float(np.linalg.norm(output.astype(np.float64) - exact) / np.linalg.norm(exact))
        for output, exact in zip(outputs, expected, strict=True)
    )
