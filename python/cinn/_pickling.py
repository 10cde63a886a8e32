"""Pickles of programs and executables. Each holds the bytes that `Program.save` would write.

Users keep pickles, and those name this module and its two `load_` functions. Neither the names nor
the arguments may ever change.
"""

import hashlib
import os
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from cinn import _core
from cinn._compiler import compile
from cinn._core import Executable, Program

_Reduced: TypeAlias = tuple[Callable[..., object], tuple[object, ...]]


def load_program(saved: bytes) -> Program:
    return _core._decode(saved)


def load_executable(saved: bytes, target: str) -> Executable:
    """`target` is "host" or "cuda:N", and so names no particular kind of processor."""
    return _recent.executable(saved, target)


def reduce_program(program: Program) -> _Reduced:
    return load_program, (_core._encode(program),)


def reduce_executable(source: Program, target: str) -> _Reduced:
    return load_executable, (_core._encode(source), target)


class _Entry(NamedTuple):
    executable: Executable
    saved_bytes: int


class _RecentExecutables:
    """Those unpickled last, since a worker may unpickle the same one for each of its tasks."""

    MAX_ENTRIES = 64
    MAX_SAVED_BYTES = 256 << 20  # The newest entry stays even if it alone is larger.

    def __init__(self) -> None:
        self._entries: OrderedDict[tuple[bytes, str], _Entry] = OrderedDict()
        self._renew_lock()
        # A forked child lacks the thread that may hold it.
        os.register_at_fork(after_in_child=self._renew_lock)

    def executable(self, saved: bytes, target: str) -> Executable:
        key = hashlib.sha256(saved).digest(), target
        # Held while compiling, so that threads that start on the same tasks compile only once.
        with self._lock:
            if key not in self._entries:
                program = load_program(saved)
                executable = compile(program, program.get_inputs(), program.get_outputs(), target)
                self._entries[key] = _Entry(executable, len(saved))
                self._evict()
            self._entries.move_to_end(key)
            return self._entries[key].executable

    def _evict(self) -> None:
        while len(self._entries) > self.MAX_ENTRIES or (
            len(self._entries) > 1
            and sum(entry.saved_bytes for entry in self._entries.values()) > self.MAX_SAVED_BYTES
        ):
            self._entries.popitem(last=False)

    def _renew_lock(self) -> None:
        self._lock = threading.Lock()


_recent = _RecentExecutables()
