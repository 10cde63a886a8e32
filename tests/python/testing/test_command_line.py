"""`python -m cinn.testing FILE`."""

import pytest

import cinn
from support.processes import run_python


def run_harness(*arguments):
    return run_python("-m", "cinn.testing", *arguments)


def test_runs_a_script_without_importing_any_framework(write_script):
    done = run_harness("--target", "host", write_script())
    assert done.returncode == 0, done.stdout
    assert "Ran 6 tests" in done.stdout
    assert "finished with []" in done.stdout


def test_a_mismatch_ends_the_script_with_status_one(write_script):
    done = run_harness(write_script(factor=3))
    assert done.returncode == 1
    assert "FAILED (failures=6)" in done.stdout
    assert "10 of 10 elements differ" in done.stdout
    assert "case: {'shape': [2, 5], 'dtype': 'int64'}" in done.stdout
    assert "finished" not in done.stdout


def test_run_skipped_turns_skip_if_off(write_script):
    script = write_script(factor=3, skipped=True)
    skipping, running = run_harness(script), run_harness("--run-skipped", script)
    assert (skipping.returncode, running.returncode) == (0, 1)
    assert "OK (skipped=6)" in skipping.stdout
    assert "FAILED (failures=6)" in running.stdout


def test_later_arguments_go_to_the_script(write_script):
    done = run_harness(write_script(), "--case", "TestScaleAll.Case4")
    assert "Ran 1 test " in done.stdout
    assert "TestScaleAll.Case4 drew" in done.stdout


def test_script_finds_its_neighbours_but_gets_our_op_test(tmp_path):
    (tmp_path / "op_test.py").write_text("raise ImportError('the old harness')")
    (tmp_path / "neighbour.py").write_text(
        "from op_test import OpTest\n"
        "class TestNothing(OpTest):\n"
        "    def test_target(self): print(self.target.arch)\n"
    )
    script = tmp_path / "script.py"
    script.write_text("import unittest\nfrom neighbour import TestNothing\nunittest.main()")
    done = run_harness("--target", "host", script)
    assert done.returncode == 0, done.stdout
    assert str(cinn.DefaultHostTarget().arch) in done.stdout


@pytest.mark.parametrize(
    ("source", "status"), [("exit()", 0), ("exit(7)", 1), ("exit('why')", 1), ("1 / 0", 1)]
)
def test_status_is_zero_or_one(tmp_path, source, status):
    (tmp_path / "script.py").write_text(source)
    assert run_harness(tmp_path / "script.py").returncode == status


def test_a_missing_file_is_named(tmp_path):
    done = run_harness(tmp_path / "absent.py")
    assert done.returncode == 1
    assert f"no such file: {tmp_path / 'absent.py'}" in done.stdout


@pytest.mark.skipif(cinn.is_compiled_with_cuda(), reason="the cuda target can be used")
def test_cuda_is_refused_rather_than_replaced_by_the_host(write_script):
    done = run_harness("--target", "cuda", write_script())
    assert done.returncode == 1
    assert "the cuda target cannot be used" in done.stdout
