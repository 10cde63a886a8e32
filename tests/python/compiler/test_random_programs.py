"""Random whole programs agree with NumPy. See random_programs/ for how to run more of them."""

import platform
from pathlib import Path

import numpy as np
import pytest

from compiler.random_programs.bounds import BoundsBuilder, check_within_bounds
from compiler.random_programs.generator import generate, report
from support.processes import run_python
from support.samples import uniform


@pytest.mark.parametrize("seed", range(240))
def test_program_matches_numpy(seed):
    problem = report(seed)
    if problem:
        pytest.fail(problem, pytrace=False)


@pytest.mark.host_only
@pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86 instruction sets")
@pytest.mark.parametrize(("cpu", "first_seed"), [("x86-64", 1000), ("x86-64-v3", 2000)])
def test_programs_match_numpy_on_older_instruction_sets(cpu, first_seed):
    if cpu == "x86-64-v3" and "avx2" not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip("this processor cannot run AVX2")
    done = run_python("-m", "compiler.random_programs", first_seed, first_seed + 60, CINN_CPU=cpu)
    assert done.returncode == 0, done.stdout
    assert "60 of 60 programs are right" in done.stdout


@pytest.mark.host_only
def test_printed_script_runs_on_its_own(tmp_path):
    path = tmp_path / "program.py"
    path.write_text(str(generate(0)))
    done = run_python(path)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("op", ["identity", "tanh"])
def test_bounds_reject_a_slightly_wrong_program(op):
    def program(b, x):
        result = getattr(b, op)(x)
        return result if isinstance(b, BoundsBuilder) else b.scale(result, 1.00003)

    with pytest.raises(AssertionError, match="50 of 50 elements differ"):
        check_within_bounds(program, uniform("float32", [50]))


def test_a_seed_always_gives_the_same_program():
    first, second = generate(5), generate(5)
    assert str(first) == str(second) != str(generate(6))
    assert all(map(np.array_equal, first.arrays(), second.arrays()))
