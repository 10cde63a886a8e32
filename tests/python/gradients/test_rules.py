"""Checks each rule, and the rules of the ops that it records, against central differences."""

import numpy as np
import pytest

from cinn import _core
from gradients.cases import GROUPS
from support.compare import Tolerance, assert_matches
from support.programs import as_list, evaluate, record, run

# Ops that take no floats, or give none.
NOT_DIFFERENTIABLE = """
    constant fill_constant arange gaussian_random uniform_random randint dropout_draw_mask
    equal not_equal greater_than less_than greater_equal less_equal isclose is_nan is_inf is_finite
    logical_and logical_or logical_xor logical_not reduce_all reduce_any argmax argmin argsort
    bitwise_and bitwise_or bitwise_xor bitwise_not left_shift right_shift logical_right_shift
    clz popc quantize dequantize quantized_add quantized_subtract quantized_multiply
"""
# No NetBuilder method records it. Only a saved file can hold it, and those tests check its rule.
ONLY_AFTER_PASSES = {"dropout_apply_mask"}
# Recorded by the rule of the op named, so its own rule is in the second order of that op.
RECORDED_BY_RULES = {"pow_slope": "pow"}

FIRST_STEP, FIRST_TOLERANCE = 1e-6, Tolerance(rtol=1e-7, atol=1e-7)
# A difference of differences loses twice as many digits.
SECOND_STEP, SECOND_TOLERANCE = 1e-4, Tolerance(rtol=1e-5, atol=1e-5)


def central_differences(function, arrays, position, step):
    """The gradient of a function from `arrays` to a number, with respect to one of them."""
    gradient = np.empty_like(arrays[position])
    for index in np.ndindex(gradient.shape):
        values = []
        for offset in (step, -step):
            moved = arrays[position].copy()
            moved[index] += offset
            values.append(function([*arrays[:position], moved, *arrays[position + 1 :]]))
        gradient[index] = (values[0] - values[1]) / (2 * step)
    return gradient


class Check:
    """With random weights w and directions v, the first order is g = d(w . f)/dx. The second is the
    gradient of v . g with respect to x, and to w, which is not zero even for a linear op."""

    def __init__(self, case):
        rng = np.random.default_rng(0)
        self.case = case
        self.varied = [i for i, array in enumerate(case.arrays) if array.dtype == np.float64]
        results = evaluate(case.program, *case.arrays)
        self.floats = [i for i, result in enumerate(results) if result.dtype == np.float64]
        self.weights = [np.asarray(rng.uniform(-1, 1, results[i].shape)) for i in self.floats]
        self.directions = [
            np.asarray(rng.uniform(-1, 1, case.arrays[i].shape)) for i in self.varied
        ]
        self.feeds = [*case.arrays, *self.weights, *self.directions]

    def record(self, b, feeds):
        arguments, weights, directions = (
            [next(feeds) for _ in part]
            for part in (self.case.arrays, self.weights, self.directions)
        )
        results = as_list(self.case.program(b, *arguments))
        varied = [arguments[i] for i in self.varied]
        first = b.grad([results[i] for i in self.floats], varied, weights)
        return first + b.grad(first, varied + weights, directions)

    def expected(self):
        """Yield a label, a value and a tolerance for each result of `record`."""
        arrays = self.case.arrays
        for i in self.varied:
            gradient = central_differences(lambda x: self._weigh(self._f(x)), arrays, i, FIRST_STEP)
            yield f"gradient {i}", gradient, FIRST_TOLERANCE
        for i in self.varied:
            gradient = central_differences(
                lambda x: self._weigh(self._slopes(x, SECOND_STEP)), arrays, i, SECOND_STEP
            )
            yield f"second gradient {i}", gradient, SECOND_TOLERANCE
        for i, slope in enumerate(self._slopes(arrays, FIRST_STEP)):
            yield f"gradient for weight {i}", np.asarray(slope), FIRST_TOLERANCE

    def _f(self, arrays):
        results = evaluate(self.case.program, *arrays)
        return [results[i] for i in self.floats]

    def _weigh(self, results):
        return sum(np.sum(w * result) for w, result in zip(self.weights, results, strict=True))

    def _slopes(self, arrays, step):
        """The derivative of each result along the directions."""
        ends = []
        for offset in (step, -step):
            moved = list(arrays)
            for i, direction in zip(self.varied, self.directions, strict=True):
                moved[i] = np.asarray(arrays[i] + offset * direction)
            ends.append(self._f(moved))
        return [(ahead - behind) / (2 * step) for ahead, behind in zip(*ends, strict=True)]


@pytest.mark.parametrize("group", GROUPS)
def test_two_orders_match_central_differences(group):
    checks = [Check(case) for case in GROUPS[group]]

    def program(b, *feeds):
        remaining = iter(feeds)
        return [gradient for check in checks for gradient in check.record(b, remaining)]

    actual = run(program, *(feed for check in checks for feed in check.feeds))
    expected = [(check.case.name, *item) for check in checks for item in check.expected()]
    for result, (name, label, value, tolerance) in zip(actual, expected, strict=True):
        assert_matches(result, value, tolerance, label=f"{name}: {label}")


@pytest.mark.host_only
def test_every_op_is_checked_or_not_differentiable():
    checked = set()
    for cases in GROUPS.values():
        for case in cases:
            # The last op of a case is its subject. Those before it may not depend on an input.
            program, _ = record(case.program, *case.arrays)
            checked.add(program[program.size() - 1].get_op_type())
    checked |= {op for op, source in RECORDED_BY_RULES.items() if source in checked}
    exempt = set(NOT_DIFFERENTIABLE.split()) | ONLY_AFTER_PASSES
    assert checked == set(_core._op_names()) - exempt
