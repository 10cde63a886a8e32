"""Makes pytest collect each case of a `TestCaseHelper` as a test of its own.

pytest loads this module through an entry point. Where that is turned off, pass
`-p cinn.testing.pytest_plugin`.
"""

import sys
import unittest
from typing import Any

import pytest

from cinn.testing import OpTest, TestCaseHelper, _settings
from cinn.testing._frameworks import seed_generators
from cinn.testing._sweep import generate_cases

__all__: list[str] = []

_Sweeps = dict[type[TestCaseHelper], list[type[unittest.TestCase]]]
_SWEEPS = pytest.StashKey[_Sweeps]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("cinn")
    group.addoption("--cinn-target", choices=_settings.TARGET_NAMES, help=_settings.TARGET_HELP)
    group.addoption("--cinn-run-skipped", action="store_true", help=_settings.RUN_SKIPPED_HELP)


def pytest_configure(config: pytest.Config) -> None:
    try:
        _settings.settings.configure(config.option.cinn_target, config.option.cinn_run_skipped)
    except ValueError as error:
        raise pytest.UsageError(f"--cinn-target: {error}") from None
    # Last on the path: the plugin also loads in projects that have an op_test of their own.
    sys.path.append(str(_settings.SCRIPT_MODULES))


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(
    collector: pytest.Module | pytest.Class, obj: object
) -> list[Any] | None:
    if not isinstance(collector, pytest.Module) or not isinstance(obj, type):
        return None
    if issubclass(obj, TestCaseHelper):
        return [_collect_case(collector, case) for case in _sweeps(collector).get(obj, [])]
    if issubclass(obj, unittest.TestCase) and _is_template(collector, obj):
        return []
    return None


def pytest_runtest_setup(item: pytest.Item) -> None:
    # A test must draw the same data whichever tests -k and -n put before it.
    cls = getattr(item, "cls", None)
    if cls is not None and issubclass(cls, OpTest):
        seed_generators()


def _sweeps(module: pytest.Module) -> _Sweeps:
    """Return the cases of each helper that the module defines."""
    if _SWEEPS not in module.stash:
        helpers = [
            value
            for value in vars(module.obj).values()
            if isinstance(value, type)
            and issubclass(value, TestCaseHelper)
            and value.__module__ == module.obj.__name__
        ]
        module.stash[_SWEEPS] = {
            helper: generate_cases(helper()) for helper in helpers if not _is_shared_base(helper)
        }
    return module.stash[_SWEEPS]


def _is_shared_base(helper: type[TestCaseHelper]) -> bool:
    """Whether the helper only holds lists for its subclasses, and names no class to sweep."""
    if not helper.__subclasses__():
        return False
    instance = helper()
    instance.init_attrs()
    return not (hasattr(instance, "cls") and hasattr(instance, "class_name"))


def _is_template(module: pytest.Module, cls: type[unittest.TestCase]) -> bool:
    """Whether the class is swept by a helper, and so cannot run without a case."""
    if hasattr(cls, "case"):
        return False
    return any(issubclass(cases[0], cls) for cases in _sweeps(module).values())


def _collect_case(module: pytest.Module, case: Any) -> Any:
    # pytest finds a class by looking its name up in the module.
    setattr(module.obj, case.__name__, case)
    node = module.ihook.pytest_pycollect_makeitem(collector=module, name=case.__name__, obj=case)
    node.extra_keyword_matches.update(v for v in case.case.values() if isinstance(v, str))
    return node
