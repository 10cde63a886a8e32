"""Runs Python with the emulator as its CUDA driver.

Usage: python tests/python/emulate.py [--sanitize] PYTHON_ARGUMENT...
"""

import os
import sys

from support.emulator import emulator_environment


def main():
    sanitize = sys.argv[1:2] == ["--sanitize"]
    arguments = sys.argv[2:] if sanitize else sys.argv[1:]
    if not arguments:
        sys.exit(__doc__)
    environment = {**os.environ, **emulator_environment(sanitize)}
    os.execve(sys.executable, [sys.executable, *arguments], environment)


if __name__ == "__main__":
    main()
