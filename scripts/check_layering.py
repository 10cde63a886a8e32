"""Checks that C++ includes run one way between the folders.

Usage: check_layering.py [ROOT]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each folder of cinn/ may include itself and those before it.
LAYERS = [
    "cinn/common",
    "cinn/index",
    "cinn/runtime",
    "cinn/prim",
    "cinn/graph",
    "cinn/ops",
    "cinn/saving",
    "cinn/autodiff",
    "cinn/passes",
    "cinn/fusion",
    "cinn/ir",
    "cinn/schedule",
    "cinn/lower",
    "cinn/compile",
]
PROJECT_FOLDERS = {"backends", "cinn", "frontend", "python", "tests"}
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


def folder_of(path: str) -> str:
    """The first two parts of a path, such as "cinn/ir" or "backends/llvm"."""
    return "/".join(path.split("/")[:2])


def problem_with(folder: str, header: str, is_quoted: bool) -> str | None:
    """Why a file in `folder` may not include `header`, or None if it may."""
    top = header.split("/")[0]
    if top in ("llvm", "llvm-c"):
        return None if folder == "backends/llvm" else "only backends/llvm may include LLVM"
    if ".." in header.split("/") or (is_quoted and top not in PROJECT_FOLDERS):
        return "name the project's headers from its root"
    if top not in PROJECT_FOLDERS or folder.startswith("frontend/"):
        return None
    allowed = LAYERS[: LAYERS.index(folder) + 1] if folder in LAYERS else [*LAYERS, folder]
    return None if folder_of(header) in allowed else f"{folder} may not include {folder_of(header)}"


def find_problems(root: Path) -> Iterator[str]:
    """Yields one line for each include that breaks a rule."""
    for top in ("cinn", "backends", "frontend"):
        for file in sorted([*(root / top).rglob("*.h"), *(root / top).rglob("*.cc")]):
            path = file.relative_to(root).as_posix()
            folder = folder_of(path)
            if top == "cinn" and folder not in LAYERS:
                yield f"{path}: is in no layer; add its folder to LAYERS"
                continue
            for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), start=1):
                include = INCLUDE.match(line)
                if include and (problem := problem_with(folder, include[2], include[1] == '"')):
                    yield f"{path}:{number}: includes {include[2]}, but {problem}"


def main() -> None:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent
    if problems := list(find_problems(root)):
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
