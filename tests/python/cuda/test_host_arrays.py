"""Calls whose inputs and results are NumPy arrays."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cinn
from cinn.frontend import NetBuilder
from support.gpu_programs import X, compile_double, compile_subtract, record_double

pytestmark = pytest.mark.cuda


def test_gpu_is_the_default_target():
    assert cinn.is_compiled_with_cuda()
    assert cinn.is_compiled_with_cudnn()
    assert cinn.DefaultTarget() == cinn.DefaultNVGPUTarget()


@pytest.mark.parametrize("target", ["cuda", "cuda:0", cinn.DefaultNVGPUTarget()], ids=str)
def test_arrays_go_in_and_come_back(target):
    (result,) = compile_subtract(target)(X[::-1], y=X)
    assert type(result) is np.ndarray
    assert result.flags.writeable
    np.testing.assert_array_equal(result, X[::-1] - X, strict=True)


@pytest.mark.parametrize("shape", [(), (0,), (2, 0)], ids=str)
def test_0d_and_empty_arrays_keep_their_shape(shape):
    (result,) = compile_double(shape=shape)(np.ones(shape, np.float32))
    np.testing.assert_array_equal(result, np.full(shape, 2, np.float32), strict=True)


def test_wrong_input_is_named_and_the_next_call_works():
    subtract = compile_subtract()
    with pytest.raises(ValueError, match=r"input 'y' must be float32\[3, 40\], got float64"):
        subtract(X, X.astype(np.float64))
    np.testing.assert_array_equal(subtract(2 * X, X)[0], X)


def test_build_and_get_output_fills_its_scope():
    program, (x,), (out,) = record_double()
    target, scope = cinn.DefaultNVGPUTarget(), cinn.framework.Scope()
    (result,) = program.build_and_get_output(target, [x], [X.ravel()], [out], scope=scope)
    np.testing.assert_array_equal(result.numpy(target), 2 * X, strict=True)
    np.testing.assert_array_equal(scope.get_tensor("x", target), X, strict=True)


def test_program_of_constants_needs_no_input():
    builder = NetBuilder()
    out = -builder.constant(X)
    np.testing.assert_array_equal(cinn.compile(builder.build(), [], [out], "cuda")()[0], -X)


def test_threads_compile_and_call_at_once():
    shared = compile_subtract()

    def work(number):
        (doubled,) = compile_double()(X + number)
        return shared(doubled, X)[0]

    with ThreadPoolExecutor(4) as pool:
        for number, result in enumerate(pool.map(work, range(16))):
            np.testing.assert_array_equal(result, X + 2 * number)


@pytest.mark.parametrize("target", ["cuda:", "cuda:-1", "cuda:x", "cuda:0 ", "cuda:" + "9" * 10])
def test_malformed_target_is_refused(target):
    with pytest.raises(ValueError, match="'cuda:N'"):
        compile_double(target)


def test_absent_device_is_named():
    target = cinn.DefaultNVGPUTarget()
    target.device = 999
    with pytest.raises(RuntimeError, match="no CUDA device 999"):
        compile_double(pickle.loads(pickle.dumps(target)))
    target.device = -1
    with pytest.raises(ValueError, match="negative"):
        compile_double(target)
