#!/usr/bin/env bash
# Builds the Python module for .venv, and any other CMake targets named. Run scripts/setup.sh first.
#
# Usage: scripts/build.sh [TARGET...]
set -euo pipefail
cd "$(dirname "$0")/.."

cmake --build build --parallel "$(nproc)" --target _core "$@"
ln --symbolic --force --relative build/python/_core*.so python/cinn/
