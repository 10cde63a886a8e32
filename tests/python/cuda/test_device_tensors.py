"""Tensors that stay on the GPU. The emulator runs work as late as it may, so a missing wait between
two streams makes a kernel or a copy touch memory that does not exist yet, or no longer does."""

from concurrent.futures import ThreadPoolExecutor
from ctypes import c_size_t, c_void_p, string_at

import numpy as np
import pytest

import cinn
from cinn.frontend import NetBuilder
from support.dlpack import CPU, CUDA, Producer, look_inside, offer_c_functions
from support.gpu_peer import GpuPeer
from support.gpu_programs import X, compile_double, compile_subtract, record_double

pytestmark = pytest.mark.emulator

LEGACY, PER_THREAD = 1, 2
STREAM_KINDS = ["legacy", "per-thread", "created"]


@pytest.fixture
def peer():
    peer = GpuPeer()
    yield peer
    peer.wait()  # Raises if any work that is still queued faults.


@pytest.fixture(scope="module")
def double():
    return compile_double()


def stream_of(kind, peer):
    return {"legacy": LEGACY, "per-thread": PER_THREAD, "created": peer.stream()}[kind]


@pytest.mark.parametrize("version", [None, 1], ids=["legacy", "versioned"])
def test_result_stays_on_the_device(peer, double, version):
    given = peer.tensor(X, version=version)
    (result,) = double(given)
    assert given.streams == [LEGACY]
    assert result.__dlpack_device__() == (CUDA, 0)
    assert repr(result) == "<Tensor float32[3, 40] on cuda:0>"
    np.testing.assert_array_equal(result.numpy(), 2 * X, strict=True)


@pytest.mark.parametrize("ours", STREAM_KINDS)
def test_tensor_on_the_calls_stream_is_taken_through_c_functions(peer, double, ours):
    stream = stream_of(ours, peer)
    given = offer_c_functions(peer.tensor(X), 0 if stream == LEGACY else stream)
    peer.wait()
    (result,) = double.on_stream(stream)(given)
    assert (given.streams, given.num_held) == ([], 1)
    np.testing.assert_array_equal(result.numpy(), 2 * X, strict=True)
    assert given.num_held == 0


@pytest.mark.parametrize(
    ("options", "attributes"),
    [
        ({"stream": PER_THREAD}, {}),
        ({"stream": 0, "version": 2}, {}),
        ({"stream": 0, "export_status": -1}, {}),
        ({"stream": 0, "stream_status": -1}, {}),
        ({"stream": 0}, {"requires_grad": True}),
    ],
    ids=["other stream", "newer version", "refusal", "no stream", "needs a gradient"],
)
def test_producer_is_asked_in_python_where_c_functions_fall_short(
    peer, double, options, attributes
):
    given = offer_c_functions(peer.tensor(X), **options)
    vars(given).update(attributes)
    np.testing.assert_array_equal(double(given)[0].numpy(), 2 * X, strict=True)
    assert (given.streams, given.num_held) == ([LEGACY], 0)


def test_c_functions_skip_no_check(peer, double):
    negated = peer.tensor(X)
    negated.is_neg = lambda: True
    for given, error, message in [
        (negated, TypeError, "negative bit"),
        (peer.tensor(X, strides=(1, 3)), ValueError, "not contiguous"),
        (peer.tensor(X.T.copy()), ValueError, r"got float32\[40, 3\]"),
        (Producer(256, X.shape, (CUDA, 1)), ValueError, "is on cuda:1"),
    ]:
        with pytest.raises(error, match=f"input 'x' .*{message}"):
            double(offer_c_functions(given, 0))
        assert given.num_held == 0


@pytest.mark.peers
def test_pytorch_tensor_on_the_host_gives_an_array(double):
    torch = pytest.importorskip("torch")
    np.testing.assert_array_equal(double(torch.from_numpy(X))[0], 2 * X, strict=True)


@pytest.mark.parametrize("reader", STREAM_KINDS)
@pytest.mark.parametrize("second", STREAM_KINDS)
@pytest.mark.parametrize("first", STREAM_KINDS)
def test_each_stream_waits_for_the_one_before(peer, double, first, second, reader):
    (result,) = double.on_stream(stream_of(first, peer))(peer.tensor(X))
    (result,) = double.on_stream(stream_of(second, peer))(result)
    peer.wait(LEGACY)  # The first result is gone, and this would free it if nothing held it.
    np.testing.assert_array_equal(peer.read(result, stream_of(reader, peer)), 4 * X)


@pytest.mark.parametrize("kind", STREAM_KINDS)
def test_profile_takes_tensors_on_the_gpu_and_waits_for_its_stream(peer, double, kind):
    (row,) = double.on_stream(stream_of(kind, peer)).profile(peer.tensor(X)).rows
    assert row.bytes == 2 * X.nbytes


def test_call_is_queued_on_its_stream_and_holds_its_input_until_done(peer, double):
    stream, given = peer.stream(), peer.tensor(X)
    double.on_stream(stream)(given)
    double(X)
    assert given.streams == [stream]
    assert given.num_held == 1
    peer.wait()
    double(X)
    assert given.num_held == 0


