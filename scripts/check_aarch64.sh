#!/usr/bin/env bash
# Builds cinn for AArch64 on an x86-64 Debian 12 machine, and runs it under qemu, JIT included.
#
# Usage: scripts/check_aarch64.sh [STEP...]
# The steps, which all run if none is named, are fetch, build, cpp, python and fuzz.
# It needs scripts/setup.sh and: apt-get install clang-19 lld qemu-user
# Everything for AArch64 is unpacked into build-aarch64/, and nothing is installed on the machine.
# PYTHON names the machine's own interpreter. CMAKE_ARGS adds options for CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

folder=$PWD/build-aarch64
sysroot=$folder/sysroot
export QEMU_LD_PREFIX=$sysroot QEMU_CPU=${QEMU_CPU:-neoverse-n1}
export PYTHONPATH=$folder/package:$folder/wheels OPENBLAS_NUM_THREADS=1
export CINN_CACHE_MB=0

# apt as on an arm64 machine that has nothing installed.
arm64_apt() {
  apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::Cache="$folder/apt" \
    -o Dir::State="$folder/apt" -o Dir::State::status=/dev/null "$@"
}

unpack_debian_packages() {
  mkdir -p "$folder"/apt/{lists,archives}/partial
  arm64_apt update
  arm64_apt install --download-only --no-install-recommends \
    libgmock-dev libpython3-dev libstdc++-12-dev libzstd-dev llvm-19-dev python3 zlib1g-dev
  local package link
  for package in "$folder"/apt/archives/*.deb; do dpkg-deb --extract "$package" "$sysroot"; done
  # Absolute links and paths would lead out to the machine's own libraries.
  find "$sysroot" -lname '/*' -print0 | while read -r -d '' link; do
    ln --symbolic --force --no-dereference --relative "$sysroot$(readlink "$link")" "$link"
  done
  sed -i "s|;/usr/lib/|;$sysroot/usr/lib/|g" \
    "$sysroot/usr/lib/llvm-19/lib/cmake/llvm/LLVMExports.cmake"
}

fetch() {
  unpack_debian_packages
  PYTHONPATH='' "${PYTHON:-.venv/bin/python}" -m pip install --quiet --disable-pip-version-check \
    --upgrade --target "$folder/wheels" --only-binary :all: --python-version 3.11 \
    --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
    ml_dtypes numpy pybind11 pytest
  # Python takes this file for itself, so the processes that tests start are emulated too.
  cat >"$folder/python" <<SCRIPT
#!/bin/sh
PYTHONHOME="$sysroot/usr" exec qemu-aarch64 -0 "\$0" "$sysroot/usr/bin/python3" "\$@"
SCRIPT
  chmod +x "$folder/python"
}

build() {
  local extra_options
  read -ra extra_options <<<"${CMAKE_ARGS:-}"
  cmake -S . -B "$folder/build" -G Ninja --log-level=WARNING --toolchain scripts/aarch64.cmake \
    -DCMAKE_SYSROOT="$sysroot" -DPython_EXECUTABLE="$folder/python" \
    -DPython_NumPy_INCLUDE_DIR="$folder/wheels/numpy/_core/include" \
    -Dpybind11_DIR="$folder/wheels/pybind11/share/cmake/pybind11" \
    -DCINN_BUILD_PYTHON=ON -DCINN_BUILD_TESTS=ON -DCINN_WITH_CUDA=OFF "${extra_options[@]}"
  cmake --build "$folder/build" --parallel "$(nproc)" --target cinn_tests _core
  rm -rf "$folder/package"
  mkdir "$folder/package"
  cp --recursive --symbolic-link "$PWD/python/cinn" "$folder/package"
  rm -f "$folder"/package/cinn/_core*.so # The checkout may hold the machine's own.
  ln --symbolic "$folder"/build/python/_core*.so "$folder/package/cinn"
}

# qemu 7.2 fails an assertion of its own if a threaded process's forked child starts a thread.
cpp() {
  qemu-aarch64 "$folder/build/tests/cinn_tests" --gtest_brief=1 --gtest_filter='-Cuda*:*ForkedChild*'
}

python() {
  PYTHON=$folder/python scripts/check_cpu.sh --one-in=50
}

fuzz() {
  PYTHONPATH=$PYTHONPATH:tests/python "$folder/python" -m compiler.random_programs --programs 50
}

if (($# == 0)); then set -- fetch build cpp python fuzz; fi
for step in "$@"; do
  case $step in
    fetch | build | cpp | python | fuzz) "$step" ;;
    *) echo "usage: $0 [fetch] [build] [cpp] [python] [fuzz]" >&2 && exit 2 ;;
  esac
done
