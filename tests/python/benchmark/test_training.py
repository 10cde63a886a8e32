"""The training workloads give right results, and the check of random ones can fail."""

import math

import numpy as np
import pytest

from engines.cinn_host import compile_workload
from programs import DROPOUT_PROBABILITY
from reference import error_of_draws, expected_outputs, relative_error
from support.targets import chosen_target
from workloads import TRAINING, classifier_step

DROPOUT, LAYERNORM, STEP = TRAINING
SMALL_STEP = classifier_step(batch=33, features=20, hidden=70, classes=10)


@pytest.mark.parametrize(
    "workload",
    [*(pytest.param(w, marks=pytest.mark.host_only) for w in (DROPOUT, STEP)), SMALL_STEP],
    ids=["dropout", "step", "small_step"],
)
def test_matches_float64_given_its_mask(workload):
    executable, inputs = compile_workload(workload, chosen_target()), workload.draw_inputs()
    assert error_of_draws(workload, executable(*inputs), executable(*inputs)) <= workload.tolerance


@pytest.mark.host_only
def test_layernorm_matches_float64():
    outputs = compile_workload(LAYERNORM, "host")(*LAYERNORM.draw_inputs())
    assert relative_error(outputs, expected_outputs(LAYERNORM)) <= LAYERNORM.tolerance


def test_dropout_is_one_kernel_with_no_workspace():
    executable = compile_workload(DROPOUT, chosen_target())
    assert (executable.num_kernels, executable.workspace_bytes) == (1, 0)


@pytest.mark.host_only
def test_wrong_draws_are_noticed():
    def draw(seed, probability=DROPOUT_PROBABILITY):
        mask = np.random.default_rng(seed).random((33, 70)) >= probability
        return expected_outputs(SMALL_STEP, mask)

    assert error_of_draws(SMALL_STEP, draw(0), draw(1)) == 0
    assert error_of_draws(SMALL_STEP, draw(0), draw(0)) == math.inf
    assert error_of_draws(SMALL_STEP, draw(0), draw(1, probability=0.05)) == math.inf
    with_another_mask = [*draw(1)[:-1], draw(2)[-1]]
    assert error_of_draws(SMALL_STEP, draw(0), with_another_mask) > 1000 * SMALL_STEP.tolerance