@pytest.mark.parametrize("consumer", [*STREAM_KINDS, "unstated"])
@pytest.mark.parametrize("producer", STREAM_KINDS)
def test_released_result_lasts_until_its_consumer_is_done(peer, double, producer, consumer):
    (result,) = double.on_stream(stream_of(producer, peer))(peer.tensor(X))
    if consumer == "unstated":
        stream, capsule = peer.stream(), result.__dlpack__(stream=-1, max_version=(1, 0))
        peer.wait()
    else:
        stream = stream_of(consumer, peer)
        capsule = result.__dlpack__(stream=stream, max_version=(1, 0))
    address, read = c_void_p(look_inside(capsule).tensor.data), np.zeros_like(X)
    with peer.driver.context() as driver:
        driver.call(
            "cuMemcpyDtoHAsync_v2", read.ctypes, address, c_size_t(X.nbytes), c_void_p(stream)
        )
    del result, capsule
    double(X)
    peer.wait()
    np.testing.assert_array_equal(read, 2 * X)


def test_constants_and_code_outlast_their_executable_while_it_runs(peer):
    builder = NetBuilder()
    x = builder.create_input("float32", X.shape, "x")
    out = x * builder.constant(X)
    multiply = cinn.compile(builder.build(), [x], [out], "cuda").on_stream(peer.stream())
    (result,) = multiply(peer.tensor(X))
    del multiply
    np.testing.assert_array_equal(result.numpy(), X * X)


def test_threads_chain_calls_on_their_own_streams(peer, double):
    (start,) = double(peer.tensor(X))

    def work(steps):
        result = start
        for _ in range(steps):
            (result,) = double.on_stream(peer.stream())(result)
        return result

    with ThreadPoolExecutor(4) as pool:
        for steps, result in enumerate(pool.map(work, range(12))):
            np.testing.assert_array_equal(result.numpy(), X * 2 ** (steps + 1))


def test_host_and_device_inputs_mix(peer):
    (result,) = compile_subtract()(3 * X, peer.tensor(X))
    np.testing.assert_array_equal(peer.read(result, peer.stream()), 2 * X)


def test_host_dlpack_input_gives_an_array(double):
    np.testing.assert_array_equal(double(Producer(X.ctypes.data, X.shape))[0], 2 * X, strict=True)


@pytest.mark.parametrize("offset", [1, 4, 8, 16])
def test_any_alignment_gives_the_same_result(peer, double, offset):
    np.testing.assert_array_equal(double(peer.tensor(X, offset))[0].numpy(), 2 * X)


def test_empty_tensor_needs_no_address(peer):
    (result,) = compile_double(shape=[2, 0])(Producer(None, (2, 0), (CUDA, 0)))
    assert result.numpy().shape == (2, 0)


def test_stride_of_a_dimension_of_one_is_ignored(peer):
    (result,) = compile_double(shape=[1, 40])(peer.tensor(X[:1], strides=(7, 1)))
    np.testing.assert_array_equal(result.numpy(), 2 * X[:1])


def test_unusable_tensor_is_named_and_released(peer, double):
    for given, message in [
        (peer.tensor(X, strides=(1, 3)), r"not contiguous.* strides \[1, 3\]"),
        (peer.tensor(X.T.copy()), r"got float32\[40, 3\]"),
        (Producer(256, X.shape, (CUDA, 1)), "is on cuda:1, but is needed on cuda:0"),
    ]:
        with pytest.raises(ValueError, match=f"input 'x' .*{message}"):
            double(given)
        assert given.num_held == 0
    with pytest.raises(ValueError, match=r"input 'x' must be float32\[40\]"):
        compile_double(shape=[40])(*double(peer.tensor(X)))


@pytest.mark.parametrize(
    ("stream", "error"), [(-1, ValueError), (3, ValueError), (None, TypeError), (1.0, TypeError)]
)
def test_stream_must_be_a_handle(double, stream, error):
    with pytest.raises(error, match="'stream' must be"):
        double.on_stream(stream)


def test_export_to_the_host_copies_unless_forbidden(peer, double):
    (result,) = double.on_stream(peer.stream())(peer.tensor(X))
    with pytest.raises(BufferError, match="needs a copy"):
        result.__dlpack__(dl_device=(CPU, 0), copy=False)
    capsule = result.__dlpack__(dl_device=(CPU, 0), max_version=(1, 0))
    exported = look_inside(capsule).tensor
    assert tuple(exported.device) == (CPU, 0)
    assert string_at(exported.data, X.nbytes) == (2 * X).tobytes()


def test_copy_on_the_device_keeps_the_old_elements(peer, double):
    (result,) = double(peer.tensor(X))
    capsule = result.__dlpack__(copy=True, max_version=(1, 0))
    (queued,) = double.on_stream(peer.stream())(result)
    result.from_numpy(-X, cinn.DefaultNVGPUTarget())
    with peer.driver.context() as driver:
        copy = driver.read(c_void_p(look_inside(capsule).tensor.data), X)
    np.testing.assert_array_equal([copy, queued.numpy(), result.numpy()], [2 * X, 4 * X, -X])


def test_build_and_get_output_takes_device_tensors(peer):
    program, (x,), (out,) = record_double()
    target, scope = cinn.DefaultNVGPUTarget(), cinn.framework.Scope()
    given = peer.tensor(X.ravel())
    (result,) = program.build_and_get_output(target, [x], [given], [out], scope=scope)
    np.testing.assert_array_equal(peer.read(result, peer.stream()), 2 * X, strict=True)
    np.testing.assert_array_equal(scope.get_tensor("x", target), X, strict=True)
    np.testing.assert_array_equal(scope.get_tensor(str(out), target), 2 * X, strict=True)
