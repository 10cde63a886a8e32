"""The command line, and its help."""

import argparse
import math
import re
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from cinn import __version__
from cinn._cli import commands, terminal

_EXAMPLES = """\
examples:
  cinn run model.onnx image.npy -o scores.npy
  cinn bench model.onnx --shape 8,3,224,224 --profile
  cinn explain model.onnx --svg kernels.svg
  cinn save model.onnx -o model.cinn

`cinn COMMAND --help` lists a command's options."""

_STAGES = ("primitives", "kernels", "schedule", "ir", "llvm", "asm", "cuda", "ptx")


class UsageError(ValueError):
    pass


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(**settings, formatter_class=formatter, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `{self.prog} --help`")

    def print_help(self, file: object = None) -> None:
        terminal.show(self.format_help())


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """The result's `command` is the function to call with it."""
    parser = _Parser(
        prog="cinn",
        description="Compile an ONNX file or a saved program, and run, time or inspect it.",
        epilog=_EXAMPLES,
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for add_command in (_add_run, _add_bench, _add_explain, _add_save):
        add_command(subparsers.add_parser)

    # Only a parser without subcommands lets options stand between the model and its inputs.
    if arguments and (subparser := subparsers.choices.get(arguments[0])):
        return subparser.parse_intermixed_args(arguments[1:])
    wants_version = parser.parse_args(arguments).version
    if not wants_version:
        parser.error(f"expected a command: {', '.join(subparsers.choices)}")
    return argparse.Namespace(command=lambda _options: terminal.show(f"cinn {__version__}"))


_AddParser = Callable[..., argparse.ArgumentParser]


def _add_run(add_parser: _AddParser) -> None:
    parser = _add_command(
        add_parser,
        commands.run,
        summary="run a model on arrays from .npy or .npz files",
        details="Prints each output's type and range.",
        examples=["image.npy -o scores.npy", "ids=ids.npy mask=mask.npy", "batch.npz -o out.npz"],
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        type=_array_file,
        help="write the outputs to a .npz file, or the only one to a .npy file",
    )
    _add_target(parser)
    _add_threads(parser)


def _add_bench(add_parser: _AddParser) -> None:
    parser = _add_command(
        add_parser,
        commands.bench,
        summary="time loading, compiling and calling a model",
        details="Inputs that are not given are made up. Kernels that were compiled before come "
        "from the disk cache; set CINN_CACHE_MB=0 to time a cold compilation.",
        examples=["--shape 8,3,224,224", "batch.npz --threads 1 --profile"],
    )
    _add_shape(parser)
    parser.add_argument(
        "--seconds", metavar="S", type=_seconds, default=2.0, help="call for this long (default: 2)"
    )
    parser.add_argument("--profile", action="store_true", help="also time each kernel")
    _add_target(parser)
    _add_threads(parser)


def _add_explain(add_parser: _AddParser) -> None:
    parser = _add_command(
        add_parser,
        commands.explain,
        summary="print or draw what the compiler makes of a model",
        details="It needs only the shapes of the inputs.",
        examples=["--svg kernels.svg", "--shape ids=1,128 --stage asm"],
    )
    _add_shape(parser)
    parser.add_argument(
        "--stage",
        metavar="STAGE",
        choices=_STAGES,
        help="print primitives, kernels (the default), schedule or ir; llvm or asm for the host; "
        "cuda or ptx for a GPU",
    )
    parser.add_argument(
        "--svg",
        metavar="FILE",
        type=Path,
        help="draw the graph instead, with a box for each fused kernel (needs Graphviz)",
    )
    _add_target(parser)


def _add_save(add_parser: _AddParser) -> None:
    parser = _add_command(
        add_parser,
        commands.save,
        summary="turn an ONNX file into a saved program, which C++ can load",
        details="The program holds the weights, and its shapes are fixed.",
        examples=["--shape ids=1,128 -o model.cinn"],
    )
    parser.add_argument(
        "-o", "--output", metavar="FILE", type=Path, required=True, help="the file to write"
    )
    _add_shape(parser)


def _add_command(
    add_parser: _AddParser,
    command: Callable[[argparse.Namespace], None],
    summary: str,
    details: str,
    examples: list[str],
) -> argparse.ArgumentParser:
    name = command.__name__
    parser = add_parser(
        name,
        help=summary,
        usage="%(prog)s MODEL [INPUT ...] [options]",
        description=textwrap.fill(f"{summary[0].upper()}{summary[1:]}. {details}", 78),
        epilog="\n".join(["examples:", *(f"  cinn {name} model.onnx {each}" for each in examples)]),
    )
    parser.set_defaults(command=command)
    parser.add_argument("model", metavar="MODEL", type=Path, help="an ONNX file or a saved program")
    parser.add_argument(
        "inputs",
        metavar="INPUT",
        nargs="*",
        default=[],
        help="NAME=FILE.npy for that input, FILE.npy for the next one, or FILE.npz with arrays "
        "named after the inputs",
    )
    return parser


def _add_shape(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--shape",
        metavar="[NAME=]N,N,...",
        type=_shape,
        action="append",
        default=[],
        help="the shape of an input with dynamic axes; other inputs follow where their axes have "
        "the same names; may be repeated",
    )


def _add_target(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--target", default="host", help="host (the default), cuda or cuda:N")


def _add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threads", metavar="N", type=_count, help="use N threads (default: one for each core)"
    )


def _array_file(text: str) -> Path:
    if not text.endswith((".npy", ".npz")):
        raise argparse.ArgumentTypeError(f"must end in .npy or .npz, got '{text}'")
    return Path(text)


def _count(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text):
        raise argparse.ArgumentTypeError(f"must be a small whole number, got '{text}'")
    return int(text)


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise argparse.ArgumentTypeError(f"must be a number, 0 or more, got '{text}'")
    return seconds


def _shape(text: str) -> tuple[str | None, tuple[int, ...]]:
    """Also takes 1x128 and [1, 128]. Nothing after the name is the shape of a scalar."""
    name, has_name, listed = text.rpartition("=")
    listed = listed.strip("[]() ").removesuffix(",")
    extents = [each.strip() for each in re.split("[,x]", listed)] if listed else []
    if not all(re.fullmatch("[0-9]{1,18}", each) for each in extents):
        raise argparse.ArgumentTypeError(f"must be like 1,128 or NAME=1,128, got '{text}'")
    return name if has_name else None, tuple(map(int, extents))
