"""Each row of the table of Paddle's operators, against NumPy."""

import numpy as np
import pytest

from cinn.testing._operators.table import OPERATORS
from support.paddle_operators import CALLS, declare


def op_type(call):
    return call.op_type


def test_every_row_has_a_call():
    assert {call.op_type for call in CALLS} == OPERATORS.keys()


@pytest.mark.parametrize("call", CALLS, ids=op_type)
def test_outputs(call):
    call.as_test().check_output(atol=1e-12, rtol=1e-9)


@pytest.mark.parametrize("call", [call for call in CALLS if call.differentiable], ids=op_type)
def test_gradients(call):
    call.as_test().check_grad(call.differentiable, next(iter(call.outputs)))


@pytest.mark.parametrize("spelling", [str.lower, str.capitalize])
@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
@pytest.mark.parametrize(
    ("name", "function"), [("add", np.add), ("sub", np.subtract), ("mul", np.multiply)]
)
def test_scales_make_an_op_quantised(name, function, dtype, spelling):
    x, y = np.array([[0, 3, 9, 120], [5, 1, 30, 100]], dtype)
    limits = np.iinfo(dtype)
    out = np.clip(np.rint(function(x / 2, y / 4) * 8), limits.min, limits.max).astype(dtype)
    scales = {spelling("scale_x"): 2.0, spelling("scale_y"): 4.0, spelling("scale_out"): 8.0}
    declare(f"elementwise_{name}", {"X": x, "Y": y}, {"Out": out}, **scales).check_output()


def test_int8_wraps_without_scales():
    x = np.int8([100])
    declare("elementwise_add", {"X": x, "Y": x}, {"Out": np.int8([-56])}).check_output()


def test_an_activation_of_several_steps_rounds_halves_once():
    x = np.linspace(-1, 1, 65).astype(np.float16)
    out = (x - np.tanh(x.astype(np.float64))).astype(np.float16)
    declare("tanh_shrink", {"X": x}, {"Out": out}).check_output(atol=2e-7)
