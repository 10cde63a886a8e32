"""`check_output`: what a declared op may look like, and that each kind of wrong answer fails."""

import sys
from types import ModuleType

import numpy as np
import pytest

from cinn.common import DefaultHostTarget
from cinn.testing import OpTest, convert_float_to_uint16, skip_check_grad_ci
from support.paddle_operators import declare

X = np.linspace(1, 2, 6, dtype=np.float32).reshape(2, 3)


def doubling(out, x=X, **attrs):
    return declare("elementwise_add", {"X": x, "Y": x}, {"Out": out}, **attrs)


@pytest.mark.parametrize(
    ("out", "message"),
    [
        (2 * X + np.float32([0, 0, 1e-4]), r"output 'Out': 2 of 6 elements differ"),
        (np.full_like(X, np.nan), "6 of 6 elements differ"),
        ((2 * X).reshape(3, 2), r"expected shape \[3, 2\], got \[2, 3\]"),
        ((2 * X)[None], "expected shape"),
        ((2 * X).astype(np.float64), "expected dtype float64, got float32"),
        ((2 * X).astype(np.float16), "expected dtype float16, got float32"),
        (convert_float_to_uint16(2 * X), "expected dtype uint16, got float32"),
    ],
)
def test_a_wrong_answer_fails(out, message):
    with pytest.raises(AssertionError, match=message):
        doubling(out).check_output()


def test_0d_matches_one_element_and_is_not_broadcast():
    doubling(np.float32([2]), x=np.float32(1)).check_output()
    doubling(np.float32(2), x=np.float32([1])).check_output()
    with pytest.raises(AssertionError, match="expected shape"):
        doubling(np.float32(2), x=np.float32([1, 1])).check_output()


def test_python_numbers_are_inputs_and_outputs():
    doubling(3, x=1.5).check_output()
    declare("elementwise_add", {"X": 0.5, "Y": X}, {"Out": X + 0.5}).check_output()
    doubling([2, 4], x=np.int8([1, 2])).check_output()
    with pytest.raises(AssertionError, match="differ"):
        doubling(2.5, x=np.int8(1)).check_output()


@pytest.mark.parametrize(
    ("convert", "passes", "fails"),
    [
        (np.float64, 1e-9, 1e-7),
        (np.float32, 1e-6, 1e-4),
        (np.float16, 5e-4, 5e-3),
        (convert_float_to_uint16, 5e-3, 5e-2),
    ],
)
def test_default_tolerance_follows_the_dtype(convert, passes, fails):
    doubling(convert([passes]), x=convert([0])).check_output()
    with pytest.raises(AssertionError, match="differ"):
        doubling(convert([fails]), x=convert([0])).check_output()


def test_given_tolerances_are_kept():
    doubling(2 * X + 0.01).check_output(0.02)
    test = doubling(2 * X * 1.01)
    test.check_output_with_place(DefaultHostTarget(), rtol=0.02)
    test.rtol = 0.02
    test.check_output()
    bfloat16 = doubling(np.float32([2.001]), x=convert_float_to_uint16([1]))
    bfloat16.check_output()
    with pytest.raises(AssertionError, match="differ"):
        bfloat16.check_output(atol=0, rtol=1e-4)


def test_integers_must_be_equal_unless_atol_allows_a_step():
    test = doubling(np.int8([101]), x=np.int8([50]))
    test.check_output(atol=1)
    with pytest.raises(AssertionError, match="must be equal"):
        test.check_output(atol=1e-3, rtol=0.5)


def test_nan_matches_only_on_request():
    test = doubling(np.float32([np.nan]), x=np.float32([np.nan]))
    test.check_output(equal_nan=True)
    with pytest.raises(AssertionError, match="differ"):
        test.check_output()


def test_a_mask_is_compared_by_value():
    def dropout(mask):
        return declare("dropout", {"X": X}, {"Out": X, "Mask": mask}, dropout_prob=0.0)

    dropout(np.ones_like(X)).check_output()
    with pytest.raises(AssertionError, match="output 'Mask': 6 of 6"):
        dropout(np.full_like(X, 1.5)).check_output()


def test_each_tensor_of_a_list_is_checked_unless_left_out():
    test = declare("split", {"X": X}, {"Out": [("top", X[:1]), ("bottom", X[:1])]}, num=2)
    test.check_output(no_check_set=["bottom"])
    with pytest.raises(AssertionError, match="output 'bottom'"):
        test.check_output()
    with pytest.raises(ValueError, match="no output is left"):
        test.check_output(no_check_set=["Out"])
    with pytest.raises(ValueError, match="unknown output in no_check_set 'middle'"):
        test.check_output(no_check_set=["middle"])


