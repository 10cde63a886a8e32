"""Checks many files in a worker process, so that a crash or a hang is a finding like any other."""

import tempfile
from pathlib import Path

from compiler.random_programs.worker import WorkerError
from saving.mutated_files.oracle import outcome

ACCEPTABLE = ("refused", "loaded", "ran")


def outcomes(worker, seeds, compile_every=1):
    """Return the outcome of each seed, in a dict."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            return worker.call(_check, seeds, Path(folder) / "mutated.cinn", compile_every)
    except WorkerError as error:
        if len(seeds) == 1:
            return {seeds[0]: str(error)}
    return {seed: outcomes(worker, [seed], compile_every)[seed] for seed in seeds}


def _check(seeds, path, compile_every):
    return {seed: outcome(seed, path, compiles=seed // 8 % compile_every == 0) for seed in seeds}
