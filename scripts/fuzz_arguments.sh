#!/usr/bin/env bash
# Calls every method with bad arguments, and prints each call whose outcome is wrong.
#
# Usage: scripts/fuzz_arguments.sh [--calls N] [--seed FIRST] [--only TEXT] [OPTION...]
# --help lists all the options. It needs a build from scripts/build.sh. PYTHON names the interpreter.
set -euo pipefail
cd "$(dirname "$0")/.."

export PYTHONPATH=$PWD/tests/python:$PWD/python
exec "${PYTHON:-.venv/bin/python}" -m api.bad_arguments "$@"
