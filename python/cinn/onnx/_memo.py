"""A bounded cache of a slow function's results, for many threads."""

import functools
import os
import threading
import weakref
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

_Result = TypeVar("_Result")


class _Pending(Generic[_Result]):
    """It lives for as long as some thread waits for its result."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.result: _Result | None = None


def memoize(function: Callable[..., _Result], capacity: int) -> Callable[..., _Result]:
    """As `functools.lru_cache`, but threads that miss on one key together share one call."""
    under_way = weakref.WeakValueDictionary[Hashable, _Pending[_Result]]()

    def on_miss(*key: Hashable) -> _Result:
        # A forked child must not wait for its parent's threads.
        pending = under_way.setdefault((os.getpid(), key), _Pending())
        with pending.lock:
            if pending.result is None:
                pending.result = function(*key)
            return pending.result

    return functools.lru_cache(capacity)(on_miss)
