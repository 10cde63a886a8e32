import numpy as np
import pytest

from cinn import testing
from support.processes import run_python

SCRIPT = """
import unittest
from cinn.common import *
from cinn.frontend import *
from fusion_test import FusionTest
from pass_test import PassTest


class Widening(PassTest):
    def init_input_data(self):
        self.feed_data = {{"x": self.random([4, 5], "float16")}}

    def build_program(self, builder, target):
        x = builder.create_input(self.nptype2cinntype("float16"), [4, 5], "x")
        return [x], [builder.exp(x)]

    def test_counts(self):
        self.check_pass_outputs(pass_diff=-2, test_passes=["AutoCast"], base_passes=["Decomposer"])


class Summing(FusionTest):
    def init_input_data(self):
        self.feed_data = {{"x": self.random([100, 100])}}

    def build_program(self, builder, target):
        x = builder.create_input(Float(32), [100, 100], "x")
        return [x], [builder.reduce_sum(builder.exp(x), dim=[0], keep_dim=False)]

    def test_counts(self):
        self.check_fusion_outputs(group_size={groups})


unittest.main()
"""


class Negation(testing.FusionTest):
    """Adds `drift` more to the result of each program that it records."""

    __test__ = False
    drift = 0

    def init_input_data(self):
        self.feed_data = {"x": np.float32([1e-9, 2e-9])}
        self.bias = 0

    def build_program(self, builder, target):
        x = builder.create_input("float32", [2], "x")
        self.bias += self.drift
        return [x], [builder.scale(builder.identity(x), -1, self.bias)]


@pytest.mark.parametrize(("groups", "status"), [(1, 0), (2, 1)])
def test_script_imports_the_bare_module_names(tmp_path, groups, status):
    script = tmp_path / "counts.py"
    script.write_text(SCRIPT.format(groups=groups))
    process = run_python("-m", "cinn.testing", script)
    assert process.returncode == status, process.stdout
    assert "Ran 2 tests" in process.stdout


def test_sizes_and_outputs_come_from_fresh_programs():
    test = Negation()
    assert [test.get_pass_size([name]) for name in ("RemoveIdentity", "AutoCast")] == [1, 2]
    np.testing.assert_array_equal(test.get_pass_outputs([]), [-test.feed_data["x"]])


def test_wrong_count_fails():
    test = Negation()
    test.check_pass_outputs(1, ["RemoveIdentity"])
    test.check_pass_outputs(-1, ["ExpandZeroDim"], base_passes=[])
    test.check_fusion_outputs(1)
    with pytest.raises(AssertionError, match="remove 0 groups, but 2 became 1"):
        test.check_pass_outputs(0, ["RemoveIdentity"])
    with pytest.raises(AssertionError, match="expected 2 groups after fusion, got 1"):
        test.check_fusion_outputs(2)


@pytest.mark.parametrize(
    "check",
    [
        lambda test, **rule: test.check_pass_outputs(1, ["RemoveIdentity"], **rule),
        lambda test, **rule: test.check_fusion_outputs(1, **rule),
    ],
    ids=["passes", "fusion"],
)
def test_outputs_are_compared_with_no_absolute_tolerance(check):
    test = Negation()
    test.drift = 1e-12
    with pytest.raises(AssertionError, match="atol=0"):
        check(test)
    check(test, max_relative_error=1e-2)
    with pytest.raises(AssertionError, match="must be equal"):
        check(test, max_relative_error=1e-2, all_equal=True)

    test.feed_data["x"][:] = np.nan
    check(test, equal_nan=True)
    with pytest.raises(AssertionError, match="nan"):
        check(test)


def test_mistakes_in_a_subclass_are_named():
    test = Negation()
    test.feed_data = {}
    with pytest.raises(AssertionError, match="no array for input 'x'"):
        test.get_pass_outputs([])
    test.build_program = lambda builder, target: ([], [])
    with pytest.raises(AssertionError, match="one or more outputs"):
        test.run_program()


def test_apply_pass_decomposes_by_default():
    test = Negation()
    test.build_program = lambda builder, target: ([], [builder.relu(builder.constant([1, -1]))])
    program, _, outputs = test.run_program()
    assert test.apply_pass(program, test.target) == program.size() == 3
    assert test.get_cinn_output(program, test.target, [], [], outputs)[0].tolist() == [1, 0]
