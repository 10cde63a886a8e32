"""When `check_results` passes, when it fails, and what it then says."""

import ml_dtypes
import numpy as np
import pytest

from cinn import testing

nan, inf = np.nan, np.inf
ONE_AND_A_HALF, NEXT_BFLOAT16, TWO = 0x3FC0, 0x3FC1, 0x4000


def compare(expected, actual, rtol=1e-5, atol=1e-6, **options):
    """Return the failure's message, or None."""
    try:
        testing.OpTest().check_results([expected], [actual], rtol, atol, **options)
    except AssertionError as failure:
        return str(failure)
    return None


@pytest.mark.parametrize(
    ("expected", "actual", "options"),
    [
        pytest.param([1000.005], [1000.0], {}, id="relative"),
        pytest.param([9e-7], [0.0], {}, id="absolute"),
        pytest.param([1.0], [2.0], {"rtol": 0.5}, id="rtol_scales_our_value"),
        pytest.param([inf, -inf], [inf, -inf], {}, id="infinities"),
        pytest.param([nan], [nan], {"equal_nan": True}, id="nan"),
        pytest.param([nan, 1], [nan, 1], {"equal_nan": True, "all_equal": True}, id="exact_nan"),
        pytest.param(None, [1.0], {}, id="no_reference"),
        pytest.param(3.0, [3.0], {}, id="zero_d_reference"),
        pytest.param([3.0], 3.0, {}, id="zero_d_result"),
        pytest.param(np.zeros([0, 2]), np.zeros([0, 2]), {}, id="empty"),
        pytest.param(np.int8([100]), np.int8([101]), {"rtol": 0.1}, id="narrow_integer"),
        pytest.param(np.float32([1.51]), np.uint16([ONE_AND_A_HALF]), {}, id="bfloat16"),
        pytest.param(np.float64([1.51]), np.uint16([ONE_AND_A_HALF]), {}, id="bfloat16_to_double"),
        pytest.param(
            np.uint16([NEXT_BFLOAT16]), np.uint16([ONE_AND_A_HALF]), {}, id="bit_patterns"
        ),
        pytest.param(np.array([2], ml_dtypes.bfloat16), np.uint16([TWO]), {}, id="ml_dtypes"),
    ],
)
def test_accepts(expected, actual, options):
    assert compare(expected, actual, **options) is None


@pytest.mark.parametrize(
    ("expected", "actual", "options"),
    [
        pytest.param([1000.02], [1000.0], {}, id="relative"),
        pytest.param([2e-6], [0.0], {}, id="absolute"),
        pytest.param([2.0], [1.0], {"rtol": 0.5}, id="rtol_scales_our_value"),
        pytest.param([inf], [-inf], {}, id="infinities"),
        pytest.param([1.0], [inf], {}, id="overflow"),
        pytest.param([nan], [nan], {}, id="nan"),
        pytest.param([nan], [1.0], {"equal_nan": True}, id="lost_nan"),
        pytest.param([1.0], [1.0 + 1e-12], {"all_equal": True}, id="all_equal"),
        pytest.param(3.0, [4.0], {}, id="zero_d_reference"),
        pytest.param(3.0, 4.0, {}, id="both_zero_d"),
        pytest.param([True], [False], {"atol": 5}, id="bool"),
        pytest.param(np.int32([10**9]), np.int32([10**9 + 1]), {}, id="int32"),
        pytest.param([2**62], [2**62 + 1], {}, id="int64"),
        pytest.param(np.float32([1.53]), np.uint16([ONE_AND_A_HALF]), {}, id="bfloat16"),
        pytest.param(np.uint16([TWO]), np.uint16([ONE_AND_A_HALF]), {}, id="bit_patterns"),
    ],
)
def test_rejects(expected, actual, options):
    assert "1 of 1 elements differ" in compare(expected, actual, **options)


def test_rejects_another_dtype():
    assert compare([1.0], np.float32([1])) == "Outputs[0]: expected dtype float64, got float32"


def test_rejects_a_shape_that_would_broadcast():
    assert compare([1.0], [[1.0]]) == "Outputs[0]: expected shape [1], got [1, 1]"


def test_rejects_another_count():
    with pytest.raises(AssertionError, match="Grads: expected 2 results, got 1"):
        testing.OpTest().check_results(np.ones([2, 3]), [np.ones(3)], 0, 0, name="Grads")


def test_report_has_the_count_the_worst_element_and_the_case():
    test = testing.OpTest()
    test.case = {"shape": [2, 2], "p": 0.1}
    expected, actual = np.array([[1, 1000], [2, 3.0]]), np.array([[1, 1001], [2.5, 3]])
    with pytest.raises(AssertionError) as failure:
        test.check_results([expected, expected], [expected, actual], 1e-5, 1e-6)
    assert str(failure.value).splitlines() == [
        "Outputs[1]: 2 of 4 elements differ (float64, rtol=1e-05, atol=1e-06)",
        "  worst at [1, 0]: expected 2.0, got 2.5 (off by 0.5)",
        "  case: {'shape': [2, 2], 'p': 0.1}",
    ]


def test_nan_is_the_worst_element():
    assert "worst at [1]: expected 2.0, got nan" in compare([1.0, 2.0], [500.0, nan])


def test_integer_errors_do_not_wrap():
    report = compare(np.int32([0, 2**31 - 1]), np.int32([5, -(2**31)]))
    assert "worst at [1]: expected 2147483647, got -2147483648" in report
