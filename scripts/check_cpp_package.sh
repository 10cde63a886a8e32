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
cp tests/python/saving/fixtures/v1_affine.cinn "$scratch" # Python saved it.

cd "$scratch"
cmake -S example -B build -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH="$scratch/prefix"
cmake --build build
build/rms_norm
# Its weights are [[1, -1], [0.5, 2], [0, 3]], and its bias is [10, 0.25].
build/run_saved v1_affine.cinn <<<"0 0 4  -4 0.5 0" >results
diff results - <<END
scores: float32[2, 2] = 10 12.25 6.25 5.25
best: int32[2] = 1 0
END
