"""Runs functions in another process, so that a crash or a hang is a result like any other."""

import multiprocessing
import signal

from support.targets import choose_target, chosen_target


class WorkerError(Exception):
    """The message starts with "Crash:" or "Hang:"."""


class Worker:
    def __init__(self, timeout):
        self._timeout = timeout
        self._process = self._pipe = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stop()

    def call(self, function, *arguments):
        if self._process is None:
            self._start()
        try:
            self._pipe.send((function, arguments))
            if self._pipe.poll(self._timeout):
                return self._pipe.recv()
            problem = f"Hang: no result in {self._timeout} s"
        except (EOFError, ConnectionError):
            self._process.join()
            problem = f"Crash: exit status {self._process.exitcode}"
        self._stop()
        raise WorkerError(problem)

    def _start(self):
        context = multiprocessing.get_context("spawn")  # A CUDA context does not survive a fork.
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, chosen_target()), daemon=True)
        self._process.start()
        theirs.close()
        self._pipe.recv()  # Its imports do not count towards the timeout.

    def _stop(self):
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._pipe.close()
            self._process = None


def _serve(pipe, target):
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides when to stop.
    choose_target(target)
    pipe.send(None)
    while True:
        try:
            function, arguments = pipe.recv()
        except EOFError:
            return
        pipe.send(function(*arguments))
