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
            self.variables.append(getattr(self.builder, op)(*arguments, **options))
            return self.variables[-1]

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


class _EagerBuilder:
    """Runs each op at once as a program of its own, so that nothing can be fused."""

    def __getattr__(self, op):
        def run_op(*arguments, **options):
            def program(b, *inputs):
                remaining = iter(inputs)
                values = [next(remaining) if isinstance(a, np.ndarray) else a for a in arguments]
                return getattr(b, op)(*values, **options)

            return run(program, *(a for a in arguments if isinstance(a, np.ndarray)))[0]

        return run_op


def run_unfused(program, *arrays):
    return as_list(program(_EagerBuilder(), *arrays))