def test_xshape_is_never_compared():
    test = declare("transpose2", {"X": X}, {"Out": X.T, "XShape": X}, axis=np.array([1, 0]))
    test.check_output()
    test.check_output(no_check_set=["XShape"])


def test_an_output_that_is_not_computed_must_be_left_out():
    x, ones = X.reshape(1, 2, 3, 1), np.ones(2, np.float32)
    inputs = {"X": x, "Scale": ones, "Bias": ones, "Mean": ones, "Variance": ones}
    test = declare("batch_norm", inputs, {"Y": x, "SavedMean": ones}, is_test=True)
    test.check_output(no_check_set={"SavedMean"})
    with pytest.raises(ValueError, match="output 'SavedMean' is not computed"):
        test.check_output()


def test_what_only_chooses_a_paddle_kernel_is_accepted():
    test = doubling(2 * X, use_mkldnn=True, use_xpu=True, Scale_x=1.0, force_fp32_output=False)
    test.check_output(check_dygraph=False, check_prim=True)
    unfused = {"fused_reshape_X": [], "fused_transpose_Out": (), "head_number": None}
    declare("matmul", {"X": X, "Y": X.T}, {"Out": X @ X.T}, **unfused).check_output()


@pytest.mark.parametrize(
    ("test", "message"),
    [
        (declare("rellu", {"X": X}, {"Out": X}), "unknown op type 'rellu'.* relu,"),
        (declare("relu", {"x": X}, {"Out": X}), "relu: unknown input 'x'.*: X"),
        (declare("relu", {"X": X}, {"Y": X}), "relu: unknown output 'Y'.*: Out"),
        (declare("relu", {}, {"Out": X}), "input 'X' is required"),
        (declare("relu", {"X": X}, {}), "must set 'outputs'"),
        (declare("relu", {"X": (X, [[1, 1]])}, {"Out": X}), "LoD"),
        (declare("relu", {"X": [("a", X), ("b", X)]}, {"Out": X}), "takes one tensor, got 2"),
        (declare("flip", {"X": X}, {"Out": X}), "attribute 'axis' is required"),
        (declare("split", {"X": X}, {"Out": X}, num=2), "has 2 tensors, but 1 are named"),
        (declare("cast", {"X": X}, {"Out": X}, in_dtype=6, out_dtype=5), "X is float32"),
        (declare("cast", {"X": X}, {"Out": X}, out_dtype=23), "unknown dtype 23"),
        (declare("elementwise_add", {"X": X, "Y": X.T}, {"Out": X}), r"\[3, 2\].*\[2, 3\]"),
        (doubling(X, axes=1), "unknown attribute 'axes'.*: axis"),
        (doubling(X, axes=None), "unknown attribute 'axes'"),
        (doubling(X, fused_reshape_Out=np.array([3, 2])), r"supported only as \[\]"),
        (doubling(X, fuse_activation="relu"), "'fuse_activation' is supported only as ''"),
        (doubling(X, Scale_x=2.0, scale_x=3.0), "disagree"),
        (doubling(X, scale_x=2.0), "float32"),
    ],
)
def test_a_bad_declaration_is_an_error(test, message):
    with pytest.raises(ValueError, match=message):
        test.check_output()


def test_bad_arguments_are_errors():
    with pytest.raises(TypeError, match="unknown keyword argument 'tolerance'"):
        doubling(2 * X).check_output(tolerance=1)
    with pytest.raises(TypeError, match="a place must be a Target, got 'cpu'"):
        doubling(2 * X).check_output_with_place("cpu")


def test_a_stand_in_for_paddle_is_left_alone(monkeypatch):
    monkeypatch.setitem(sys.modules, "paddle", ModuleType("paddle"))
    doubling(2 * X).check_output()


def test_float16_needs_no_conversion():
    x = OpTest.np_dtype_to_fluid_dtype(X.astype(np.float16))
    doubling(2 * X.astype(np.float16), x=x).check_output()


def test_skip_check_grad_ci_marks_a_class_and_needs_a_reason():
    @skip_check_grad_ci(reason="It works on integers.")
    class Marked(OpTest):
        pass

    assert Marked.no_need_check_grad
    with pytest.raises(TypeError, match="'reason' must be a string"):
        skip_check_grad_ci(Marked)
