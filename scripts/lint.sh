#!/usr/bin/env bash
# Checks the format, the layering, Python's types, and what ruff and clang-tidy find. It changes no
# file, and reports every check before it fails.
#
# Usage: scripts/lint.sh [--quick]
# --quick leaves out clang-tidy, which takes minutes.
set -euo pipefail
cd "$(dirname "$0")/.."

case "$*" in
  "" | --quick) ;;
  *) echo "usage: $0 [--quick]" >&2 && exit 2 ;;
esac

# clang-tidy needs a command for each file.
CMAKE_ARGS="${CMAKE_ARGS:-} -DCINN_BATCHES=OFF" scripts/setup.sh lint test
PATH=$PWD/.venv/bin:$PATH

# Usage: for_each_file PATTERN XARGS_ARGUMENT...
for_each_file() {
  git ls-files -z --cached --others --exclude-standard -- "$1" | xargs -0 "${@:2}"
}

failed=()
# Usage: check NAME COMMAND...
check() {
  echo "== $1"
  "${@:2}" || failed+=("$1")
}

check "clang-format on headers" for_each_file '*.h' clang-format --dry-run --Werror
check "clang-format on sources" for_each_file '*.cc' clang-format --dry-run --Werror
check "ruff format" ruff format --check --quiet
check "ruff check" ruff check --quiet
check "mypy" mypy
check "layering" python scripts/check_layering.py
if (($# == 0)); then
  # The C++ example includes <cinn/cinn.h>, a name that the header has only once it is installed.
  install -D --mode=644 frontend/cinn.h build/lint/cinn/cinn.h
  check "clang-tidy" for_each_file '*.cc' -n 1 -P "$(nproc)" \
    clang-tidy -p build --quiet --extra-arg="-I$PWD/build/lint"
fi

if ((${#failed[@]} > 0)); then
  printf 'failed: %s\n' "${failed[@]}" >&2
  exit 1
fi
