#!/usr/bin/env bash
# Prints the worst error of each math function, in ULPs, and fails if one misses its goal.
#
# Usage: scripts/math_accuracy.sh [--quick] [--dtype DTYPE] [OPTION...] [OP...]
# --help lists all the options. It needs a build from scripts/build.sh. PYTHON names the interpreter.
set -euo pipefail
cd "$(dirname "$0")/.."

export PYTHONPATH=$PWD/tests/python:$PWD/python
export CINN_CACHE_MB=0
export OPENBLAS_NUM_THREADS=1 # The products are too small for threads.
exec "${PYTHON:-.venv/bin/python}" -m compiler.worst_errors "$@"
