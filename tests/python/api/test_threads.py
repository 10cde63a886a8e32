"""The thread count, and the bindings' use of the GIL."""

import pytest

import cinn
from support.processes import run_python

# `work` runs on a thread. With so long a switch interval, the main thread continues only when the
# GIL is given up, so it sees `done` empty only if `work` gives it up.
PRELUDE = """
import sys, threading
import numpy as np
import cinn

builder = cinn.frontend.NetBuilder()
x = builder.create_input("float32", [1 << 20], "x")
out = builder.scale(builder.exp(x), 2.0)
program = builder.build()
array = np.zeros(1 << 20, np.float32)
executable = cinn.compile(program, [x], [out])
host = cinn.DefaultHostTarget()

def start(work, daemon=False):
    def repeat():
        for _ in range(10**9 if daemon else 2000):
            if not stop:
                work()
        done.append(True)
    sys.setswitchinterval(1000)
    threading.Thread(target=repeat, daemon=daemon).start()

done, stop = [], False
"""
WORK = {
    "compile": "cinn.compile(program, [x], [out])",
    "explain": "cinn.explain(program, [x], [out], stage='asm')",
    "call": "executable(array)",
    "build_and_get_output": "program.build_and_get_output(host, [x], [array], [out])",
}


@pytest.mark.parametrize("work", WORK)
def test_long_work_lets_other_threads_run(work):
    process = run_python("-c", f"{PRELUDE}start(lambda: {WORK[work]}); stop = True; print(done)")
    assert (process.returncode, process.stdout) == (0, "[]\n")


@pytest.mark.parametrize("work", WORK)
def test_interpreter_exits_while_a_daemon_thread_works(work):
    process = run_python("-c", f"{PRELUDE}start(lambda: {WORK[work]}, daemon=True)")
    assert (process.returncode, process.stdout) == (0, "")


def test_instruction_cannot_change_while_another_thread_compiles_it():
    script = f"""{PRELUDE}
start(lambda: {WORK["compile"]})
stop = True
program[1].set_attr("scale", 3.0)
"""
    assert "RuntimeError: set_attr: another thread" in run_python("-c", script).stdout


def test_thread_count_is_set_and_a_bad_one_changes_nothing(request):
    before = cinn.get_num_threads()
    request.addfinalizer(lambda: cinn.set_num_threads(before))
    cinn.set_num_threads(3)
    for count in (0, -1, 10**6):
        with pytest.raises(ValueError, match=str(count)):
            cinn.set_num_threads(count)
    assert cinn.get_num_threads() == 3


def test_thread_count_starts_from_the_environment():
    script = "import cinn; print(cinn.get_num_threads())"
    assert run_python("-c", script, CINN_NUM_THREADS="5").stdout == "5\n"
    assert "ValueError: CINN_NUM_THREADS" in run_python("-c", script, CINN_NUM_THREADS="x").stdout
