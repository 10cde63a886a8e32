"""Large results of one kernel start at different places in their pages."""

import numpy as np
import pytest

from support.compare import EQUAL
from support.programs import check, run
from support.samples import whole_numbers

PAGE_BYTES = 4096
X = whole_numbers("float32", [1024, 1024])


@pytest.mark.host_only
@pytest.mark.parametrize("count", [2, 3, 4])
def test_outputs_are_spread_over_a_page(count):
    outputs = run(lambda b, x: [b.scale(x, factor + 2.0) for factor in range(count)], X)
    for factor, output in enumerate(outputs):
        np.testing.assert_array_equal(output, X * (factor + 2))
    places = sorted(output.ctypes.data % PAGE_BYTES for output in outputs)
    assert min(np.diff([*places, places[0] + PAGE_BYTES])) >= PAGE_BYTES // count - 64
    assert {place % 64 for place in places} == {0}


@pytest.mark.host_only
def test_intermediates_that_are_spread_keep_their_values():
    def program(b, x):
        first, second = b.scale(x, 2.0), b.abs(x)
        return b.add(b.matmul(first, second), b.matmul(second, first))

    check(program, X[:768, :768], tolerance=EQUAL)
