"""`check_grad` passes right gradients, and fails ones that are planted wrong."""

import numpy as np
import pytest

from cinn import _core
from cinn.frontend import NetBuilder
from cinn.testing import convert_float_to_uint16
from support.paddle_operators import declare

X = np.random.default_rng(0).uniform(0.5, 2, (4, 4))
CONVERSIONS = [np.float64, np.float32, np.float16, convert_float_to_uint16]


def unary(op_type, x=X, **attrs):
    return declare(op_type, {"X": x}, {"Out": None}, **attrs)


def product():
    return declare("elementwise_mul", {"X": X, "Y": X[0]}, {"Out": X * X[0]})


@pytest.fixture
def spoil(monkeypatch):
    """Makes `NetBuilder.grad` pass its last gradient through `fault(builder, gradient)`."""

    def plant(fault):
        right = NetBuilder.grad

        def wrong(builder, *arguments):
            *others, last = right(builder, *arguments)
            return [*others, fault(builder, last)]

        monkeypatch.setattr(NetBuilder, "grad", wrong)

    return plant


@pytest.mark.parametrize(
    ("convert", "error"), list(zip(CONVERSIONS, [1e-4, 5e-3, 2e-2, 0.1], strict=True))
)
def test_a_small_error_fails_in_each_dtype(spoil, convert, error):
    test = unary("softmax", convert(X))
    test.check_grad(["X"], "Out")
    spoil(lambda b, dx: b.scale(dx, 1 + error))
    with pytest.raises(AssertionError, match=r"softmax: gradient of 'X': .* elements differ"):
        test.check_grad(["X"], "Out")
    test.check_grad(["X"], "Out", max_relative_error=2 * error)


@pytest.mark.parametrize(
    ("test", "fault"),
    [
        pytest.param(unary("softmax"), lambda b, dx: b.scale(dx, 0), id="zero"),
        pytest.param(unary("assign"), lambda b, dx: b.transpose(dx, [1, 0]), id="misplaced"),
        pytest.param(unary("assign"), lambda b, dx: b.reshape(dx, [16]), id="shape"),
        pytest.param(unary("assign"), lambda b, dx: b.cast(dx, "float32"), id="dtype"),
        pytest.param(unary("exp"), lambda b, dx: b.scale(dx, np.nan), id="nan"),
        pytest.param(unary("floor"), lambda b, dx: dx + 1e-6, id="not_zero"),
        pytest.param(unary("scale", np.float32(X), scale=1e-9), lambda b, dx: -dx, id="tiny"),
        pytest.param(unary("dropout"), lambda b, dx: b.flip(dx, [0]), id="other_mask"),
    ],
)
def test_a_wrong_gradient_fails(spoil, test, fault):
    test.check_grad(["X"], "Out")
    spoil(fault)
    with pytest.raises(AssertionError, match="gradient of 'X'"):
        test.check_grad(["X"], "Out")


@pytest.mark.parametrize("convert", CONVERSIONS)
@pytest.mark.parametrize("seeding", [{}, {"fix_seed": True}, {"fix_seed": True, "seed": 7}])
def test_dropout_is_differenced_under_one_mask(convert, seeding):
    test = unary("dropout", convert(X), dropout_implementation="upscale_in_train", **seeding)
    test.check_grad(["X"], "Out")


def test_the_failure_names_the_wrong_gradient(spoil):
    spoil(lambda b, dx: -dx)
    with pytest.raises(AssertionError, match="gradient of 'Y'") as failure:
        product().check_grad(["X", "Y"], "Out")
    assert "'X'" not in str(failure.value)


def test_tensors_of_lists_go_by_their_names():
    inputs = {"X": [("a", X), ("b", X[:1])]}
    declare("concat", inputs, {"Out": None}).check_grad(["b"], "Out", no_grad_set={"a"})
    parts = declare("split", {"X": X}, {"Out": [("top", None), ("bottom", None)]}, num=2)
    # Paddle's loss is the mean of the outputs' means.
    parts.check_grad(["X"], ["top", "bottom"], user_defined_grads=[np.full((4, 4), 1 / 16)])
    only_top = np.repeat([1 / 8, 0], 8).reshape(4, 4)
    parts.check_grad(["X"], "top", user_defined_grads=[only_top])


def test_given_gradients_replace_the_differences():
    dout = np.arange(16.0).reshape(4, 4)
    right = [dout * X[0], (dout * X).sum(0)]
    options = {"user_defined_grad_outputs": [dout]}
    product().check_grad(["X", "Y"], "Out", **options)
    product().check_grad(["X", "Y"], "Out", user_defined_grads=right, **options)
    wrong = [right[0], right[1] + 0.01]
    with pytest.raises(AssertionError, match="gradient of 'Y'"):
        product().check_grad(["X", "Y"], "Out", user_defined_grads=wrong, **options)
    product().check_grad(["X", "Y"], "Out", user_defined_grads=wrong, atol=0.02, **options)


def test_the_given_step_is_taken():
    test = unary("relu", np.array([0.01]))
    test.check_grad(["X"], "Out", numeric_grad_delta=0.005)
    with pytest.raises(AssertionError, match="gradient of 'X'"):
        test.check_grad(["X"], "Out", numeric_grad_delta=0.05)


def test_a_gradient_that_cancels_everywhere_passes():
    ones = [np.ones((4, 4))]
    unary("softmax", np.float32(X)).check_grad(["X"], "Out", user_defined_grad_outputs=ones)


def test_the_differences_take_one_compilation_and_leave_the_input_alone():
    x = np.asfortranarray(np.random.default_rng(1).uniform(1, 2, (37, 53)))
    x.flags.writeable = False
    before = _core._compilation_count()
    unary("log", x).check_grad(["X"], "Out")
    assert _core._compilation_count() - before == 2  # The other is the backward program.


@pytest.mark.parametrize(
    ("test", "arguments", "message"),
    [
        (product(), (["Z"], "Out"), "unknown input 'Z'; the known ones are: X, Y"),
        (product(), (["X"], "Y"), "unknown output 'Y'"),
        (product(), ([], "Out"), "needs an input and an output"),
        (product(), (["X"], "Out", {"X"}), "both inputs_to_check and no_grad_set"),
        (unary("abs", np.int32(X)), (["X"], "Out"), "'X' is int32, and has no gradient"),
        (unary("isnan_v2"), (["X"], "Out"), "'Out' is bool, and has no gradient"),
        (
            declare("scale", {"X": X, "ScaleTensor": X[0, :1]}, {"Out": None}),
            (["ScaleTensor"], "Out"),
            "is an attribute",
        ),
    ],
)
def test_a_check_that_means_nothing_is_an_error(test, arguments, message):
    with pytest.raises(ValueError, match=message):
        test.check_grad(*arguments)


def test_given_gradients_must_have_the_inputs_shapes():
    with pytest.raises(ValueError, match=r"needs shapes \[\[4, 4\], \[4\]\], got \[\[4, 4\]\]"):
        product().check_grad(["X", "Y"], "Out", user_defined_grads=[X])
