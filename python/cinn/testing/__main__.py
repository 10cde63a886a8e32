"""`python -m cinn.testing FILE`: runs an existing test script as it is."""

import argparse
import runpy
import sys
from pathlib import Path

from cinn.testing import _settings


def _main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m cinn.testing",
        description="Run a test script that imports op_test, pass_test or the like.",
    )
    parser.add_argument("--target", choices=_settings.TARGET_NAMES, help=_settings.TARGET_HELP)
    parser.add_argument("--run-skipped", action="store_true", help=_settings.RUN_SKIPPED_HELP)
    parser.add_argument("file", metavar="FILE", type=Path, help="the script")
    script_arguments = parser.add_argument(
        "arguments", metavar="...", nargs=argparse.REMAINDER, help="passed on to the script"
    )
    script_arguments.required = False
    options = parser.parse_args()

    if not options.file.is_file():
        sys.exit(f"{parser.prog}: no such file: {options.file}")
    try:
        _settings.settings.configure(options.target, options.run_skipped)
    except ValueError as error:
        sys.exit(f"{parser.prog}: {error}")

    # Our modules come first, because a script may still have CINN's op_test.py beside it.
    sys.path[:0] = [str(_settings.SCRIPT_MODULES), str(options.file.resolve().parent)]
    sys.argv = [str(options.file), *options.arguments]
    try:
        runpy.run_path(str(options.file), run_name="__main__")
    except SystemExit as request:
        if not isinstance(request.code, int):
            raise
        return 0 if request.code == 0 else 1
    return 0


if __name__ == "__main__":
    sys.exit(_main())
