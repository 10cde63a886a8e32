#!/usr/bin/env bash
# Builds the C++ tests with sanitizers, into build-address/ and build-thread/, and runs them.
#
# Usage: scripts/sanitize.sh [address] [thread]
# address includes UBSan, and the default is both. Besides what scripts/setup.sh test installs, it
# needs Clang and its runtimes. Debian 12: apt-get install clang-19 libclang-rt-19-dev.
set -euo pipefail
cd "$(dirname "$0")/.."

(($# > 0)) || set -- address thread
for sanitizer in "$@"; do
  [[ $sanitizer == address || $sanitizer == thread ]] ||
    { echo "usage: $0 [address] [thread]" >&2 && exit 2; }
done

# LLVM's headers would poison arenas that its uninstrumented libraries then use.
export ASAN_OPTIONS=allow_user_poisoning=0:allocator_may_return_null=1
export UBSAN_OPTIONS=print_stacktrace=1
# Forked children start threads.
export TSAN_OPTIONS=die_after_fork=0:allocator_may_return_null=1

# A cached kernel would keep the code generator from the sanitizers.
export CINN_CACHE_MB=0

for sanitizer in "$@"; do
  echo "== $sanitizer"
  flags="-fsanitize=${sanitizer/address/address,undefined} -fno-sanitize-recover=all"
  # That check reads the bytes before a function, and a generated kernel may start its mapping.
  flags+=" -fno-sanitize=function"
  # Unoptimised code is the quickest to build, and loses no access.
  cmake -S . -B "build-$sanitizer" -G Ninja --log-level=WARNING -DCINN_BUILD_TESTS=ON \
    -DCMAKE_CXX_COMPILER="${CXX:-clang++-19}" -DCMAKE_BUILD_TYPE=Sanitized \
    -DCMAKE_CXX_FLAGS="$flags -O0 -gline-tables-only -D_GLIBCXX_ASSERTIONS -DNDEBUG"
  cmake --build "build-$sanitizer" --parallel "$(nproc)" --target cinn_tests

  # The emulator sanitizes CUDA code in its own way: see scripts/gpu_check.sh.
  tests=("build-$sanitizer/tests/cinn_tests" --gtest_brief=1)
  # LLVM cannot unwind after a fatal error, so the test of that leaves memory behind by design.
  abandons=MachineCodeTest.AnErrorThatIsFatalToLlvm*
  "${tests[@]}" --gtest_filter="-Cuda*:$abandons"
  ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 "${tests[@]}" --gtest_filter="$abandons"
  # ASan does not see an overrun of a pooled block.
  if [[ $sanitizer == address ]]; then
    CINN_GUARD_PAGES=1 "${tests[@]}" --gtest_filter='Routines/*'
  fi
done
