"""Makes a process use the emulator of tests/emulator in place of the CUDA driver."""

import os
import subprocess
from pathlib import Path

from cinn import _core

_BUILD_FOLDER = Path(_core.__file__).resolve().parents[1]
LIBRARY = _BUILD_FOLDER / "tests/emulator/libcinn_emulator.so"


def is_emulated():
    """Whether the cuda target of this process is the emulator."""
    return Path(os.environ.get("CINN_CUDA_DRIVER", "")).name == LIBRARY.name


def emulator_environment(sanitize=False, **settings):
    """Return the variables for a new process. `devices=2` sets CINN_EMULATOR_DEVICES, and so on."""
    if not LIBRARY.exists():
        raise FileNotFoundError(f"{LIBRARY} is missing: run scripts/build.sh cinn_emulator")
    variables = {f"CINN_EMULATOR_{name.upper()}": str(value) for name, value in settings.items()}
    variables["CINN_CUDA_DRIVER"] = str(LIBRARY)
    if sanitize:
        variables["CINN_EMULATOR_SANITIZE"] = "1"
        # The sanitizer must load first, and then needs the C++ library to intercept exceptions.
        variables["LD_PRELOAD"] = " ".join(map(_compiler_library, ["libasan.so", "libstdc++.so"]))
        # Python never frees everything, and the sanitizer is not told of the fibers' stacks.
        variables["ASAN_OPTIONS"] = "detect_leaks=0:detect_stack_use_after_return=0"
    return variables


def _compiler_library(name):
    compiler = os.environ.get("CXX", "c++")
    return subprocess.check_output([compiler, f"-print-file-name={name}"], text=True).strip()
