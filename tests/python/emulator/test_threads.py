"""Barriers, shuffles, shared memory and intrinsics behave as on a device."""

from ctypes import c_float, c_int64

import numpy as np
import pytest

from emulator.raw_driver import DriverError
from support.compare import assert_matches

C_TYPES = {
    "int32": "int",
    "uint32": "unsigned",
    "int64": "long long",
    "uint64": "unsigned long long",
    "float32": "float",
    "float64": "double",
}


def run(driver, body, x, blocks=1):
    """Run `body` with one thread for each element of `x`, and return what it leaves in `y`."""
    element = C_TYPES[x.dtype.name]
    source = f"""
        extern "C" __global__ void kernel(const {element}* x, {element}* y) {{
          const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
          {body}
        }}"""
    kernel = driver.load(source, "kernel")
    return driver.run(kernel, blocks, len(x) // blocks, [x, np.zeros_like(x)])[1]


def test_barrier_orders_shared_memory(driver):
    body = "__shared__ int s[1024]; s[t] = x[i]; __syncthreads(); y[i] = s[1023 - t];"
    x = np.arange(3 * 1024, dtype=np.int32)
    assert_matches(run(driver, body, x, blocks=3), x.reshape(3, -1)[:, ::-1].ravel())


@pytest.mark.parametrize("dtype", C_TYPES)
def test_shuffle_stays_in_its_warp(driver, dtype):
    x = np.frombuffer(np.random.default_rng(0).bytes(96 * np.dtype(dtype).itemsize), dtype)
    y = run(driver, "y[i] = __shfl_sync(0xffffffff, x[i], t + 5);", x)
    assert y.tobytes() == np.roll(x.reshape(3, 32), -5, axis=1).tobytes()


@pytest.mark.parametrize(
    ("kind", "sources"),
    [
        ("xor", np.arange(32) ^ 3),
        ("up", np.r_[0:3, 0:29]),
        ("down", np.r_[3:32, 29:32]),
    ],
)
def test_relative_shuffles(driver, kind, sources):
    x = np.arange(64, dtype=np.int32)
    y = run(driver, f"y[i] = __shfl_{kind}_sync(0xffffffff, x[i], 3);", x)
    assert_matches(y, x.reshape(2, 32)[:, sources].ravel())


def test_warp_barrier_orders_shared_memory(driver):
    body = "__shared__ int s[64]; s[t] = x[i]; __syncwarp(); y[i] = s[t ^ 31];"
    x = np.arange(64, dtype=np.int32)
    assert_matches(run(driver, body, x), x ^ 31)


def test_atomics(driver):
    body = "atomicAdd(y, x[i]); atomicMax(y + 1, x[i]); atomicMin(y + 2, x[i]);"
    y = run(driver, body, np.arange(-9, 55, dtype=np.int32), blocks=2)
    assert y[:3].tolist() == [1440, 54, -9]


def test_arguments_by_value(driver):
    source = """
        constexpr int kThreads = 32;
        using Real = float;
        extern "C" __global__ void __launch_bounds__(kThreads)
        kernel(long long count, double* __restrict__ y, const Real step) {
          y[threadIdx.x] = count + double(step) * threadIdx.x;
        }"""
    y = np.zeros(32)
    address = driver.allocate(y.nbytes)
    driver.launch(driver.load(source, "kernel"), 1, 32, [c_int64(2**40), address, c_float(0.5)])
    assert_matches(driver.read(address, y), 2**40 + 0.5 * np.arange(32))


def test_some_warps_may_shuffle_while_others_do_not(driver):
    body = "y[i] = t / 32 == 1 ? __shfl_sync(0xffffffff, x[i], 0) : -1;"
    y = run(driver, body, np.arange(96, dtype=np.int32))
    assert_matches(y, np.repeat(np.int32([-1, 32, -1]), 32))


def test_shared_memory_is_poisoned_for_each_block(driver):
    body = "__shared__ float s[32]; y[i] = s[t]; s[t] = x[i];"
    assert np.isnan(run(driver, body, np.ones(64, np.float32), blocks=2)).all()


def test_multiply_and_add_are_not_contracted(driver):
    x = np.full(32, 1 + 2**-12, np.float32)
    body = "y[i] = t % 2 ? fmaf(x[i], x[i], -1.0f) : x[i] * x[i] - 1.0f;"
    assert_matches(run(driver, body, x), np.tile(np.float32([2**-11, 2**-11 + 2**-24]), 16))


def test_half_conversions_round_to_nearest_even(driver):
    x = np.float32([2049, 2051, 65519, 65520, 2**-25, 3 * 2**-25, -0.0, np.nan])
    expected = np.float32([2048, 2052, 65504, np.inf, 0, 2**-23, -0.0, np.nan])
    assert_matches(run(driver, "y[i] = half_to_float(float_to_half(x[i]));", x), expected)


MISTAKES = {
    "some_lanes_skip_a_barrier": ("if (t != 7) __syncthreads();", "thread 7 has ended"),
    "only_one_lane_waits": ("if (t == 7) __syncthreads();", "thread 7 waits at the barrier"),
    "a_warp_skips_a_barrier": ("if (t < 32) __syncthreads();", "thread 32 has ended"),
    "two_barriers": ("if (t < 32) __syncthreads();\nelse __syncthreads();", "threads diverge"),
    "some_lanes_skip_a_shuffle": ("if (t < 16) __shfl_sync(0xffffffff, t, 0);", "threads diverge"),
    "partial_mask": ("__shfl_sync(0xffff, t, 0);", "all 32 threads"),
    "race_in_a_warp": ("y[t / 2] = t;", "a race"),
    "race_between_blocks": ("y[t] = blockIdx.x;", "a race"),
    "write_past_the_end": ("y[i + 1] = 1;", "wrote outside"),
    "write_before_the_start": ("y[i - 1] = 1;", "wrote outside"),
    "unknown_intrinsic": ("__nanosleep(1);", "__nanosleep"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistake_is_reported(driver, mistake):
    body, message = MISTAKES[mistake]
    # The size is no multiple of the alignment, so a small overrun stays clear of the guard page.
    with pytest.raises(DriverError, match=message):
        run(driver, body, np.zeros(3 * 96, np.int32), blocks=3)
