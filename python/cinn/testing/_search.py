"""Runs a check on what Hypothesis draws. No other module imports Hypothesis."""

import contextlib
import tempfile
from collections.abc import Callable
from typing import Any, TypeVar

import hypothesis
from hypothesis.configuration import set_hypothesis_home_dir

from cinn.testing._frameworks import seed_generators

_Example = TypeVar("_Example")


def search(
    sample: Callable[[Callable[..., Any]], _Example],
    check: Callable[[_Example], None],
    max_examples: int,
    reproduce: Callable[..., Any] | None,
) -> None:
    """Check the same examples in every run, and raise the error of the smallest that fails."""

    @hypothesis.seed(0)
    @hypothesis.settings(
        max_examples=max_examples,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(hypothesis.strategies.data())
    def draw_and_check(data: Any) -> None:
        # Shrinking needs an example to fail again, so its tensors must depend on its draws alone.
        seed_generators()
        check(sample(data.draw))

    # Even with no database, Hypothesis keeps caches in the working folder.
    with tempfile.TemporaryDirectory() as folder:
        set_hypothesis_home_dir(folder)
        try:
            # If `assume` rejects every example, the caller finds that it has checked too few.
            with contextlib.suppress(hypothesis.errors.Unsatisfiable):
                (reproduce(draw_and_check) if reproduce else draw_and_check)()
        finally:
            set_hypothesis_home_dir(None)
