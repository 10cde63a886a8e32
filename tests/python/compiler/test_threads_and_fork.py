"""Results do not depend on which threads compute them, or how many."""

import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cinn
from support.compare import assert_matches
from support.programs import check, compile_program, evaluate
from support.samples import uniform, whole_numbers


@pytest.fixture(autouse=True)
def several_threads():
    before = cinn.get_num_threads()
    cinn.set_num_threads(3)
    yield
    cinn.set_num_threads(before)


def two_kernels(b, x):
    """The column sums need a workspace, which concurrent calls must not share."""
    return b.subtract(b.transpose(x, [1, 0]), b.reduce_sum(x, [0]), 0)


def data(seed):
    return whole_numbers("float32", [1031, 257], 1, 9, seed)


def assert_right(executable, x):
    assert_matches(*executable(x), *evaluate(two_kernels, x))


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("program", "shape"),
    [
        pytest.param(lambda b, x: b.tanh(b.exp(x)), [1_000_003], id="pointwise"),
        pytest.param(lambda b, x: b.transpose(b.exp(x), [1, 0]), [1031, 521], id="transpose"),
        pytest.param(lambda b, x: b.reduce_sum(x), [1_000_003], id="everything"),
        pytest.param(lambda b, x: b.reduce_sum(x, [1]), [3, 300_007], id="few_rows"),
        pytest.param(lambda b, x: b.reduce_sum(x, [0]), [300_007, 3], id="few_columns"),
        pytest.param(lambda b, x: b.reduce_sum(x, [0]), [1031, 521], id="many_columns"),
        pytest.param(lambda b, x: b.reduce_sum(x, [0, 2]), [33, 17, 1031], id="channels"),
        pytest.param(lambda b, x: b.softmax(x), [1031, 521], id="softmax"),
    ],
)
def test_thread_count_changes_no_bit(program, shape):
    x = uniform("float32", shape)
    results = []
    for count in (1, 2, 3, 8):
        cinn.set_num_threads(count)
        results.append(compile_program(program, x)(x)[0])
    for result in results[1:]:
        assert_matches(result, results[0])


@pytest.mark.host_only
def test_one_executable_serves_four_threads():
    executable = compile_program(two_kernels, data(0))
    start = threading.Barrier(4)

    def call_repeatedly(seed):
        x = data(seed)
        (expected,) = evaluate(two_kernels, x)
        start.wait()
        return all(np.array_equal(executable(x)[0], expected) for _ in range(25))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(call_repeatedly, range(4))) == [True] * 4


def test_threads_compile_at_once():
    arrays = [whole_numbers("float32", [rows, 19], 1, 9) for rows in range(40, 52)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda x: check(two_kernels, x), arrays))


def exit_code_of_fork(function):
    child = multiprocessing.get_context("fork").Process(target=function)
    child.start()
    child.join(timeout=120)  # Only so that a hang ends.
    child.kill()
    return child.exitcode


@pytest.mark.host_only
@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_child_runs_and_compiles():
    executable = compile_program(two_kernels, data(0))
    assert_right(executable, data(0))

    def child():
        assert_right(executable, data(1))
        check(two_kernels, data(2)[:999])

    assert exit_code_of_fork(child) == 0
    assert_right(executable, data(3))


@pytest.mark.host_only
@pytest.mark.filterwarnings("ignore:.*fork")
def test_fork_while_another_thread_is_in_a_call():
    x = data(0)
    executable = compile_program(two_kernels, x)
    stop = threading.Event()

    def keep_calling():
        while not stop.is_set():
            executable(x)

    with ThreadPoolExecutor(1) as pool:
        calls = pool.submit(keep_calling)
        try:
            codes = [exit_code_of_fork(lambda: assert_right(executable, x)) for _ in range(5)]
        finally:
            stop.set()
        calls.result()
    assert codes == [0] * 5
