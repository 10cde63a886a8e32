"""Writes a file so that readers see all of it or none."""

import contextlib
import errno
import functools
import os
import secrets
import shutil
import signal
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

_ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


def check_destination(path: Path) -> None:
    """Reports the usual mistakes before any long work."""
    if path.is_dir():
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    if not path.parent.is_dir():
        raise OSError(errno.ENOENT, "No such directory", str(path.parent))


@contextlib.contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    try:
        # A pipe or a device, such as /dev/stdout, must stay what it is.
        is_special = path.exists() and not path.is_file()
        with path.open("wb") if is_special else _replacing(path.resolve()) as file:
            yield file
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


@contextlib.contextmanager
def catching_signals(clean_up: Callable[[], object] = lambda: None) -> Iterator[None]:
    """A signal still ends the process, but only after any call into C++, and after `clean_up`."""

    def end(number: int, _frame: object) -> None:
        clean_up()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    fatal = [number for number in _ENDING_SIGNALS if signal.getsignal(number) is signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, end)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


@contextlib.contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    draft = path.with_name(f".cinn-{secrets.token_hex(8)}.tmp")
    discard = functools.partial(draft.unlink, missing_ok=True)
    with catching_signals(discard):
        try:
            with draft.open("xb") as file:
                with contextlib.suppress(FileNotFoundError):
                    shutil.copymode(path, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            discard()
