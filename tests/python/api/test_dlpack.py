"""DLPack on the host. tests/python/cuda has the same for a GPU."""

import gc

import numpy as np
import pytest

import cinn
from api.test_arrays import compile_unary
from cinn.frontend import NetBuilder
from support.dlpack import COMPLEX, CUDA, ROCM, Producer, look_inside

X = np.arange(6 * 8, dtype=np.float32).reshape(6, 8)
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
DTYPES = ["bool", *INTEGERS, "float16", "float32", "float64"]


class OnlyDlpack:
    """Hides every other way to read an array."""

    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


def fetch(array, dtype=None):
    builder = NetBuilder()
    x = builder.create_input(dtype or array.dtype.name, array.shape, "x")
    out = builder.identity(x)
    return builder.build().build_and_get_output(cinn.DefaultHostTarget(), [x], [array], [out])[0]


@pytest.fixture(scope="module")
def negate():
    return compile_unary("negative", "float32", X.shape)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_goes_in_and_out(dtype):
    array = X.astype(dtype)
    (result,) = compile_unary("identity", dtype, X.shape)(OnlyDlpack(array))
    np.testing.assert_array_equal(result, array, strict=True)
    np.testing.assert_array_equal(np.from_dlpack(fetch(array)), array, strict=True)


@pytest.mark.parametrize(
    "view", [X.T, X[::-1, ::2], X[2:3, 1:], X[:0], X[1, 2, ...]], ids=lambda view: str(view.shape)
)
def test_any_layout_is_read(view):
    (result,) = compile_unary("negative", "float32", view.shape)(OnlyDlpack(view))
    np.testing.assert_array_equal(result, -view, strict=True)


@pytest.mark.parametrize("version", [None, 1], ids=["legacy", "versioned"])
def test_capsule_is_read_at_its_offset_and_released_once(negate, version):
    producer = Producer(X.ctypes.data - 12, X.shape, version=version, byte_offset=12)
    np.testing.assert_array_equal(negate(producer)[0], -X)
    assert (producer.streams, producer.num_held) == ([None], 0)


@pytest.mark.parametrize("version", [None, 1], ids=["legacy", "versioned"])
def test_bare_capsule_is_read_once(negate, version):
    producer = Producer(X.ctypes.data, X.shape, version=version)
    capsule = producer.__dlpack__()
    np.testing.assert_array_equal(negate(capsule)[0], -X)
    assert producer.num_held == 0
    with pytest.raises(TypeError, match="input 'x' gives no unused DLPack capsule"):
        negate(capsule)


def test_bare_capsule_of_a_gpu_s_tensor_is_refused(negate):
    with pytest.raises(ValueError, match="input 'x' is on cuda:0"):
        negate(Producer(X.ctypes.data, X.shape, device=(CUDA, 0)).__dlpack__())


@pytest.mark.parametrize(
    ("fields", "error", "message"),
    [
        ({"shape": (8, 6)}, ValueError, r"must be float32\[6, 8\], got float32\[8, 6\]"),
        ({"shape": (-6, -8)}, ValueError, r"got float32\[-6, -8\]"),
        ({"bits": 64}, ValueError, "got float64"),
        ({"code": COMPLEX, "bits": 64}, ValueError, "got DLPack type 5 of 64 bits"),
        ({"lanes": 4}, ValueError, "128 bits"),
        ({"ndim": -1}, ValueError, "without a shape"),
        ({"data": None}, ValueError, "null data pointer"),
        ({"device": (CUDA, 1)}, ValueError, "is on cuda:1, but is needed on host"),
        ({"device": (ROCM, 0)}, ValueError, "DLPack type 10"),
        ({"version": 2}, TypeError, "DLPack 2"),
    ],
)
def test_unusable_tensor_is_named_and_released(negate, fields, error, message):
    producer = Producer(X.ctypes.data, **{"shape": X.shape, **fields})
    with pytest.raises(error, match=f"input 'x' .*{message}"):
        negate(producer)
    assert producer.num_held == 0


@pytest.mark.parametrize("method", ["__dlpack__", "__dlpack_device__"])
def test_producer_that_breaks_the_protocol_is_named(negate, method):
    broken = OnlyDlpack(X)
    setattr(broken, method, lambda **_: "nonsense")
    with pytest.raises(TypeError, match="input 'x'"):
        negate(broken)


def test_export_shares_the_elements_and_outlives_the_tensor():
    tensor = fetch(X)
    shared = np.from_dlpack(tensor)
    tensor.from_numpy(-X, cinn.DefaultHostTarget())
    del tensor
    gc.collect()
    fetch(X)
    np.testing.assert_array_equal(shared, -X)


def test_export_copies_on_request_and_says_so():
    tensor = fetch(X)
    shared, copied = (tensor.__dlpack__(max_version=(1, 0), copy=copy) for copy in (None, True))
    assert look_inside(shared).tensor.data != look_inside(copied).tensor.data
    assert (look_inside(shared).flags, look_inside(copied).flags) == (0, 2)


def test_export_to_another_device_is_refused():
    with pytest.raises(BufferError, match=r"on host .* \(2, 0\)"):
        fetch(X).__dlpack__(dl_device=(CUDA, 0))


def test_host_has_no_streams(negate):
    with pytest.raises(ValueError, match="host"):
        negate.on_stream(0)


@pytest.mark.peers
def test_pytorch_bfloat16_goes_in_and_out():
    import torch

    given = torch.from_numpy(X).bfloat16().T
    (bits,) = compile_unary("negative", "bfloat16", given.shape)(given)
    assert torch.equal(torch.from_dlpack(fetch(bits, "bfloat16")), -given)
    with pytest.raises(ValueError, match=r"must be uint16.*got bfloat16"):
        compile_unary("identity", "uint16", given.shape)(given)


@pytest.mark.peers
def test_pytorch_s_refusal_is_passed_on(negate):
    import torch

    with pytest.raises(TypeError, match=r"input 'x' .*detach"):
        negate(torch.tensor(X, requires_grad=True))


@pytest.mark.peers
def test_pytorch_s_lazily_negated_view_is_not_read_without_its_sign(negate):
    import torch

    with pytest.raises(TypeError, match=r"input 'x' .*resolve_neg"):
        negate((torch.tensor(X) * 1j).conj().imag)


@pytest.mark.peers
def test_jax_bfloat16_goes_in_and_out():
    import jax

    given = jax.device_put(X, jax.devices("cpu")[0]).astype("bfloat16")
    negate = compile_unary("negative", "bfloat16", X.shape)
    for value in (given, OnlyDlpack(given)):
        result = jax.numpy.from_dlpack(fetch(negate(value)[0], "bfloat16"))
        np.testing.assert_array_equal(result, -given, strict=True)
