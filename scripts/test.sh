#!/usr/bin/env bash
# From a fresh Debian 12 machine to the C++ tests, the installed C++ package, the Python tests, a
# sample of them on older instruction sets, and the GPU check on the emulator.
#
# Usage: scripts/test.sh [--peers]
# --peers also installs Paddle, JAX and numba, downloads three models, and runs the tests that need
# them.
set -euo pipefail
cd "$(dirname "$0")/.."

case "$*" in
  "") groups=(test cuda ptxas torch) selection=(-m "not peers and not models") ;;
  --peers) groups=(test cuda ptxas benchmark models) selection=() ;;
  *) echo "usage: $0 [--peers]" >&2 && exit 2 ;;
esac

# The GPU check builds most of the same files in another folder, and so finds them in the cache.
export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$PWD

scripts/setup.sh "${groups[@]}"
scripts/build.sh all
ctest --test-dir build --output-on-failure --no-tests=error
scripts/check_cpp_package.sh
.venv/bin/python -m pytest --quiet --numprocesses "$(nproc)" "${selection[@]}"
if [[ $(uname -m) == x86_64 ]]; then
  CINN_CPU=x86-64 scripts/check_cpu.sh --one-in=23
  if grep -qw avx2 /proc/cpuinfo; then CINN_CPU=x86-64-v3 scripts/check_cpu.sh --one-in=29; fi
fi
PYTHON=.venv/bin/python scripts/gpu_check.sh --emulator
