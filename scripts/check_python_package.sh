#!/usr/bin/env bash
# Checks both ways to install the Python package: from a wheel, and from the last commit with
# `pip install git+file://...`. Each must run the example in a new environment outside the checkout,
# with no compiler on PATH. Each builds the whole compiler, so CI leaves this out.
#
# Usage: scripts/check_python_package.sh [wheel] [git]
set -euo pipefail
export CINN_CACHE_MB=0 # Compile everything, and leave the user's disk cache alone.
cd "$(dirname "$0")/.."

readonly max_wheel_bytes=30000000
readonly checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "$0: $*" >&2
  exit 1
}

# Usage: install_and_run NAME REQUIREMENT
install_and_run() (
  local venv=$scratch/$1
  python3 -m venv "$venv"
  cd "$scratch"
  env -u PYTHONPATH "$venv/bin/pip" install --quiet --disable-pip-version-check "$2"
  if ldd "$venv"/lib/python*/site-packages/cinn/_core*.so | grep -i llvm; then
    fail "the module needs LLVM at run time"
  fi
  cp "$checkout/examples/quickstart.py" .
  env -i PATH="$venv/bin" python quickstart.py
)

check_wheel() {
  .venv/bin/pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir "$scratch/dist" .
  local wheel=("$scratch"/dist/cinn-*.whl) bytes strays
  bytes=$(stat --format=%s "${wheel[0]}")
  echo "${wheel[0]##*/}: $bytes bytes"
  ((bytes < max_wheel_bytes)) || fail "the wheel must be under $max_wheel_bytes bytes"

  python3 -m zipfile --extract "${wheel[0]}" "$scratch/contents"
  strays=$(find "$scratch/contents" -mindepth 1 -maxdepth 1 ! -name cinn ! -name '*.dist-info')
  [[ -z $strays ]] || fail "the wheel holds more than the package: $strays"
  install_and_run wheel "${wheel[0]}"
}

check_git() {
  install_and_run git "git+file://$checkout"
}

if (($# == 0)); then set -- wheel git; fi
scripts/setup.sh
for way in "$@"; do
  case $way in
    wheel) check_wheel ;;
    git) check_git ;;
    *) fail "expected wheel or git, got '$way'" ;;
  esac
done
