"""Memory, modules and contexts, each on an emulator with settings of its own."""

import os
from pathlib import Path

import numpy as np
import pytest

from emulator.raw_driver import DriverError
from support.gpu_peer import GpuPeer
from support.gpu_programs import X, compile_double, run_alone

pytestmark = pytest.mark.emulator


def room_for(count):
    return {"CINN_EMULATOR_MEMORY": str(count * X.nbytes)}


def needs_no_third_block():
    peer, double = GpuPeer(), compile_double()
    np.testing.assert_array_equal(peer.read(*double(peer.tensor(X)), peer.stream()), 2 * X)


def test_device_input_and_result_are_not_copied():
    run_alone(needs_no_third_block, **room_for(2))


def runs_out_of_memory():
    peer, double = GpuPeer(), compile_double()
    given = peer.tensor(X)
    kept = [double(given), double(given)]
    message = "out of CUDA device memory: .* 480 bytes on cuda:0"
    with pytest.raises(MemoryError, match=message):
        double(given)
    kept.pop()
    with pytest.raises(MemoryError, match=message):
        double(X)  # Now the input fits, but not its result too.
    assert given.num_held == 0
    np.testing.assert_array_equal(kept.pop()[0].numpy(), 2 * X)
    np.testing.assert_array_equal(double(X)[0], 2 * X)


def test_running_out_of_memory_leaks_nothing():
    run_alone(runs_out_of_memory, **room_for(3))


def reclaims_memory():
    peer = GpuPeer()
    double = compile_double().on_stream(peer.stream())
    (result,) = double(peer.tensor(X))
    for _ in range(10):
        result.__dlpack__(stream=peer.stream())
        (result,) = double(result)
    np.testing.assert_array_equal(result.numpy(), X * 2**11)


def test_memory_that_only_queued_work_holds_is_reclaimed_before_failing():
    run_alone(reclaims_memory, **room_for(3))


def drops_a_result_that_is_not_written_yet():
    peer = GpuPeer()
    # The emulator drains newer streams first, and so cinn's own before this one.
    stream = peer.stream()
    double = compile_double().on_stream(stream)
    double(peer.tensor(X))
    peer.wait()  # Raises if the kernel writes to freed memory.


def test_unused_result_is_freed_after_its_kernel():
    run_alone(drops_a_result_that_is_not_written_yet)


def test_held_inputs_are_bounded():
    peer, double = GpuPeer(), compile_double(shape=[1])
    given = peer.tensor(X[0, :1])
    for _ in range(1100):
        double(given)
    assert given.num_held <= 1025
    peer.wait()


def uses_two_devices():
    peer, first, second = GpuPeer(), compile_double("cuda:0"), compile_double("cuda:1")
    (on_first,) = first(peer.tensor(X))
    with pytest.raises(ValueError, match=r"is on cuda:0, but .* cuda:1"):
        second(on_first)

    with peer.driver.context() as driver:
        np.testing.assert_array_equal(second(X)[0], 2 * X)
        del second
        driver.allocate(1)  # The pool and the context are still the first device's.
    with pytest.raises(DriverError, match="no current context"):
        peer.driver.call("cuCtxSynchronize")


def test_chosen_device_is_used_and_the_caller_s_context_is_kept():
    run_alone(uses_two_devices, CINN_EMULATOR_DEVICES="2")


def unloads_modules():
    def is_loaded():
        # The emulator maps a module's code from its cache.
        return os.environ["CINN_EMULATOR_CACHE"] in Path("/proc/self/maps").read_text()

    peer, double = GpuPeer(), compile_double()
    on_stream = double.on_stream(peer.stream())
    (result,) = on_stream(peer.tensor(X))
    del double
    assert is_loaded()
    del on_stream
    assert not is_loaded()
    np.testing.assert_array_equal(result.numpy(), 2 * X)


def test_module_is_unloaded_with_its_last_executable(tmp_path):
    run_alone(unloads_modules, CINN_EMULATOR_CACHE=str(tmp_path))
