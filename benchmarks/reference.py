"""The float64 results of a workload, and how far other results are from them."""

import math
from collections.abc import Sequence

import numpy as np

from programs import in_numpy
from workloads import Array, Workload


def expected_outputs(workload: Workload) -> list[Array]:
    # Integers keep their dtype, so that they wrap as they do in the engines.
    inputs = [x.astype(np.float64) if x.dtype.kind == "f" else x for x in workload.draw_inputs()]
    outputs: list[Array] = getattr(in_numpy, workload.function_name)(*inputs)
    return outputs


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
