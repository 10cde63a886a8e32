"""Files that earlier releases saved still load, and compute what they did."""

import pickle
import pickletools

import pytest

from cinn import _core
from cinn.frontend import Program
from saving import layout
from saving.fixture_programs import FOLDER, PROGRAMS, arrays_of, expected_results
from saving.running import named_results
from support.compare import Tolerance, assert_matches

# The fixtures compute in float64, or exactly.
TOLERANCE = Tolerance(rtol=1e-12, atol=1e-12)


def assert_are_expected(results, name):
    expected = expected_results(name)
    assert list(results) == list(expected)
    for key, result in results.items():
        if expected[key].dtype.name == "bfloat16":
            result = result.view("bfloat16")
        assert_matches(result, expected[key], TOLERANCE, label=key)


@pytest.mark.parametrize("name", PROGRAMS)
def test_fixture_matches_numpy(name):
    program = Program.load(FOLDER / f"{name}.cinn")
    assert_are_expected(named_results(program, **arrays_of(name)), name)


def test_every_fixture_is_checked():
    assert {path.stem for path in FOLDER.glob("*.cinn")} == set(PROGRAMS)


def test_every_op_counts_in_the_result_of_a_fixture():
    missing = set(_core._op_names())
    for name in PROGRAMS:
        program = Program.load(FOLDER / f"{name}.cinn")
        needed = set(program.get_outputs())
        for instruction in reversed(list(program)):
            if needed.intersection(instruction.get_outputs()):
                needed.update(instruction.get_inputs())
                missing.discard(instruction.get_op_type())
    assert not missing, "add a program to saving/fixture_programs.py, as its docstring says"


@pytest.mark.parametrize("name", PROGRAMS)
def test_fixture_follows_the_documented_layout_and_is_saved_alike(name, path):
    saved = (FOLDER / f"{name}.cinn").read_bytes()
    assert layout.write(layout.read(saved)) == saved
    Program.load(FOLDER / f"{name}.cinn").save(path)
    assert path.read_bytes() == saved


def test_pickled_program_and_executable_match_numpy():
    program, executable = pickle.loads((FOLDER / "v1_affine.pickle").read_bytes())
    arrays = arrays_of("v1_affine")
    assert_are_expected(named_results(program, **arrays), "v1_affine")
    results = dict(zip(["scores", "best"], executable(**arrays), strict=True))
    assert_are_expected(results, "v1_affine")


def test_pickles_name_nothing_that_the_fixture_does_not():
    def texts(pickled):
        return {each for _, each, _ in pickletools.genops(pickled) if isinstance(each, str)}

    old = (FOLDER / "v1_affine.pickle").read_bytes()
    assert texts(old) == {"cinn._pickling", "load_program", "load_executable", "host"}
    assert texts(pickle.dumps(pickle.loads(old))) == texts(old)
