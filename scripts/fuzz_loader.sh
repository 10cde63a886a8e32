#!/usr/bin/env bash
# Loads mutated files, runs those that load, and prints the seed of each whose outcome is wrong.
#
# Usage: scripts/fuzz_loader.sh [--files N] [--seed FIRST] [OPTION...]
# --help lists all the options. It needs a build from scripts/build.sh. PYTHON names the interpreter.
set -euo pipefail
cd "$(dirname "$0")/.."

export PYTHONPATH=$PWD/tests/python:$PWD/python
export CINN_CACHE_MB=0 # Random kernels would push the user's out of the disk cache.
export CINN_GUARD_PAGES=${CINN_GUARD_PAGES:-1}
exec "${PYTHON:-.venv/bin/python}" -m saving.mutated_files "$@"
