"""Builds the C kernels that measure the machine's limits."""

import ctypes
import os
import subprocess
import tempfile
from pathlib import Path

_COMPILER = os.environ.get("CC", "cc")
_FLAGS = ["-O3", "-march=native", "-ffp-contract=fast", "-fopenmp", "-shared", "-fPIC"]


def build(source: Path) -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, source.with_suffix(".so").name)
        subprocess.run([_COMPILER, *_FLAGS, source, "-o", library], check=True)
        return ctypes.CDLL(str(library))


def compiler_version() -> str:
    return subprocess.check_output([_COMPILER, "--version"], text=True).splitlines()[0]
