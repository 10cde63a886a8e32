#!/usr/bin/env bash
# Installs the C++ library, then builds and runs examples/cpp against it outside the checkout.
# Run scripts/setup.sh first.
set -euo pipefail
export CINN_CACHE_MB=0 # Compile everything, and leave the user's disk cache alone.
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cmake --build build --parallel "$(nproc)" --target cinn
cmake --install build --prefix "$scratch/prefix" >/dev/null
cp -r examples/cpp "$scratch/example"

cd "$scratch"
cmake -S example -B build -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH="$scratch/prefix"
cmake --build build
build/rms_norm
