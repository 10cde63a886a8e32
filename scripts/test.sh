#!/usr/bin/env bash
# From a fresh Debian 12 machine to the C++ tests, the installed C++ package and the Python tests.
#
# Usage: scripts/test.sh [--peers]
# --peers also installs Paddle, PyTorch, JAX and numba, several GB, and runs the tests that need them.
set -euo pipefail
cd "$(dirname "$0")/.."

case "$*" in
  "") groups=(test) selection=(-m "not peers") ;;
  --peers) groups=(test benchmark) selection=() ;;
  *) echo "usage: $0 [--peers]" >&2 && exit 2 ;;
esac

scripts/setup.sh "${groups[@]}"
scripts/build.sh all
ctest --test-dir build --output-on-failure --no-tests=error
scripts/check_cpp_package.sh
.venv/bin/python -m pytest --quiet --numprocesses "$(nproc)" "${selection[@]}"
