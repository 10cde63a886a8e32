"""A seeded run of the fuzzer, and tests of the fuzzer itself. `scripts/fuzz.sh` runs it longer."""

import os
import re
import time
from pathlib import Path

import numpy as np
import pytest

import cinn
from compiler.random_programs import oracle
from compiler.random_programs.campaign import report, shrunk
from compiler.random_programs.generator import MAX_OPS, generate
from compiler.random_programs.inputs import spiked, uniform
from compiler.random_programs.script import Input, Name, Script, Step
from compiler.random_programs.worker import Worker, WorkerError
from support.dtypes import ALL
from support.processes import run_python
from support.processors import where_it_runs
from support.targets import chosen_target

OPS_PAGE = Path(__file__).parents[3] / "docs/ops.md"
TIMEOUT = 600  # Only so that a hang ends.
# On the emulator, a program takes a second or so to build.
SEEDS = [*range(32), *(pytest.param(seed, marks=pytest.mark.host_only) for seed in range(32, 140))]


@pytest.mark.parametrize("seed", SEEDS)
def test_program_is_right(seed):
    if generate(seed).failure():
        with Worker(TIMEOUT) as worker:
            pytest.fail(report(worker, seed) or "it fails only in this process", pytrace=False)


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("cpu", "seed"), [where_it_runs("x86-64", 1000), where_it_runs("x86-64-v3", 2000)]
)
def test_programs_are_right_on_older_instruction_sets(cpu, seed):
    options = ["--seed", seed, "--programs", 20, "--jobs", 1]
    done = run_python("-m", "compiler.random_programs", *options, CINN_CPU=cpu)
    assert done.returncode == 0, done.stdout
    assert "20 of 20 programs are right" in done.stdout


@pytest.mark.host_only
def test_every_op_dtype_and_rank_is_generated():
    families = re.findall(r"^\| \[.*", OPS_PAGE.read_text(), re.MULTILINE)
    ops = set(re.findall(r"`(\w+)`", "".join(families))) - {"create_input"}
    assert len(ops) > 100
    missing = {*ops, *ALL, *range(7)}
    # Large programs and those about images are slow to generate, and have no other ops.
    for seed in (seed for seed in range(3000) if seed % 8 not in (3, 5)):
        steps = generate(seed).steps
        assert 1 <= len(steps) <= MAX_OPS
        for step in steps:
            missing -= {step.op, step.names[0].dtype, len(step.names[0].shape)}
        if not missing:
            break
    assert missing == set()


@pytest.mark.host_only
def test_a_seed_always_gives_the_same_program():
    first, second = generate(5), generate(5)
    assert str(first) == str(second) != str(generate(6))
    assert [x.tobytes() for x in first.arrays()] == [x.tobytes() for x in second.arrays()]


@pytest.mark.host_only
def test_printed_script_runs_on_its_own(tmp_path):
    path = tmp_path / "program.py"
    path.write_text(str(generate(0)))
    done = run_python(path)
    assert done.returncode == 0, done.stdout


def is_compiled(b):
    return isinstance(b, oracle._Recording)


SLIGHT_ERRORS = {
    "exact": (lambda b, x: b.negative(x), 1 + 2**-23),
    "function": (lambda b, x: b.tanh(x), 1 + 2**-23),
    "after_a_sum": (lambda b, x: b.sin(b.reduce_sum(x, [1])), 1 + 2**-23),
    "sum": (lambda b, x: b.reduce_sum(x, [1]), 1.0001),
    "matmul": (lambda b, x: b.matmul(x, x, True), 1.0001),
    "softmax": (lambda b, x: b.softmax(x, [1]), 1.0001),
    "layer_norm": (lambda b, x: b.layer_norm(x, None, None, 1e-5, 1), 1.0001),
}


@pytest.mark.host_only
@pytest.mark.parametrize(("compute", "factor"), SLIGHT_ERRORS.values(), ids=SLIGHT_ERRORS)
def test_oracle_rejects_a_slightly_wrong_result(compute, factor):
    def program(b, x, wrong):
        error = b.fill_constant([1], factor if wrong and is_compiled(b) else 1, dtype="float32")
        return b.multiply(compute(b, x), error)

    x = uniform("float32", [20, 30])
    oracle.check(lambda b, x: program(b, x, wrong=False), x)
    with pytest.raises(AssertionError, match="elements differ"):
        oracle.check(lambda b, x: program(b, x, wrong=True), x)


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("right", "wrong"), [(0.0, -0.0), (np.nan, 1), (1, np.nan), (np.inf, 1e38)]
)
def test_oracle_rejects_a_wrong_special_value(right, wrong):
    def program(b):
        return b.fill_constant([3], wrong if is_compiled(b) else right, dtype="float32")

    with pytest.raises(AssertionError, match="3 of 3 elements differ"):
        oracle.check(program)


@pytest.mark.host_only
def test_oracle_rejects_a_result_that_depends_on_threads(monkeypatch):
    def call(*_, **__):
        return [np.float32([cinn.get_num_threads()])]

    monkeypatch.setattr(oracle, "_call", call)
    with pytest.raises(AssertionError, match=r"one thread 1\.0, 3 threads 3\.0"):
        oracle.check(lambda b: b.fill_constant([1], 1, dtype="float32"))


@pytest.mark.host_only
def test_spiked_inputs_hold_special_values():
    floats = np.concatenate([spiked("float32", [400], 1, 5, seed) for seed in range(12)])
    assert np.isnan(floats).any()
    assert {np.inf, -np.inf} <= set(floats)
    assert np.signbit(floats[floats == 0]).any()
    integers = np.concatenate([spiked("int64", [400], 1, 5, seed) for seed in range(12)])
    assert {-(2**63), 2**63 - 1} <= set(integers.tolist())


@pytest.mark.host_only
def test_worker_survives_a_crash_and_a_hang():
    with Worker(TIMEOUT) as worker:
        with pytest.raises(WorkerError, match="Crash: exit status 3"):
            worker.call(os._exit, 3)
        assert worker.call(chosen_target) == "host"
    with Worker(0.1) as worker, pytest.raises(WorkerError, match="Hang"):
        worker.call(time.sleep, TIMEOUT)


class CrashesOnTanh:
    """Stands in for a worker whose compiler has that fault."""

    def call(self, _, script):
        if any(step.op == "tanh" for step in script.steps):
            raise WorkerError("Crash: exit status -11")


@pytest.mark.host_only
def test_failure_shrinks_to_the_op_that_causes_it():
    x, *values = (Name(f"v{i}", "float32", (4,)) for i in range(6))
    ops = ["relu", "exp", "tanh", "abs", "sin"]
    steps = map(Step, values, ops, zip([x, *values]), [{}] * len(ops))
    script = Script([Input(x, "uniform", -4, 4, 0)], list(steps), [values[0], values[-1]])
    smallest = shrunk(CrashesOnTanh(), script, "Crash: exit status -11")
    assert [step.op for step in smallest.steps] == ["tanh"]
    assert smallest.failure() is None
