"""PyTorch, CuPy and JAX on a real GPU. They cannot run on the emulator."""

import numpy as np
import pytest

from support.emulator import is_emulated
from support.gpu_programs import X, compile_double

pytestmark = [
    pytest.mark.cuda,
    pytest.mark.peers,
    pytest.mark.skipif(is_emulated(), reason="other libraries open the real driver"),
]


@pytest.mark.parametrize("is_shared", [False, True], ids=["two streams", "one stream"])
def test_pytorch_on_a_busy_stream(is_shared):
    import torch

    stream, double = torch.cuda.Stream(), compile_double()
    if is_shared:
        double = double.on_stream(stream.cuda_stream)
    with torch.cuda.stream(stream):
        given = torch.from_numpy(X).cuda()
        torch.cuda._sleep(10**8)  # Cycles. A call that did not wait would miss the addition.
        given += 1
        result = torch.from_dlpack(double(given)[0])
        assert result.is_cuda
        np.testing.assert_array_equal(result.cpu().numpy(), 2 * (X + 1))


def test_cupy_stream_may_go_before_the_result():
    cupy = pytest.importorskip("cupy")

    with cupy.cuda.Stream(non_blocking=True) as stream:
        (result,) = compile_double().on_stream(stream.ptr)(cupy.asarray(X) + 1)
    del stream
    np.testing.assert_array_equal(cupy.from_dlpack(result).get(), 2 * (X + 1))


def test_jax(monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # Other tests share the GPU.
    jax = pytest.importorskip("jax")
    if jax.default_backend() != "gpu":
        pytest.skip("this JAX has no CUDA plugin")

    (result,) = compile_double()(jax.numpy.asarray(X) + 1)
    np.testing.assert_array_equal(jax.numpy.from_dlpack(result), 2 * (X + 1))
