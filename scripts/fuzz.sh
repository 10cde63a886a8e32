#!/usr/bin/env bash
# Checks random programs on all cores, and prints a short script for each one that fails.
#
# Usage: scripts/fuzz.sh [--emulator] [--seconds N] [--programs N] [--seed FIRST] [OPTION...]
# --emulator must come first, and is --target cuda on the emulator. --help lists all the options.
# It needs a build from scripts/build.sh. PYTHON names the interpreter.
set -euo pipefail
cd "$(dirname "$0")/.."

export PYTHONPATH=$PWD/tests/python:$PWD/python
export CINN_CACHE_MB=0        # Random kernels would push the user's out of the disk cache.
export OPENBLAS_NUM_THREADS=1 # Each core already has a process.
export CINN_GUARD_PAGES=${CINN_GUARD_PAGES:-1}

arguments=(-m compiler.random_programs "$@")
if [[ ${1:-} == --emulator ]]; then
  arguments=(tests/python/emulate.py -m compiler.random_programs --target cuda "${@:2}")
fi
exec "${PYTHON:-.venv/bin/python}" "${arguments[@]}"
