"""Generates one test class for each combination of parameters."""

import argparse
import itertools
import re
import sys
import unittest
from collections.abc import Mapping, Sequence
from typing import Any

from cinn.testing._run import run_test

_Choices = Sequence[Mapping[str, Any]]


class TestCaseHelper:
    """Sweeps the test class `cls` over the product of `inputs`, `dtypes` and `attrs`.

    Each of the three is a list of dicts. A case takes one dict from each list, and finds them
    merged in `self.case`. Set the attributes in `init_attrs` or on the class.
    """

    class_name: str
    cls: type[unittest.TestCase]
    inputs: _Choices = ()
    dtypes: _Choices = ()
    attrs: _Choices = ()
    _custom_attrs: tuple[_Choices, ...] = ()

    def init_attrs(self) -> None:
        """Set `class_name`, `cls`, `inputs`, `dtypes` and `attrs`."""

    def _register_custom_attrs(self, custom_attrs: _Choices) -> None:
        """Add one more list of dicts to the product."""
        self._custom_attrs = (*self._custom_attrs, custom_attrs)

    def run(self) -> None:
        """Run every case, or those that `--case` names; exit with status 1 if any fails."""
        helper = type(self).__name__
        requested = _requested_cases(helper)
        if requested == []:
            return
        cases = generate_cases(self)
        if requested is not None:
            cases = [_find_case(cases, helper, name) for name in requested]
        run_test(cases)


def generate_cases(helper: TestCaseHelper) -> list[type[unittest.TestCase]]:
    registered_before = helper._custom_attrs
    helper.init_attrs()
    lists = (helper.inputs, helper.dtypes, helper.attrs, *helper._custom_attrs)
    helper._custom_attrs = registered_before  # The next call of init_attrs registers its own again.

    helper_name = type(helper).__name__
    for required in ("class_name", "cls"):
        if not hasattr(helper, required):
            raise TypeError(f"{helper_name}.init_attrs must set '{required}'")

    cases = []
    for number, parts in enumerate(itertools.product(*filter(None, lists))):
        case = {key: value for part in parts for key, value in part.items()}
        members = {"case": case, "__module__": type(helper).__module__}
        cases.append(type(f"{helper_name}.{helper.class_name}{number}", (helper.cls,), members))
    return cases


def _requested_cases(helper: str) -> list[str] | None:
    """Return the names that `--case` gives for this helper, or None without that option."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--case")
    names = parser.parse_known_args(sys.argv[1:])[0].case
    if names is None:
        return None
    return [name for name in map(str.strip, names.split(",")) if name.split(".")[0] == helper]


def _find_case(
    cases: Sequence[type[unittest.TestCase]], helper: str, name: str
) -> type[unittest.TestCase]:
    # The full name comes first, because `class_name` may itself end in a digit.
    for case in cases:
        if case.__name__ == name:
            return case
    number = re.search(r"\d+$", name.removeprefix(helper))
    if number is None or int(number[0]) >= len(cases):
        raise ValueError(f"--case: {name!r} must end in a number from 0 to {len(cases) - 1}")
    return cases[int(number[0])]
