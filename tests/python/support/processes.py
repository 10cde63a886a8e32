"""This process's memory, and new ones for settings that are read once or checks on a whole run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import cinn

_IMPORT_ROOTS = (Path(__file__).parents[1], Path(cinn.__file__).parents[1])


def status_bytes(field):
    return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def run_python(*arguments, cwd=None, **variables):
    """Return the finished process, with stderr merged into `stdout`."""
    path = os.pathsep.join(str(root.resolve()) for root in _IMPORT_ROOTS)
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, "PYTHONPATH": path, **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,  # Only so that a hang ends.
        check=False,
    )
