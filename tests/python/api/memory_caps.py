"""Runs jobs under many caps on the address space, each in a forked process.

A job must give the right result or raise MemoryError, and must work once the cap is lifted.

Usage: python -m api.memory_caps [STEPS [JOB...]]
STEPS is the number of caps for each doubling, from 16 KiB to 1 GiB above the process's size.
"""

import os
import resource
import signal
import sys
import threading
import traceback
from collections import Counter
from pathlib import Path

import numpy as np

import cinn
from cinn.frontend import Computation, NetBuilder

_OUTCOMES = {0: "worked", 10: "refused"}
_TIMEOUT = 300  # Only so that a hang ends.

X = np.arange(1 << 18, dtype="float32").reshape(512, 512) % 7


def _record(program, shape=X.shape):
    b = NetBuilder()
    x = b.create_input("float32", shape, "x")
    y = program(b, x)
    return b.build(), [x], [y]


def _calling(program, expected, feed=X, threads=1):
    executable = cinn.compile(*_record(program, feed.shape))

    def job():
        cinn.set_num_threads(threads)
        return executable(feed)[0]

    return job, expected


def _in_thread(job, expected):
    """The thread starts before the cap, and has not yet allocated or thrown much."""
    outcome, start, done = [None], threading.Lock(), threading.Lock()
    start.acquire()
    done.acquire()

    def run():
        start.acquire()
        try:
            outcome[0] = job()
        except BaseException as error:
            outcome[0] = error
        done.release()

    def hand_over():
        if not thread.is_alive():
            return job()
        start.release()
        done.acquire()
        thread.join()
        if isinstance(outcome[0], BaseException):
            raise outcome[0]
        return outcome[0]

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return hand_over, expected


def compiling():
    def program(b, x):
        return b.reduce_max(b.transpose(b.abs(x * 2 - 3), [1, 0]), [1])

    return lambda: cinn.compile(*_record(program))(X)[0], np.abs(X * 2 - 3).max(0)


def compiling_several_kernels():
    def job():
        cinn.set_num_threads(4)
        return cinn.compile(*_record(lambda b, x: b.matmul(x, b.cumsum(x % 2, 0) % 2) + 1))(X)[0]

    return job, X @ ((X % 2).cumsum(0) % 2) + 1


def compiling_in_thread():
    return _in_thread(*compiling())


def recording():
    def job():
        b = NetBuilder()
        values = [b.create_input("float32", [2], "x")]
        for _ in range(12_000):
            values.append(b.scale(values[-1], 2))
        return len(str(b.build()).splitlines())

    return job, 12_001


def constants():
    def program(b, x):
        return x + b.constant(X) + b.constant(X[0].tolist(), dtype="float32")

    return lambda: cinn.compile(*_record(program))(X)[0], 2 * X + X[0]


def computation():
    def job():
        compiled = Computation.compile(cinn.DefaultHostTarget(), _record(lambda b, x: x + 1)[0])
        compiled.execute()
        return compiled.get_tensor(compiled.get_all_tensor_names()[0]).numpy()

    return job, np.ones_like(X)


def outputs_and_input_copies():
    return _calling(lambda b, x: x + 1, X.T + 1, X.T)


def workspace_and_scratch():
    return _calling(lambda b, x: b.matmul(b.cumsum(x, 0), x % 2), X.cumsum(0) @ (X % 2))


def new_threads():
    return _calling(lambda b, x: b.matmul(x, x), X @ X, threads=8)


def routines_in_threads():
    return _calling(lambda b, x: b.sort(x, 0, True), np.sort(X, 0), threads=4)


def calling_in_thread():
    return _in_thread(*routines_in_threads())


JOBS = [
    *(compiling, compiling_several_kernels, compiling_in_thread, recording, constants),
    *(computation, outputs_and_input_copies),
    *(workspace_and_scratch, new_threads, routines_in_threads, calling_in_thread),
]


def _run_capped(prepare, spare_bytes):
    job, expected = prepare()
    size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    uncapped = resource.getrlimit(resource.RLIMIT_AS)
    status, result = 0, expected
    resource.setrlimit(resource.RLIMIT_AS, (size + spare_bytes, uncapped[1]))
    try:
        result = job()
    except MemoryError:
        status = 10
    finally:
        resource.setrlimit(resource.RLIMIT_AS, uncapped)
    assert np.array_equal(result, expected), "a wrong result under the cap"
    assert np.array_equal(job(), expected), "a wrong result after the cap"
    return status


def outcome(prepare, spare_bytes):
    if (child := os.fork()) == 0:
        status = 1
        try:
            signal.alarm(_TIMEOUT)
            status = _run_capped(prepare, spare_bytes)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return _OUTCOMES.get(status, f"failed with status {status} at {spare_bytes} spare bytes")


def main(steps="4", *names):
    count = round(16 * float(steps))
    caps = [0, *(round(2 ** (14 + 16 * step / count)) for step in range(count + 1))]
    has_failed = False
    os.environ["CINN_CACHE_MB"] = "0"  # Or only the first job would run LLVM.
    for prepare in JOBS:
        if not names or prepare.__name__ in names:
            outcomes = Counter(outcome(prepare, cap) for cap in caps)
            print(f"{prepare.__name__}: {dict(outcomes)}", flush=True)
            has_failed |= outcomes.keys() != set(_OUTCOMES.values())
    return 1 if has_failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
