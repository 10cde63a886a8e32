"""Counts, for each method of NetBuilder, the different calls that the tests in a folder run.

The tests are started for real, but each ends as it is about to run its first program, and nothing
is compiled. A call counts if an output of that program depends on it. Calls differ by the dtypes
and shapes of their operands and results. To save time, only enough of each test's cases are started
to use each value of each parameter a few times.

Usage: python tests/python/sweep_census.py FOLDER RESULT.json
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

import pytest

import cinn
from cinn.frontend import NetBuilder, Program, Variable
from support import processes

USES_OF_EACH_VALUE = 3


class Census:
    def __init__(self):
        self.calls = defaultdict(set)
        self._method_by_result = {}

    def install(self):
        for name in [name for name in vars(NetBuilder) if not name.startswith("_")]:
            setattr(NetBuilder, name, self._watched(name, getattr(NetBuilder, name)))

        def build_and_get_output(program, target, feed_list, feed_datas, fetch_list, *_, **__):
            self.count_and_end_test(program, fetch_list)

        processes.run_python = lambda *_, **__: pytest.skip("another process cannot be watched")
        Program.build_and_get_output = build_and_get_output
        cinn.compile = lambda program, inputs, outputs, target="host": _Unbuilt(
            lambda: self.count_and_end_test(program, outputs)
        )

    def pytest_collection_modifyitems(self, items):
        uses = Counter()
        kept = []
        for item in items:
            parameters = item.callspec.params if hasattr(item, "callspec") else {"": None}
            keys = [(item.path, item.originalname, *map(repr, pair)) for pair in parameters.items()]
            if any(uses[key] < USES_OF_EACH_VALUE for key in keys):
                uses.update(keys)
                kept.append(item)
        items[:] = kept

    def _watched(self, name, method):
        def record(*arguments, **options):
            results = method(*arguments, **options)
            for result in results if isinstance(results, list) else [results]:
                if isinstance(result, Variable):
                    self._method_by_result[result] = name
            return results

        return record

    def count_and_end_test(self, program, outputs):
        needed = set(outputs)
        for position in reversed(range(program.size())):
            operands, results = program[position].get_inputs(), program[position].get_outputs()
            if needed.isdisjoint(results):
                continue
            needed.update(operands)
            types = tuple((variable.type(), *variable.shape()) for variable in operands + results)
            if name := self._method_by_result.get(results[0]):
                self.calls[name].add(types)
        self._method_by_result.clear()
        pytest.skip("counted")


class _Unbuilt:
    """Stands for an Executable. A test that only inspects one ends without counting."""

    def __init__(self, on_call):
        self._on_call = on_call

    def __call__(self, *inputs, **named):
        self._on_call()

    def __getattr__(self, name):
        pytest.skip("runs nothing")


def main():
    folder, result = sys.argv[1:]
    census = Census()
    census.install()
    options = ["-q", "--tb=short", "--assert=plain", "-m", "not peers", "-p", "no:cacheprovider"]
    status = pytest.main([folder, *options], plugins=[census])
    Path(result).write_text(json.dumps({op: len(calls) for op, calls in census.calls.items()}))
    sys.exit(status)


if __name__ == "__main__":
    main()
