#!/usr/bin/env bash
# Runs the tests of generated code, on the instruction set that CINN_CPU names.
#
# Usage: [CINN_CPU=LEVEL] scripts/check_cpu.sh [--one-in=N] [PYTEST_OPTION...]
# It needs a build from scripts/build.sh. PYTHON names the interpreter.
set -euo pipefail
cd "$(dirname "$0")/.."

tests=(
  tests/python/ops
  tests/python/compiler/test_{buffer_safety,hard_cases*,host_contractions,indexing_fusion}.py
  tests/python/compiler/test_channel_blocks.py
  tests/python/compiler/test_{math_accuracy,processors,random_programs,schedules,workloads}.py
)
# The tests that are left out pick an instruction set themselves.
exec "${PYTHON:-.venv/bin/python}" -m pytest --quiet -m "not peers" \
  -k "not older_instruction_sets" "${tests[@]}" "$@"
