"""Threads that compile and call while others do, while the process forks, and while it exits.

Each race starts in a process that has compiled nothing, so that it also meets the first use of
everything that is set up lazily. A seed varies its timing.
"""

import functools
import itertools
import os
import random
import shutil
import signal
import sys
import tempfile
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import cinn
from compiler.endurance import workloads

_THREADS = 8

kept_until_exit = []


def compile_and_call(number):
    """Every thread compiles one program of its own, and one that the others compile too."""
    workloads.distinct(number).check()
    shared = workloads.threaded()
    shared.check()
    return shared


def threads(seed):
    start = threading.Barrier(_THREADS)

    def work(thread):
        start.wait()
        for turn in range(3):
            kept_until_exit.append(compile_and_call(seed + thread + _THREADS * turn))
            kept_until_exit[0].check()
            workloads.routines().check()

    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(work, range(_THREADS)))


def fork(seed):
    is_stopping = threading.Event()

    def work(thread):
        for number in itertools.count(seed + thread, _THREADS):
            kept_until_exit.append(compile_and_call(number))
            if is_stopping.is_set():
                return

    def child():
        for inherited in kept_until_exit[:2]:
            inherited.check()
        compile_and_call(seed + 100_000)
        workloads.routines().check()

    time_left, _ = signal.getitimer(signal.ITIMER_REAL)
    delays = random.Random(seed)
    with ThreadPoolExecutor(_THREADS) as pool:
        jobs = pool.map(work, range(_THREADS))
        children = []
        for longest in (0.001, 0.004, 0.03):
            time.sleep(delays.uniform(0, longest))
            children.append(start_child(child, time_left / 2, leave=os._exit))
        is_stopping.set()
        list(jobs)
    statuses = [wait_for(pid) for pid in children]
    assert not any(statuses), f"the children's exit statuses are {statuses}"


def exit_while_compiling(seed):
    def work(thread):
        for number in itertools.count(seed + thread, _THREADS):
            kept_until_exit.append(workloads.many_kernels(number))

    start_daemons(work)
    time.sleep(random.Random(seed).uniform(0, 0.1))


def exit_inside_nvrtc(seed):
    workloads.ptx(0)

    def work(thread):
        for number in itertools.count(1 + thread, _THREADS):
            workloads.ptx(number)

    start_daemons(work, 2)
    time.sleep(random.Random(seed).uniform(0, 0.03))


def exit_while_calling(seed):
    kept_until_exit.extend([workloads.threaded(), workloads.routines(), workloads.distinct(seed)])

    def work(thread):
        workload = kept_until_exit[thread % 3]
        while True:
            workload.call()

    start_daemons(work)
    time.sleep(random.Random(seed).uniform(0, 0.01))
    kept_until_exit[0].check()


RACES = {
    race.__name__: race
    for race in (threads, fork, exit_while_compiling, exit_inside_nvrtc, exit_while_calling)
}


def start_daemons(work, count=_THREADS):
    def fail(failure):
        traceback.print_exception(failure.exc_value)
        os._exit(1)

    threading.excepthook = fail
    for thread in range(count):
        threading.Thread(target=work, args=[thread], daemon=True).start()


def start_child(function, timeout, leave):
    """Fork, and return the child's id. It ends with `leave(status)`, or by SIGALRM if it hangs."""
    if pid := os.fork():
        return pid
    signal.setitimer(signal.ITIMER_REAL, timeout)
    try:
        function()
    except Exception:
        traceback.print_exc()
        leave(1)
    return leave(0)


def wait_for(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def run_with_cache(race, seed, folder):
    os.environ["CINN_CACHE_DIR"] = folder
    race(seed)


def repeat(name, repetitions, timeout):
    """Return the failures. Each repetition has an empty disk cache, and exits as a script does."""
    cinn.set_num_threads(3)
    failures = []
    for seed in range(repetitions):
        folder = tempfile.mkdtemp()
        race = functools.partial(run_with_cache, RACES[name], seed, folder)
        if status := wait_for(start_child(race, timeout, leave=sys.exit)):
            failures.append(f"{name}, seed {seed}: exit status {status}")
        shutil.rmtree(folder)
    print(f"{name}: {repetitions - len(failures)} of {repetitions} passed", flush=True)
    return failures
