#!/usr/bin/env bash
# Checks the CUDA backend on a machine with a GPU. It needs no network, LLVM or GoogleTest, and
# builds into build-gpu/. A failed check does not stop the later ones.
#
# Usage: scripts/gpu_check.sh [--emulator] [STEP...]
#   build     The CUDA-only configuration.
#   test      The op sweeps, the hard cases, the gradients and the runtime's tests.
#   sanitize  A sample of them under each tool of compute-sanitizer.
#   race      The benchmark, against PyTorch eager and torch.compile.
# Those four are the default. One more step is run beforehand, where there is a network:
#   fetch     Downloads pybind11 and pytest into .wheels/, for a machine that may lack them.
# --emulator needs no GPU. It tests a sample, sanitizes with ASan and UBSan, and does not race.
# PYTHON names the interpreter, and CMAKE_ARGS adds options for CMake.
set -euo pipefail
export CINN_CACHE_MB=0 # Compile everything, and leave the user's disk cache alone.
cd "$(dirname "$0")/.."

build=$PWD/build-gpu
packages=$build/packages # cinn, and what was fetched.
wheels=$PWD/.wheels
fetched_packages=("pybind11>=3.1" "pytest>=8" pytest-xdist)
python=$("${PYTHON:-python3}" -c 'import sys; print(sys.executable)')
# Each process of the tests holds a CUDA context, which takes device memory.
workers=$(($(nproc) < 16 ? $(nproc) : 16))

# Plugins that happen to be installed slow every process down, or change what it does.
pytest=(-m pytest --quiet --tb=short -p xdist -p no:cacheprovider --cinn-target=cuda)
export PYTEST_DISABLE_PLUGIN_AUTOLOAD=1
export PYTHONPATH=$packages${PYTHONPATH:+:$PYTHONPATH} PYTHONUNBUFFERED=1
export XLA_PYTHON_CLIENT_PREALLOCATE=false # Or JAX takes most of the GPU's memory.

# Between them, these use every schedule.
sanitized_tests=(
  tests/python/ops/test_{gather,matmul,ordering,reductions,scatter,softmax,views}.py
  tests/python/compiler/test_{random_programs,schedules}.py
)

fail() {
  echo "gpu_check: $1" >&2
  exit 1
}

step_fetch() {
  rm -rf "$wheels"
  "$python" -m pip download --quiet --disable-pip-version-check --only-binary=:all: \
    --dest "$wheels" "${fetched_packages[@]}"
}

step_build() {
  rm -rf "$packages"
  mkdir -p "$packages"
  # They are pure Python, so they suit any interpreter, and unpacking installs them.
  for wheel in "$wheels"/*.whl; do
    if [[ -f $wheel ]]; then "$python" -m zipfile --extract "$wheel" "$packages"; fi
  done
  "$python" -c 'import ml_dtypes, numpy, pybind11, pytest, xdist' ||
    fail "$python lacks a package; the fetch step provides pybind11, pytest and pytest-xdist"

  local options targets=(_core)
  read -ra options <<<"${CMAKE_ARGS:-}"
  if command -v ninja >/dev/null; then options+=(-G Ninja); fi
  if $emulated; then targets+=(cinn_emulator); fi
  cmake -S . -B "$build" --log-level=WARNING -DCINN_WITH_LLVM=OFF -DCINN_BUILD_PYTHON=ON \
    -DCINN_BUILD_EMULATOR=ON -DPython_EXECUTABLE="$python" "${options[@]}"
  cmake --build "$build" --parallel "$(nproc)" --target "${targets[@]}"

  # The checkout's package may hold the module of another build.
  cp --recursive --symbolic-link "$PWD/python/cinn" "$packages"
  rm -rf "$packages"/cinn/_core*.so
  ln --symbolic "$build"/python/_core*.so "$packages/cinn"
}

step_test() {
  local tests=(--numprocesses="$workers" tests/python/{ops,compiler,gradients,cuda})
  if $emulated; then
    "$python" tests/python/emulate.py "${pytest[@]}" "${tests[@]}" -m "not peers" --sample=6
  else
    OMP_NUM_THREADS=1 "$python" "${pytest[@]}" "${tests[@]}"
  fi
}

step_sanitize() {
  if $emulated; then
    # The small grid makes kernels stride over their tasks, which few do otherwise. Reports end the
    # process, so they must not be captured.
    CINN_EMULATOR_MAX_GRID=3 "$python" tests/python/emulate.py --sanitize "${pytest[@]}" \
      --numprocesses="$workers" --capture=no --sample=25 "${sanitized_tests[@]}"
    return
  fi

  PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
  command -v compute-sanitizer >/dev/null || fail "compute-sanitizer is not on PATH"
  local tool options status=0
  local -A processes
  for tool in memcheck racecheck initcheck synccheck; do
    options=(--tool "$tool" --error-exitcode 1 --print-limit 10)
    # With no padding, an overrun can land in the next allocation and go unseen.
    if [[ $tool == memcheck ]]; then options+=(--padding 256); fi
    compute-sanitizer "${options[@]}" "$python" "${pytest[@]}" --sample=10 "${sanitized_tests[@]}" \
      >"$build/$tool.log" 2>&1 &
    processes[$tool]=$!
  done
  for tool in "${!processes[@]}"; do
    if wait "${processes[$tool]}"; then
      echo "-- $tool passed" && tail -n 2 "$build/$tool.log"
    else
      echo "-- $tool failed; see $build/$tool.log" && tail -n 25 "$build/$tool.log"
      status=1
    fi
  done
  return $status
}

step_race() {
  if $emulated; then fail "the emulator is never timed"; fi
  "$python" benchmarks/gpu_race.py --json "$build/race.json"
}

emulated=false
steps=()
for argument in "$@"; do
  case $argument in
    --emulator) emulated=true ;;
    fetch | build | test | sanitize | race) steps+=("$argument") ;;
    *) echo "usage: $0 [--emulator] [fetch|build|test|sanitize|race]..." >&2 && exit 2 ;;
  esac
done
if ((${#steps[@]} == 0)); then
  steps=(build test sanitize)
  if ! $emulated; then steps+=(race); fi
fi

summary=()
failures=0
for step in "${steps[@]}"; do
  echo "== $step"
  if [[ $step != fetch && $step != build && ! -d $packages/cinn ]]; then
    fail "run the build step first"
  fi
  started=$SECONDS
  # Not `if step`, because a function that is called as a condition ignores `set -e`.
  set +e
  (set -e; "step_$step")
  if (($? == 0)); then outcome=passed; else outcome=FAILED failures=$((failures + 1)); fi
  set -e
  summary+=("$step $outcome in $((SECONDS - started)) s")
  if [[ $step == build && $outcome == FAILED ]]; then break; fi
done
printf '== %s\n' "${summary[@]}"
((failures == 0))
