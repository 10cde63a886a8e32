"""The `cinn` command."""

import io
import os
import signal
import sys
from collections.abc import Sequence

from cinn._cli import options, terminal

# What cinn raises for bad input, with a message that stands alone.
_EXPECTED_ERRORS = (ImportError, IndexError, MemoryError, RuntimeError, TypeError, ValueError)


def main() -> int:
    """Takes over the process."""
    # Python's handler would wait for the compilation or the call under way.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return execute(sys.argv[1:])
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    finally:
        # Text that could not be written would fail again, and noisily, when Python exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def execute(arguments: Sequence[str]) -> int:
    """Runs a command line, and returns its exit status."""
    try:
        chosen = options.parse(arguments)
        chosen.command(chosen)
    except BrokenPipeError:
        raise
    except Exception as error:
        terminal.report("error", _describe(error))
        return 2 if isinstance(error, options.UsageError) else 1
    return 0


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, _EXPECTED_ERRORS) and str(error):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")
