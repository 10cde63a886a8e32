"""Checks many calls in a worker process, so that a crash or a hang is a finding like any other."""

from api.bad_arguments.calls import draw
from api.bad_arguments.oracle import failure
from compiler.random_programs.worker import WorkerError


def findings(worker, function, seeds, compiled_share=1):
    """Return a line for each call that fails. One in `compiled_share` is compiled and run."""
    try:
        return worker.call(_check, function, seeds, compiled_share)
    except WorkerError as error:
        if len(seeds) == 1:
            return [f"{draw(function, seeds[0])}  # Seed {seeds[0]}: {error}"]
    return [line for seed in seeds for line in findings(worker, function, [seed], compiled_share)]


def _check(function, seeds, compiled_share):
    lines = []
    for seed in seeds:
        call = draw(function, seed)
        if problem := failure(call, compiles=seed % compiled_share == 0):
            lines.append(f"{call}  # Seed {seed}: {problem}")
    return lines
