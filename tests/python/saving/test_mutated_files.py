"""A seeded run of the loader's fuzzer. `scripts/fuzz_loader.sh` runs it longer."""

from collections import Counter

import numpy as np
import pytest

import cinn
from cinn.frontend import Program
from compiler.random_programs.worker import Worker
from saving.fixture_programs import FOLDER
from saving.mutated_files.campaign import ACCEPTABLE, outcomes
from saving.mutated_files.oracle import outcome

TIMEOUT = 600  # Only so that a hang ends.


def test_mutated_file_is_refused_or_works():
    with Worker(TIMEOUT) as worker:
        found = outcomes(worker, range(1600), compile_every=8)
    assert {seed: each for seed, each in found.items() if each not in ACCEPTABLE} == {}
    counts = Counter(found.values())
    assert min(counts[kind] for kind in ACCEPTABLE) >= 20, counts


def _fail(*_, **__):
    raise RuntimeError("internal error")


@pytest.mark.parametrize(
    ("load", "seed", "finding"),
    [
        (lambda _, load=Program.load: load(FOLDER / "v1_affine.cinn"), 0, "a damaged file loaded"),
        (lambda _: np.empty(2**30, "uint8"), 1, "MemoryError"),
        (lambda _: int("vague"), 1, "ValueError"),
    ],
)
def test_fuzzer_finds_a_planted_fault_in_the_loader(monkeypatch, path, load, seed, finding):
    monkeypatch.setattr(Program, "load", load)
    assert finding in outcome(seed, path)


def test_fuzzer_finds_a_program_that_loads_and_does_not_compile(monkeypatch, path):
    monkeypatch.setattr(cinn, "compile", _fail)
    assert any("internal error" in outcome(seed, path) for seed in range(100))
