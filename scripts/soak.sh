#!/usr/bin/env bash
# Compiles and drops 50,000 programs and makes a million calls, watching for leaks. Before that it
# races threads against each other, against fork and against the interpreter's exit.
#
# Usage: scripts/soak.sh [--only CHECK...] [OPTION...]
# --help lists the options. It needs a build from scripts/build.sh. PYTHON names the interpreter.
set -euo pipefail
cd "$(dirname "$0")/.."

export PYTHONPATH=$PWD/tests/python:$PWD/python
export OPENBLAS_NUM_THREADS=1 # Its threads would be counted.
# malloc counts the freed blocks in its thread cache as in use, and that cache fills only slowly.
export GLIBC_TUNABLES=glibc.malloc.tcache_count=0

# An empty disk cache, so that every program is compiled.
CINN_CACHE_DIR=$(mktemp --directory)
export CINN_CACHE_DIR
trap 'rm -rf "$CINN_CACHE_DIR"' EXIT

"${PYTHON:-.venv/bin/python}" -m compiler.endurance "$@"
