"""pytest collects each generated case as its own test."""

import re

from support.processes import run_python


def run_pytest(script, *options):
    return run_python(
        *("-m", "pytest", "-p", "cinn.testing.pytest_plugin", script.name, *options),
        cwd=script.parent,
        PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
    ).stdout


def test_collects_the_cases_and_not_their_template(write_script):
    lines = run_pytest(write_script(), "--collect-only", "-q").splitlines()
    expected = [f"scale_sweep.py::TestScaleAll.Case{i}::test_results" for i in range(6)]
    assert [line for line in lines if "::" in line] == expected


def test_selected_cases_draw_the_same_data(write_script):
    script = write_script()
    everything, selected = run_pytest(script, "-s"), run_pytest(script, "-s", "-k", "int64")
    assert "6 passed" in everything
    assert "3 passed, 3 deselected" in selected
    draws = re.compile(r"Case[135] drew \d+")
    assert len(draws.findall(selected)) == 3
    assert draws.findall(selected) == draws.findall(everything)


def test_failures_are_reported_from_parallel_workers(write_script):
    script = write_script(factor=3, skipped=True)
    output = run_pytest(script, "-p", "xdist.plugin", "-n", "2", "--cinn-run-skipped")
    assert "6 failed" in output
    assert "case: {'shape': [7], 'dtype': 'float32'}" in output


def test_skip_if_skips(write_script):
    assert "6 skipped" in run_pytest(write_script(factor=3, skipped=True))
