"""Writes docs/ops.md from the installed package's signatures and docstrings.

The families and their order are the `@name` groups of frontend/net_builder.h.

Usage: op_reference.py [--check] [PAGE]
--check changes nothing, and fails if the page is stale.
"""

import argparse
import re
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cinn.frontend import NetBuilder

ROOT = Path(__file__).resolve().parents[1]
WIDTH = 100
GLUE = "\N{NO-BREAK SPACE}"
NOT_OPS = {"name", "build", "append_instruction", "grad"}

INTRODUCTION = """\
# Ops

<!-- Written by scripts/op_reference.py from the docstrings in python/bindings. Do not edit. -->

These are the methods of [`NetBuilder`](api.md#netbuildername). Each works on every target.

- Shapes are static. A tensor may be 0-D or empty, and may have up to 32 dimensions.
- Dtypes are never promoted. A result has the dtype of the first operand unless stated. An op that
  is "true where" something holds gives bool.
- Ops that only move elements take any dtype. The others take integers and floats, unless stated.
  Floats are float16, bfloat16, float32 and float64, and the first two are halves. Integers are
  signed or unsigned, of 8 to 64 bits.
- Each op rounds to its dtype as if it ran alone, fused or not. Halves compute in float32 and round
  once. Integers wrap. NaN and infinity follow IEEE 754.
- A list of ints may be any sequence of Python or NumPy integers. Negative axes count from the end.
- Several results come back as a list.
- The [C++](cpp.md#recording-a-program) method has the same name in CamelCase.
"""


@dataclass(frozen=True)
class Op:
    name: str
    # Of each overload, without types: "x, axis=-1".
    parameters: tuple[str, ...]
    paragraphs: tuple[str, ...]


def without_types(parameters: str) -> str:
    """Turns "self: NetBuilder, x: Variable, axis: int = -1" into "x, axis=-1"."""
    shown = []
    for parameter in re.split(r", (?=\w+: )", parameters)[1:]:
        name, default = parameter.split(":")[0], parameter.partition(" = ")[2]
        shown.append(f"{name}={default}".replace("'", '"') if default else name)
    return ", ".join(shown)


def read_op(name: str) -> Op:
    """pybind11 puts each overload's signature in the docstring, before that overload's text."""
    signature = re.compile(rf"^(?:\d\. )?{name}\((self.*)\) -> .*$", re.MULTILINE)
    _, *pieces = signature.split(getattr(NetBuilder, name).__doc__)
    paragraphs = [part for text in pieces[1::2] for part in text.strip().split("\n\n") if part]
    return Op(name, tuple(map(without_types, pieces[::2])), tuple(paragraphs))


def read_families() -> dict[str, list[Op]]:
    unplaced = {
        name.replace("_", ""): name
        for name in vars(NetBuilder)
        if not name.startswith("_") and name not in NOT_OPS
    }
    header = (ROOT / "frontend" / "net_builder.h").read_text(encoding="utf-8")
    families = {}
    for title, body in re.findall(r"/// @name ([^\n]+)(.*?)/// @}", header, re.DOTALL):
        methods = [method.lower() for method in re.findall(r"Variable>? (\w+)\(", body)]
        families[title] = [read_op(unplaced.pop(key)) for key in methods if key in unplaced]
    if unplaced:
        sys.exit(f"in no @name group of frontend/net_builder.h: {', '.join(unplaced.values())}")
    return families


def fill(text: str) -> str:
    """No line may start with what Markdown would take for a list or a quotation."""
    glued = re.sub(r" (?=([-+*]|\d+\.) |>)", GLUE, text)
    return textwrap.fill(glued, WIDTH, break_on_hyphens=False).replace(GLUE, " ")


def signatures(calls: list[str]) -> str:
    """A code block. A long line breaks between parameters, and never within a list."""
    lines = []
    for call in calls:
        glued = re.sub(r", (?=-?\d)", f",{GLUE}", call)
        indent = " " * (call.index("(") + 1)
        lines += textwrap.wrap(glued, WIDTH, subsequent_indent=indent, break_on_hyphens=False)
    return "\n".join(["```", *lines, "```"]).replace(GLUE, " ")


def family_blocks(ops: list[Op]) -> Iterator[str]:
    """Says once what several ops share. Ops with one signature become a table."""
    uses = Counter(paragraph for op in ops for paragraph in op.paragraphs)
    is_table = len({op.parameters for op in ops}) == 1
    if is_table:
        yield signatures([f"op({parameters})" for parameters in ops[0].parameters])
    for paragraph, count in uses.items():
        if count == len(ops):
            yield fill(paragraph)
        elif count > 1:
            names = ", ".join(f"`{op.name}`" for op in ops if paragraph in op.paragraphs)
            yield fill(f"This holds for {names}. {paragraph}")

    own = {op.name: [text for text in op.paragraphs if uses[text] == 1] for op in ops}
    if is_table:
        cells = {name: " ".join(texts).replace("|", "\\|") for name, texts in own.items()}
        yield "\n".join(["| Op | Result |", "|-|-|", *(f"| `{n}` | {cells[n]} |" for n in cells)])
        return
    for op in ops:
        yield f"### `{op.name}`"
        yield signatures([f"{op.name}({parameters})" for parameters in op.parameters])
        yield from map(fill, own[op.name])


def render() -> str:
    families = read_families()
    contents = ["| Family | Ops |", "|-|-|"]
    sections = []
    for title, ops in families.items():
        anchor = title.lower().replace(",", "").replace(" ", "-")
        contents.append(f"| [{title}](#{anchor}) | {' '.join(f'`{op.name}`' for op in ops)} |")
        sections += [f"## {title}", *family_blocks(ops)]
    return "\n\n".join([INTRODUCTION.strip(), "\n".join(contents), *sections]) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description="Writes the op reference.")
    parser.add_argument("--check", action="store_true", help="only fail if the page is stale")
    parser.add_argument("page", nargs="?", type=Path, default=ROOT / "docs" / "ops.md")
    arguments = parser.parse_args()
    if not arguments.check:
        arguments.page.write_text(render(), encoding="utf-8")
    elif arguments.page.read_text(encoding="utf-8") != render():
        sys.exit(f"{arguments.page} is stale: build, then run scripts/op_reference.py")


if __name__ == "__main__":
    main()
