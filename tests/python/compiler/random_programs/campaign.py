"""Checks seeds in a worker process, and describes those that fail."""

import time

from compiler.random_programs.generator import generate
from compiler.random_programs.script import Script
from compiler.random_programs.shrinker import shrink
from compiler.random_programs.worker import WorkerError

_SECONDS_TO_SHRINK = 300


def seed_failure(seed):
    return generate(seed).failure()


def report(worker, seed, shrinks=True):
    """Return None if the seed's program is right, or else its failure and a script for it."""
    if (failure := _failure(worker, seed_failure, seed)) is None:
        return None
    try:
        script = worker.call(generate, seed)
    except WorkerError as error:
        return f"# Seed {seed}, while its program was generated: {error}"
    if shrinks:
        script = shrunk(worker, script, failure)
        failure = _failure(worker, Script.failure, script) or f"(not repeatable) {failure}"
    lines = f"Seed {seed}: {failure}".splitlines()
    return "\n".join([*(f"# {line}" for line in lines), str(script)])


def shrunk(worker, script, failure):
    deadline = time.monotonic() + _SECONDS_TO_SHRINK
    kind = failure.partition(":")[0] + ":"

    def fails_alike(variant):
        if time.monotonic() > deadline:
            return False
        return (_failure(worker, Script.failure, variant) or "").startswith(kind)

    return shrink(script, fails_alike)


def _failure(worker, function, argument):
    try:
        return worker.call(function, argument)
    except WorkerError as error:
        return str(error)
