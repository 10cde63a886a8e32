"""Ways to run a program that change how it is fused, and must not change its results."""

import numpy as np

from support.programs import as_list, run


class _RecordingBuilder:
    """Passes calls on to a `NetBuilder`, and remembers each variable that comes back."""

    def __init__(self, builder):
        self.builder = builder
        self.variables = []

    def __getattr__(self, op):
        def record(*arguments, **options):
            results = getattr(self.builder, op)(*arguments, **options)
            self.variables.extend(as_list(results))
            return results

        return record


def run_fetching_intermediates(program, *arrays):
    intermediates = []

    def fetch_all(b, *inputs):
        recorder = _RecordingBuilder(b)
        outputs = as_list(program(recorder, *inputs))
        fetched = {output.id() for output in outputs}
        intermediates.extend(v for v in recorder.variables if v.id() not in fetched)
        return intermediates + outputs

    return run(fetch_all, *arrays)[len(intermediates) :]


def _map_arrays(function, value):
    """Apply `function` to each array in nested lists, tuples and dicts."""
    if isinstance(value, list | tuple):
        return type(value)(_map_arrays(function, item) for item in value)
    if isinstance(value, dict):
        return {key: _map_arrays(function, item) for key, item in value.items()}
    return function(value) if isinstance(value, np.ndarray) else value


class _EagerBuilder:
    """Runs each op at once as a program of its own, so that nothing can be fused."""

    def __getattr__(self, op):
        def run_op(*arguments, **options):
            arrays = []
            _map_arrays(arrays.append, (arguments, options))
            recorded = None

            def program(b, *inputs):
                nonlocal recorded
                remaining = iter(inputs)
                positional, named = _map_arrays(lambda _: next(remaining), (arguments, options))
                recorded = getattr(b, op)(*positional, **named)
                return recorded

            results = run(program, *arrays)
            return results if isinstance(recorded, list) else results[0]

        return run_op


def run_unfused(program, *arrays):
    return as_list(program(_EagerBuilder(), *arrays))
