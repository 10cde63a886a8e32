"""The emulator refuses what the real driver does, and shows missing stream ordering."""

import signal
from ctypes import byref, c_float, c_void_p

import numpy as np
import pytest

from emulator.raw_driver import DriverError, RawDriver
from support.compare import assert_matches
from support.emulator import emulator_environment
from support.processes import run_python

SOURCE = 'extern "C" __global__ void __launch_bounds__(64) kernel(float* x) { x[0] = 1; }'
DATA = np.float32([1, 2, 3])


def test_work_needs_a_current_context():
    with pytest.raises(DriverError, match="CUDA_ERROR_INVALID_CONTEXT"):
        RawDriver().allocate(4)


@pytest.mark.parametrize(("blocks", "threads"), [(0, 32), (2**31, 32), (1, 0), (1, 96)])
def test_launch_limits(driver, blocks, threads):
    with pytest.raises(DriverError, match="CUDA_ERROR_INVALID_VALUE: cannot launch"):
        driver.launch(driver.load(SOURCE, "kernel"), blocks, threads, [driver.allocate(4)])


def test_host_pointer_is_no_argument(driver):
    with pytest.raises(DriverError, match="no allocation holds"):
        driver.launch(driver.load(SOURCE, "kernel"), 1, 32, [c_void_p(DATA.ctypes.data)])


def test_cubin_must_suit_the_device(driver):
    with pytest.raises(DriverError, match="CUDA_ERROR_NO_BINARY_FOR_GPU"):
        driver.load(SOURCE, "kernel", architecture=80)


def test_copies_stay_within_an_allocation(driver):
    address = driver.allocate(DATA.nbytes - 1)
    for copy in (driver.write, driver.read):
        with pytest.raises(DriverError, match="no allocation holds"):
            copy(address, DATA)


def test_memory_is_freed_once(driver):
    address = driver.allocate(4)
    driver.call("cuMemFreeAsync", address, None)
    with pytest.raises(DriverError, match="no allocation starts"):
        driver.call("cuMemFreeAsync", address, None)


def test_memory_runs_out(driver):
    with pytest.raises(DriverError, match="CUDA_ERROR_OUT_OF_MEMORY"):
        driver.allocate(2**40)


def test_host_cannot_follow_a_device_pointer():
    script = """if True:
        import ctypes
        from emulator.raw_driver import RawDriver
        with RawDriver().context() as driver:
            address = driver.allocate(4)
            driver.call("cuCtxSynchronize")
            ctypes.string_at(address, 4)"""
    assert run_python("-c", script, **emulator_environment()).returncode == -signal.SIGSEGV


@pytest.fixture
def address(driver):
    """Of memory that any stream may use."""
    address = driver.allocate(DATA.nbytes)
    driver.call("cuCtxSynchronize")
    return address


def test_only_an_event_orders_two_streams(driver, address):
    writer, reader = driver.stream(), driver.stream()
    driver.write(address, DATA, writer)
    assert np.isnan(driver.read(address, DATA, reader)).all()
    assert np.isnan(driver.read(address, DATA, stream=None)).all()
    driver.order(writer, reader)
    assert_matches(driver.read(address, DATA, reader), DATA)


def test_elapsed_time_needs_two_reached_events_that_keep_time(driver):
    start, end, untimed = (driver.create("cuEventCreate", flags) for flags in (0, 0, 2))
    milliseconds = c_float(-1)

    def measure(last):
        driver.call("cuEventElapsedTime", byref(milliseconds), start, last)

    with pytest.raises(DriverError, match="INVALID_HANDLE"):
        measure(end)
    for event in (start, untimed, end):
        driver.call("cuEventRecord", event, None)
    with pytest.raises(DriverError, match="NOT_READY"):
        measure(end)
    driver.call("cuEventSynchronize", end)
    with pytest.raises(DriverError, match="INVALID_HANDLE"):
        measure(untimed)
    measure(end)
    assert milliseconds.value >= 0


def test_legacy_stream_is_ordered_with_blocking_ones(driver, address):
    blocking = driver.stream(blocking=True)
    driver.write(address, DATA, blocking)
    assert_matches(driver.read(address, DATA, stream=None), DATA)
    driver.write(address, -DATA, stream=None)
    assert_matches(driver.read(address, DATA, blocking), -DATA)


def test_use_must_be_ordered_after_the_allocation(driver):
    address = driver.allocate(DATA.nbytes, driver.stream())
    with pytest.raises(DriverError, match="CUDA_ERROR_ILLEGAL_ADDRESS"):
        driver.read(address, DATA, driver.stream())


def test_release_must_be_ordered_after_the_use(driver, address):
    user, owner = driver.stream(), driver.stream()
    driver.write(address, DATA, user)
    driver.call("cuMemFreeAsync", address, owner)
    driver.call("cuStreamSynchronize", owner)
    with pytest.raises(DriverError, match="CUDA_ERROR_ILLEGAL_ADDRESS"):
        driver.call("cuStreamSynchronize", user)
