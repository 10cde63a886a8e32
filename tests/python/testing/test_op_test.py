"""`OpTest`'s members, and the bfloat16 conversions."""

import numpy as np
import pytest

import cinn
from cinn import testing
from cinn.common import BFloat16, Bool, Float, Int


def make_test(reference, grads=((), ())):
    class Relu(testing.OpTest):
        def build_paddle_program(self, target):
            self.x = self.random([4, 9], "float32", -1, 1)
            self.paddle_outputs = [reference(self.x)]
            self.paddle_grads = grads[0]

        def build_cinn_program(self, target):
            builder = cinn.frontend.NetBuilder("relu")
            x = builder.create_input("float32", [4, 9], "x")
            out = builder.relu(x)
            self.cinn_outputs = self.get_cinn_output(builder.build(), target, [x], [self.x], [out])
            self.cinn_grads = grads[1]

    return Relu()


def relu(x):
    return np.maximum(x, 0)


def test_passes_with_the_right_reference_and_fails_with_a_wrong_one():
    make_test(relu).check_outputs_and_grads(all_equal=True)
    with pytest.raises(AssertionError, match=r"Outputs\[0\]: \d+ of 36 elements differ"):
        make_test(np.abs).check_outputs_and_grads()


def test_gradients_count_only_if_the_program_has_some():
    make_test(relu, grads=([np.ones(2)], [])).check_outputs_and_grads()
    with pytest.raises(AssertionError, match=r"Grads\[0\]: 2 of 2 elements differ"):
        make_test(relu, grads=([np.ones(2)], [np.zeros(2)])).check_outputs_and_grads()


def test_a_missing_method_is_named():
    with pytest.raises(NotImplementedError, match="OpTest must implement build_paddle_program"):
        testing.OpTest().check_outputs_and_grads()


def test_constructor_seeds_the_generators():
    np.random.seed(1)
    cinn.runtime.seed(1)
    drawn = testing.OpTest().random([5], "float64", -2, 3)
    assert drawn.tolist() == np.random.RandomState(1234).uniform(-2, 3, 5).tolist()
    assert cinn.runtime.clear_seed() == 1234


@pytest.mark.parametrize("dtype", ["float16", "float32", "int8", "uint16", "int64", np.float64])
def test_random_fills_the_range(dtype):
    drawn = testing.OpTest().random((20, 30), dtype, 3, 9)
    assert (drawn.dtype, drawn.shape) == (np.dtype(dtype), (20, 30))
    assert 3 <= drawn.min() < 4
    assert 8 <= drawn.max() <= 9


def test_random_of_other_dtypes():
    assert not testing.OpTest.random([50], "int32").any()
    assert set(testing.OpTest().random([50], "bool").tolist()) == {False, True}
    floats = np.random.RandomState(1234).uniform(0, 1, 50).astype(np.float32)
    bits = testing.OpTest().random([50], "bfloat16")
    assert bits.dtype == np.uint16
    assert bits.tolist() == (floats.view(np.uint32) // 65536).tolist()


@pytest.mark.parametrize(
    ("shape", "dtype", "message"), [([], "float32", "'shape'"), ([2], "complex64", "'complex64'")]
)
def test_random_rejects(shape, dtype, message):
    with pytest.raises(ValueError, match=message):
        testing.OpTest.random(shape, dtype)


@pytest.mark.parametrize(
    ("dtype", "expected"),
    [
        ("float32", Float(32)),
        (np.dtype("int64"), Int(64)),
        (np.bool_, Bool()),
        ("bfloat16", BFloat16()),
        ("uint16", BFloat16()),
        (np.dtype("uint16"), BFloat16()),
    ],
)
def test_nptype2cinntype(dtype, expected):
    assert testing.OpTest.nptype2cinntype(dtype) == expected


def test_bfloat16_conversions_truncate():
    bits = testing.convert_float_to_uint16([[1.0, 1.0078], [-2.0, np.inf]])
    assert (bits.dtype, bits.tolist()) == (np.uint16, [[0x3F80, 0x3F80], [0xC000, 0x7F80]])
    values = testing.convert_uint16_to_float(bits.T)
    assert (values.dtype, values.tolist()) == (np.float32, [[1, -2], [1, np.inf]])
    assert testing.convert_uint16_to_float(testing.convert_float_to_uint16(1.5)).shape == ()


@pytest.mark.peers
def test_paddle_reference_and_gradients():
    paddle = pytest.importorskip("paddle")
    make_test(lambda x: paddle.nn.functional.relu(paddle.to_tensor(x))).check_outputs_and_grads()
    with pytest.raises(AssertionError, match="elements differ"):
        make_test(paddle.to_tensor).check_outputs_and_grads()

    x = paddle.to_tensor([1.0, 2.0], stop_gradient=False)
    (gradient,) = testing.OpTest().get_paddle_grads([x * x], [x], [np.float32([1, 10])])
    assert gradient.tolist() == [2, 40]


@pytest.mark.peers
def test_paddle_dropout_of_a_vector():
    paddle = pytest.importorskip("paddle")
    original = paddle.nn.functional.dropout

    def reference(x, mode="downscale_in_infer"):
        vector = paddle.to_tensor(2 * relu(x).ravel())
        halved = paddle.nn.functional.dropout(vector, 0.5, training=False, mode=mode)
        assert halved.shape == [36]
        return halved.reshape(x.shape)

    make_test(reference).check_outputs_and_grads(all_equal=True)
    with pytest.raises(ValueError, match="mode argument"):
        make_test(lambda x: reference(x, "unknown")).check_outputs_and_grads()
    assert paddle.nn.functional.dropout is original


@pytest.mark.peers
def test_torch_reference():
    torch = pytest.importorskip("torch")
    make_test(lambda x: torch.tensor(x, requires_grad=True).relu()).check_outputs_and_grads()
    with pytest.raises(AssertionError, match="elements differ"):
        make_test(torch.tensor).check_outputs_and_grads()

    two = [torch.tensor([2.0], dtype=torch.bfloat16)]
    testing.OpTest().check_results(two, [np.uint16([0x4000])], 0, 0)
    with pytest.raises(AssertionError, match=r"expected 2\.0, got 1\.0"):
        testing.OpTest().check_results(two, [np.uint16([0x3F80])], 0, 0)
