"""The general suite gives right results, and the size sweep reports what it should."""

import pytest

import sweep
from engines.cinn_host import CinnHost
from reference import expected_outputs, relative_error
from results import Result
from workloads import AWKWARD, GENERAL, SUITES


@pytest.mark.host_only
@pytest.mark.parametrize("workload", [w for w in GENERAL if w not in AWKWARD], ids=lambda w: w.name)
def test_matches_float64(workload):
    engine = CinnHost()
    outputs = list(map(engine.to_numpy, engine.bind(workload, workload.draw_inputs()).call()))
    assert {output.dtype.name for output in outputs} == {workload.result_dtype}
    assert relative_error(outputs, expected_outputs(workload)) <= workload.tolerance


def test_a_name_means_one_workload():
    workloads = [workload for suite in SUITES.values() for workload in suite]
    by_name = {workload.name: workload for workload in workloads}
    assert [by_name[workload.name] for workload in workloads] == workloads


def test_sweep_has_two_sizes_for_each_power_of_ten():
    sizes = [side**2 for side in sweep.sides_up_to(8)]
    assert sizes == pytest.approx([10 ** (half / 2) for half in range(4, 17)], rel=0.03)


@pytest.mark.parametrize(
    ("ours", "peer", "expected"),
    [
        (3, 6, ""),
        (6, 12, "cliff: 2.0x (peers 2.0x)"),
        (9, 6, "cliff: 3.0x (peers 1.0x), loses"),
        (3, 2, "loses"),
    ],
    ids=["steady", "cliff_for_all", "cliff_for_cinn", "loss"],
)
def test_sweep_points_out_cliffs_and_losses(ours, peer, expected):
    smaller = Result("smaller", round_seconds={"cinn": [1], "xla": [2], "eager": [50]})
    result = Result("larger", round_seconds={"cinn": [ours], "xla": [peer], "eager": [50]})
    assert sweep.remarks(result, smaller, growth=3) == expected
