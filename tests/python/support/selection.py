"""A pytest plugin that picks the tests for the chosen target, and samples them on request."""

import hashlib
import math
from collections import defaultdict
from pathlib import Path

import pytest

from support.emulator import is_emulated
from support.targets import chosen_target

# What is in these runs on every target, unless it is marked otherwise.
_SHARED_FOLDERS = [
    Path(__file__).parents[1] / name for name in ("ops", "compiler", "passes", "gradients")
]

_MARKERS = [
    "host_only: makes no sense on another target",
    "cuda: runs only with --cinn-target=cuda, on a device or on the emulator",
    "emulator: runs only with --cinn-target=cuda on the emulator",
]


def pytest_addoption(parser):
    parser.getgroup("cinn").addoption(
        "--sample",
        type=int,
        default=1,
        metavar="N",
        help="run one in N of the cases of each test for both targets, always the same ones",
    )
    parser.getgroup("cinn").addoption(
        "--one-in",
        type=int,
        default=1,
        metavar="N",
        help="run about one in N of all cases, always the same ones; a test may keep none",
    )


def pytest_configure(config):
    if config.option.sample < 1:
        raise pytest.UsageError("--sample must be at least 1")
    if config.option.one_in < 1:
        raise pytest.UsageError("--one-in must be at least 1")
    for marker in _MARKERS:
        config.addinivalue_line("markers", marker)


def pytest_collection_modifyitems(config, items):
    kept = _sample([item for item in items if _suits_target(item)], config.option.sample)
    kept = {item for item in kept if _hash(item) % config.option.one_in == 0}
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = [item for item in items if item in kept]


def _hash(item):
    return int.from_bytes(hashlib.sha256(item.nodeid.encode()).digest())


def _is_shared(item):
    return any(item.path.is_relative_to(folder) for folder in _SHARED_FOLDERS)


def _suits_target(item):
    on_cuda = chosen_target() == "cuda"
    if item.get_closest_marker("emulator"):
        return on_cuda and is_emulated()
    if item.get_closest_marker("cuda"):
        return on_cuda
    return not on_cuda or (_is_shared(item) and not item.get_closest_marker("host_only"))


def _sample(items, one_in):
    """Rounds up, so that every test keeps a case."""
    kept = set()
    cases_by_test = defaultdict(list)
    for item in items:
        if _is_shared(item) and not item.get_closest_marker("cuda"):
            cases_by_test[item.path, item.originalname].append(item)
        else:
            kept.add(item)
    for cases in cases_by_test.values():
        # By hash, because every Nth case of a product would always have the same last parameter.
        cases.sort(key=_hash)
        kept.update(cases[: math.ceil(len(cases) / one_in)])
    return kept
