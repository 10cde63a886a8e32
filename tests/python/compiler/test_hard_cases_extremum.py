"""NaN and ties in `argmax` and `argmin`, however the program is fused."""

import numpy as np
import pytest

from support.fusion_modes import run_fetching_intermediates, run_unfused
from support.programs import run


@pytest.mark.parametrize("repeats", [1, 67])
@pytest.mark.parametrize("run_program", [run, run_fetching_intermediates, run_unfused])
def test_nan_wins_and_ties_go_to_the_first(run_program, repeats):
    def program(b, x, y):
        return [b.argmax(x, 0), b.argmin(x, 0), b.argmax(b.sum([y, y]), 0)]

    x, y = (np.tile(np.float32(row), repeats) for row in ([4, np.nan, np.inf, -1], [2, 7, 7]))
    assert [result.tolist() for result in run_program(program, x, y)] == [[1], [1], [1]]
