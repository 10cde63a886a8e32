#!/usr/bin/env bash
# Prepares a checkout on Debian 12: system packages, .venv and the build folder. It installs only
# what is missing, so the other scripts all start with it.
#
# Usage: scripts/setup.sh [GROUP...]
# A GROUP is an extra or a dependency group of pyproject.toml, such as test, benchmark or lint.
# CMAKE_ARGS adds options for CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

system_packages=(
  ccache cmake g++ git graphviz libgmock-dev libgtest-dev libzstd-dev llvm-19-dev ninja-build
  python3-dev python3-venv zlib1g-dev
)

install_system_packages() {
  local package missing=() sudo=()
  for package in "${system_packages[@]}"; do
    if [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>&1) != installed ]]; then
      missing+=("$package")
    fi
  done
  if ((${#missing[@]} == 0)); then return; fi
  if ((EUID != 0)); then sudo=(sudo); fi
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}"
}

# Prints what building and running need, and what each named group does.
list_requirements() {
  .venv/bin/python - "$@" <<'PYTHON'
import pathlib, sys, tomllib

config = tomllib.loads(pathlib.Path("pyproject.toml").read_text())
groups = config["project"]["optional-dependencies"] | config["dependency-groups"]
print(*config["build-system"]["requires"], *config["project"]["dependencies"], sep="\n")
for name in sys.argv[1:]:
    if name not in groups:
        sys.exit(f"unknown group '{name}'; expected one of {', '.join(groups)}")
    print(*groups[name], sep="\n")
PYTHON
}

# Gives the folder $1 the metadata through which PyTorch finds an installed cinn's backend.
register_torch_backend() {
  .venv/bin/python - "$1" <<'PYTHON'
import pathlib, sys, tomllib

group = "torch_dynamo_backends"
points = tomllib.loads(pathlib.Path("pyproject.toml").read_text())["project"]["entry-points"][group]
folder = pathlib.Path(sys.argv[1], "cinn_checkout-0.dist-info")
folder.mkdir(exist_ok=True)
(folder / "METADATA").write_text("Metadata-Version: 2.1\nName: cinn-checkout\nVersion: 0\n")
lines = [f"[{group}]", *(f"{name} = {value}" for name, value in points.items())]
(folder / "entry_points.txt").write_text("\n".join(lines) + "\n")
PYTHON
}

# What pip would make of [project.scripts]. -P keeps the current folder off the import path.
install_command() {
  cat >.venv/bin/cinn <<'SHELL'
#!/bin/sh
exec "$(dirname "$(readlink -f "$0")")/python" -P -m cinn "$@"
SHELL
  chmod +x .venv/bin/cinn
}

install_python_packages() {
  if [[ ! -x .venv/bin/pip ]]; then python3 -m venv .venv; fi
  list_requirements "$@" >.venv/requirements.txt
  .venv/bin/pip install --quiet --disable-pip-version-check -r .venv/requirements.txt

  # .venv imports cinn from the checkout, so one build serves both C++ and Python.
  local site_packages
  site_packages=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  echo "$PWD/python" >"$site_packages/cinn-checkout.pth"
  register_torch_backend "$site_packages"
}

configure() {
  local extra_options
  read -ra extra_options <<<"${CMAKE_ARGS:-}"
  cmake -S . -B build -G Ninja --log-level=WARNING -DCINN_BUILD_PYTHON=ON -DCINN_BUILD_TESTS=ON \
    -DCINN_BATCHES=ON -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -DPython_EXECUTABLE="$PWD/.venv/bin/python" "${extra_options[@]}"
}

install_system_packages
install_python_packages "$@"
install_command
configure
