"""The benchmark's workloads give right results, and are fused as far as they can be."""

import pytest

from engines.cinn_host import compile_workload
from reference import expected_outputs, relative_error
from support.targets import chosen_target
from workloads import AWKWARD, DENSE, STANDARD

# Their sums run over most of the input, so threads share each one and a second kernel may add up
# the parts.
MAY_COMBINE_PARTIAL_SUMS = {"column_sum", "channel_moments"}


def name_of(workload):
    return workload.name


# The emulator would take minutes over a billion products.
DENSE_ON_HOST = [pytest.param(workload, marks=pytest.mark.host_only) for workload in DENSE]


@pytest.mark.parametrize("workload", STANDARD + AWKWARD + DENSE_ON_HOST, ids=name_of)
def test_matches_float64(workload):
    inputs = workload.draw_inputs()
    outputs = compile_workload(workload, chosen_target())(*inputs)
    assert {output.dtype for output in outputs} == {inputs[0].dtype}
    assert relative_error(outputs, expected_outputs(workload)) <= workload.tolerance


@pytest.mark.parametrize(
    "workload", [w for w in STANDARD if w.name not in MAY_COMBINE_PARTIAL_SUMS], ids=name_of
)
def test_is_one_kernel_with_no_workspace(workload):
    executable = compile_workload(workload, chosen_target())
    assert executable.num_kernels == 1
    assert executable.workspace_bytes == 0


@pytest.mark.parametrize(
    "workload", [w for w in STANDARD if w.name in MAY_COMBINE_PARTIAL_SUMS], ids=name_of
)
def test_stores_nothing_but_partial_sums(workload):
    executable = compile_workload(workload, chosen_target())
    (x,) = workload.draw_inputs()
    assert executable.num_kernels <= 2
    # A stored elementwise intermediate would be as large as the input.
    assert executable.workspace_bytes <= x.nbytes // 32
