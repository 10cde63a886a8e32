"""All that the command shows. Names in it are users' text, so it passes on no control character."""

import contextlib
import sys
import threading
import time
import warnings
from collections.abc import Iterator, Sequence

from tqdm import tqdm

from cinn._text import printable

# Briefer work shows nothing.
_PROGRESS_DELAY_SECONDS = 0.5
_PROGRESS_INTERVAL_SECONDS = 0.2

# Its own lock is one for many processes, which Ctrl-C would leave behind.
tqdm.set_lock(threading.RLock())


def show(text: str) -> None:
    lines = text.removesuffix("\n").split("\n")
    print("\n".join(printable(line.expandtabs()) for line in lines), flush=True)


def show_table(rows: Sequence[Sequence[str]]) -> None:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        show("  ".join(map(str.ljust, row, widths)).rstrip())


def report(severity: str, message: str) -> None:
    """One line on stderr."""
    line = " ".join(filter(None, (part.strip() for part in message.split("\n"))))
    print(f"cinn: {severity}: {printable(line)}", file=sys.stderr)


@contextlib.contextmanager
def progress(activity: str, seconds: float | None = None) -> Iterator[None]:
    """On a terminal, shows the time spent so far, or a bar if the work takes known `seconds`.

    Warnings wait until that line is gone.
    """
    with warnings.catch_warnings(record=True) as caught:
        try:
            with _ticking(activity, seconds):
                yield
        finally:
            for warning in caught:
                report("warning", str(warning.message))


@contextlib.contextmanager
def _ticking(activity: str, seconds: float | None) -> Iterator[None]:
    bar = tqdm(
        desc=activity,
        total=seconds,
        bar_format="{desc} {percentage:3.0f}% |{bar:30}|" if seconds else "{desc}... {elapsed}",
        delay=_PROGRESS_DELAY_SECONDS,
        miniters=0,
        leave=False,
        disable=None,
    )
    start = time.perf_counter()
    is_done = threading.Event()

    def tick() -> None:
        while not is_done.wait(_PROGRESS_INTERVAL_SECONDS):
            bar.update(min(time.perf_counter() - start, seconds or 0) - bar.n)

    # The work is mostly one call into the compiler, which reports nothing until it ends.
    ticker = threading.Thread(target=tick, daemon=True)
    with bar:
        ticker.start()
        try:
            yield
        finally:
            is_done.set()
            ticker.join()
