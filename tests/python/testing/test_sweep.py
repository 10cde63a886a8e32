"""How `TestCaseHelper` and `run_test` generate, select and run cases."""

import sys

import numpy as np
import pytest

from cinn import testing


@pytest.fixture
def ran(monkeypatch):
    """The tests that have run, in order."""
    monkeypatch.setattr(sys, "argv", ["script.py", "-v", "--other", "1"])
    return []


@pytest.fixture
def template(ran):
    class Template(testing.OpTest):
        def test_case(self):
            ran.append(self)
            self.drawn = self.random([1], "float64")[0]
            assert not getattr(self, "case", {}).get("fails")

    return Template


def sweep(template, class_name="Case", **lists):
    members = {"cls": template, "class_name": class_name, **lists}
    return type("Sweep", (testing.TestCaseHelper,), members)()


def numbers(count):
    return [{"n": n} for n in range(count)]


def test_cases_are_the_product_of_the_lists_that_have_items(template, ran):
    class Sweep(testing.TestCaseHelper):
        def init_attrs(self):
            self.class_name = "Case"
            self.cls = template
            self.inputs = [{"a": 1, "b": 0}, {"a": 2, "b": 0}]
            self.dtypes = []
            self.attrs = [{"b": 3}]
            self._register_custom_attrs([{"c": 4}, {"c": 5}])

    helper = Sweep()
    helper.run()
    assert [type(test).__name__ for test in ran] == [f"Sweep.Case{i}" for i in range(4)]
    expected = [{"a": a, "b": 3, "c": c} for a in (1, 2) for c in (4, 5)]
    assert [test.case for test in ran] == expected
    helper.run()
    assert [test.case for test in ran] == expected * 2


def test_cases_are_fresh_dicts_of_the_same_values(template, ran):
    inputs = [{"shape": [1, 2]}]
    sweep(template, inputs=inputs, attrs=[{}, {}]).run()
    ran[0].case["added"] = True
    assert inputs == [ran[1].case] == [{"shape": [1, 2]}]
    assert ran[0].case["shape"] is inputs[0]["shape"]


def test_cases_share_one_random_stream(template, ran):
    sweep(template, inputs=numbers(3)).run()
    assert [test.drawn for test in ran] == np.random.RandomState(1234).uniform(size=3).tolist()


def test_a_failure_exits_after_every_case_has_run(template, ran):
    with pytest.raises(SystemExit) as stop:
        sweep(template, inputs=[{"fails": True}, {}]).run()
    assert (stop.value.code, len(ran)) == (1, 2)


@pytest.mark.parametrize(
    ("class_name", "arguments", "expected"),
    [
        ("Case", ["--case", "Sweep.Case11,Other.Case1,Sweep.Case0"], [11, 0]),
        ("Case", ["--case=Sweep.AnyName3"], [3]),
        ("Case", ["--case", "SweepTwo.Case1"], []),
        ("Relu6", ["--case", "Sweep.Relu62"], [2]),
    ],
)
def test_case_option_selects(template, ran, class_name, arguments, expected):
    sys.argv += arguments
    sweep(template, class_name, inputs=numbers(12)).run()
    assert [test.case["n"] for test in ran] == expected


@pytest.mark.parametrize("name", ["Sweep.Case3", "Sweep.Case", "Sweep"])
def test_case_option_rejects_a_case_that_does_not_exist(template, name):
    sys.argv += ["--case", name]
    with pytest.raises(ValueError, match=f"'{name}' must end in a number from 0 to 2"):
        sweep(template, inputs=numbers(3)).run()


def test_a_missing_attribute_is_named(ran):
    with pytest.raises(TypeError, match="init_attrs must set 'class_name'"):
        testing.TestCaseHelper().run()


def test_run_test_takes_a_class_or_a_list_and_ignores_the_case_option(template, ran):
    sys.argv += ["--case", "Other.Case0"]
    testing.run_test(template)
    failing = type("Failing", (template,), {"case": {"fails": True}})
    with pytest.raises(SystemExit) as stop:
        testing.run_test([failing, template])
    assert stop.value.code == 1
    assert [type(test) for test in ran] == [template, failing, template]
