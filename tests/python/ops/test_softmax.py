"""`softmax` and `log_softmax`."""

import numpy as np
import pytest

from support.compare import rounding_tolerance
from support.dtypes import FLOATS
from support.programs import check, compile_program
from support.reference.casts import cast
from support.samples import uniform

# The input's shape and the normalised axes.
LAYOUTS = {
    "one_element": ([1], [0]),
    "one_column": ([4, 1], [-1]),
    "no_rows": ([0, 5], [1]),
    "empty_rows": ([5, 0], [1]),
    "short_rows": ([67, 3], [1]),
    "one_vector": ([4, 16], [1]),
    "rows_with_tail": ([5, 257], [-1]),
    "columns": ([33, 21], [0]),
    "middle": ([3, 17, 5], [-2]),
    "two_inner_axes": ([3, 5, 7], [1, 2]),
    "two_separate_axes": ([3, 5, 7], [2, 0]),
    "all_axes": ([3, 5, 7], [0, 1, 2]),
    "threaded_rows": ([521, 257], [1]),
    "threaded_long_rows": ([2, 100_003], [1]),
    "threaded_columns": ([257, 521], [0]),
    "threaded_long_columns": ([50_021, 3], [0]),
}


def check_softmax(x, *attributes):
    check(lambda b, x: b.softmax(x, *attributes), x, tolerance=rounding_tolerance(x.dtype.name))


def check_log_softmax(x, *attributes):
    tolerance = rounding_tolerance(x.dtype.name, cancels=True)
    check(lambda b, x: b.log_softmax(x, *attributes), x, tolerance=tolerance)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout, dtype):
    shape, axes = LAYOUTS[layout]
    check_softmax(uniform(dtype, shape), axes)


def test_default_is_the_last_axis():
    check_softmax(uniform("float32", [5, 5, 5]))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("mode", ["fast", "accurate"])
def test_stable_far_from_zero(mode, dtype):
    offsets = np.array([[-30000], [-800], [100], [800], [30000]])
    check_softmax(cast(uniform("float64", [5, 37]) + offsets, dtype), [1], mode)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("dtype", FLOATS)
def test_special_values_stay_in_their_row(dtype, axis):
    x = uniform(dtype, [7, 37])
    x[1, :20] = x[2, :] = -np.inf
    x[3, 36] = np.inf
    x[4, 36] = x[5, 0] = np.nan
    check_softmax(x if axis else x.T.copy(), [axis])


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("mode", ["softmax", "log_softmax"])
def test_a_nan_spoils_its_row_wherever_it_lies(mode, axis):
    x = uniform("float32", [70, 70], -300, 300)
    np.fill_diagonal(x, np.nan)
    (y,) = compile_program(lambda b, x: getattr(b, mode)(x, [axis]), x)(x)
    assert np.isnan(y).all()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_log_softmax_layouts(layout):
    shape, axes = LAYOUTS[layout]
    check_log_softmax(uniform(FLOATS[list(LAYOUTS).index(layout) % len(FLOATS)], shape), axes)


@pytest.mark.parametrize("axes", [(), (0,), (np.int64(-2),)], ids=["default", "int", "numpy_int"])
def test_log_softmax_takes_a_single_axis(axes):
    check_log_softmax(uniform("float32", [5, 5, 5]), *axes)


@pytest.mark.parametrize("dtype", FLOATS)
def test_log_softmax_where_softmax_underflows_or_is_masked(dtype):
    x = uniform(dtype, [7, 37], -30000, 30000)
    x[1, :20] = x[2, :] = -np.inf
    x[3, 36] = np.inf
    x[4, 36] = np.nan
    check_log_softmax(x)


def test_log_softmax_of_rows_is_one_kernel():
    x = np.zeros([1024, 512], np.float32)
    assert compile_program(lambda b, x: b.log_softmax(x), x).num_kernels == 1


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ([3, 70_001], [1]),
        ([9_001, 5], [0]),
        ([1_001, 13], [0]),
        ([2_309, 70], [0]),
        ([7, 3, 1_031], [0, 2]),
    ],
)
def test_long_rows_of_two_values_sum_accurately(shape, axes):
    """Equal terms round the same way again and again, which a long float32 sum would show."""
    x = np.full(shape, -2.3, np.float32)
    x.flat[::1_009] = 0
    (y,) = compile_program(lambda b, x: b.softmax(x, axes), x)(x)
    e = np.exp(x.astype(np.float64))
    np.testing.assert_allclose(y, e / e.sum(tuple(axes), keepdims=True), rtol=6e-7)
