#!/usr/bin/env bash
# From a fresh Debian 12 machine to a compiled and timed example.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh
scripts/build.sh
.venv/bin/python examples/quickstart.py
