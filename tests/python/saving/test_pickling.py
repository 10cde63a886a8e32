"""Pickles and copies of programs and executables."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cinn
from cinn import _core, _pickling
from cinn.frontend import NetBuilder
from saving.fixture_programs import ARRAYS, FOLDER, expected_results
from saving.running import compiled
from support.processes import run_python

FEATURES = ARRAYS["features"]
SCORES = expected_results("v1_affine")["scores"].tolist()


@pytest.fixture(autouse=True)
def recent(monkeypatch):
    """No test finds what another one unpickled."""
    monkeypatch.setattr(_pickling._recent, "_entries", type(_pickling._recent._entries)())
    return _pickling._recent


def scaling(factor):
    b = NetBuilder()
    b.scale(b.create_input("int32", [], "x"), factor)
    return b.build()


def compilations_in(action):
    before = _core._compilation_count()
    action()
    return _core._compilation_count() - before


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_program_and_executable_survive(affine, protocol):
    program, executable = pickle.loads(pickle.dumps((affine, compiled(affine)), protocol))
    assert str(program) == str(affine)
    assert program.get_output_names() == ["scores", "best"]
    assert executable(features=FEATURES)[0].tolist() == SCORES


def test_pickle_of_a_program_holds_its_file(affine, path):
    affine.save(path)
    assert path.read_bytes() in pickle.dumps(affine)


@pytest.mark.parametrize("kind", [lambda program: program, compiled], ids=["program", "executable"])
def test_damaged_pickle_is_refused(affine, kind):
    damaged = pickle.dumps(kind(affine)).replace(b"matmul", b"matmuL")
    with pytest.raises(ValueError, match="the pickled program is damaged"):
        pickle.loads(damaged)


def test_executable_keeps_the_inputs_and_outputs_that_it_was_compiled_with(builder):
    x, y, unused, _ = (builder.create_input("int32", [], name) for name in ("x", "y", "名", "z"))
    difference = x - y
    builder.constant(np.zeros(100_000))
    executable = cinn.compile(builder.build(), [y, unused, x], [difference, x, difference])
    pickled = pickle.dumps(executable)
    assert len(pickled) < 1000
    loaded = pickle.loads(pickled)
    assert (loaded.input_names, repr(loaded)) == (["y", "名", "x"], repr(executable))
    assert loaded(*np.int32([2, 0, 7])) == (5, 7, 5)
    assert pickle.dumps(loaded) == pickled


def test_changes_to_the_program_do_not_reach_the_pickle_of_its_executable():
    program = scaling(2)
    instruction = program[0]
    executable = compiled(program)
    before = pickle.dumps(executable)
    instruction.set_attr("scale", 3)
    assert pickle.dumps(executable) == before
    assert pickle.loads(pickle.dumps(compiled(program)))(np.int32(5)) == (15,)
    program.apply_pass(["x"], cinn.DefaultHostTarget())
    del program, instruction
    assert pickle.dumps(executable) == before
    assert pickle.loads(before)(np.int32(5)) == (10,)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_copy_of_a_program_has_its_variables_and_changes_by_itself(duplicate):
    program = scaling(2)
    other = duplicate(program)
    other[0].set_attr("scale", 3)
    assert other.get_inputs() + other.get_outputs() == program.get_inputs() + program.get_outputs()
    assert [compiled(each)(np.int32(5)) for each in (program, other)] == [(10,), (15,)]


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_executable_is_its_own_copy(duplicate):
    executable = compiled(scaling(2))
    assert duplicate(executable) is executable


def test_seeded_draws_are_the_same_without_the_ops_that_came_before(builder):
    draws = [builder.randint([8], 0, 2**40, seed=5) for _ in range(2)]
    executable = cinn.compile(builder.build(), [], draws[1:])
    assert pickle.loads(pickle.dumps(executable))()[0].tolist() == executable()[0].tolist()


def test_threads_that_unpickle_one_executable_compile_it_once(affine):
    pickled = pickle.dumps(compiled(affine))
    with ThreadPoolExecutor(4) as pool:
        assert compilations_in(lambda: list(pool.map(pickle.loads, [pickled] * 20))) == 1


def test_executables_that_differ_in_one_element_are_not_confused():
    for last in (1, 2):
        b = NetBuilder()
        b.constant(np.append(np.zeros(1000), last), "same")
        assert pickle.loads(pickle.dumps(compiled(b.build())))()[0][-1] == last


@pytest.mark.parametrize("bound", ["MAX_ENTRIES", "MAX_SAVED_BYTES"])
def test_executable_unpickled_longest_ago_is_forgotten(recent, monkeypatch, bound):
    first, second, third = (pickle.dumps(compiled(scaling(factor))) for factor in (2, 3, 4))
    room = 2 if bound == "MAX_ENTRIES" else 2.5 * len(_core._encode(scaling(2)))
    monkeypatch.setattr(recent, bound, room)
    order = [first, second, first, third, first, second]
    counts = [compilations_in(lambda each=each: pickle.loads(each)) for each in order]
    assert counts == [1, 1, 0, 1, 0, 1]


def test_newest_executable_is_remembered_however_large(recent, monkeypatch):
    monkeypatch.setattr(recent, "MAX_SAVED_BYTES", 1)
    pickled = pickle.dumps(compiled(scaling(2)))
    assert pickle.loads(pickled) is pickle.loads(pickled)


UNPICKLES_AFTER_A_FORK = """
import os, pickle, signal, sys
from pathlib import Path
import numpy as np
import cinn
from cinn import _pickling

with _pickling._recent._lock:  # As if another thread were unpickling.
    if os.fork() == 0:
        signal.alarm(300)
        program, executable = pickle.loads(Path(sys.argv[1]).read_bytes())
        print(executable(np.ones([2, 3], "float32"))[0].tolist(), flush=True)
        os._exit(0)
os.wait()
"""


def test_forked_child_can_unpickle():
    process = run_python("-c", UNPICKLES_AFTER_A_FORK, FOLDER / "v1_affine.pickle")
    assert process.stdout == "[[11.5, 4.25], [11.5, 4.25]]\n"


@pytest.mark.cuda
def test_executable_for_a_gpu_stays_one(affine):
    pickled = pickle.dumps(compiled(affine).on_stream(2))
    assert b"cuda:0" in pickled
    assert pickle.loads(pickled).on_stream(0)(FEATURES)[0].tolist() == SCORES


def test_executable_for_an_absent_gpu_is_refused_and_never_runs_elsewhere(affine):
    saved = _core._encode(affine)
    _pickling.load_executable(saved, "host")
    with pytest.raises((RuntimeError, ValueError), match=r"CUDA|cuda|GPU"):
        _pickling.load_executable(saved, "cuda:999")
