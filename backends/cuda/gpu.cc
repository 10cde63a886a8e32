#include "backends/cuda/gpu.h"

#include "backends/cuda/driver.h"
#include "cinn/common/error.h"
#include "cinn/common/text.h"

namespace cinn::cuda_backend {
namespace {

constexpr int kMinDriverMajor = 12;
constexpr int kMinArchitecture = 75;

int DriverMajor() {
  int version = 0;
  CINN_CUDA_CALL(cuDriverGetVersion, &version);
  const int major = version / 1000;
  if (major < kMinDriverMajor) {
    throw TargetUnavailable(Cat("the CUDA driver is too old: it supports CUDA ", major,
                                ", and cinn needs ", kMinDriverMajor, " or later"));
  }
  return major;
}

CUdevice DeviceAt(int ordinal) {
  int count = 0;
  CINN_CUDA_CALL(cuDeviceGetCount, &count);
  if (ordinal < 0 || ordinal >= count) {
    throw TargetUnavailable(
        Cat("no CUDA device ", ordinal, " was found; the number of visible devices is ", count));
  }
  CUdevice device = 0;
  CINN_CUDA_CALL(cuDeviceGet, &device, ordinal);
  return device;
}

}  // namespace

Gpu QueryGpu(int ordinal) {
  const int driver_major = DriverMajor();
  const auto read = [device = DeviceAt(ordinal)](int attribute) {
    int value = 0;
    CINN_CUDA_CALL(cuDeviceGetAttribute, &value, attribute, device);
    return value;
  };
  const int architecture = 10 * read(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                           read(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  if (architecture < kMinArchitecture) {
    throw TargetUnavailable(Cat("CUDA device ", ordinal, " is sm_", architecture,
                                ", and cinn needs sm_", kMinArchitecture, " or later"));
  }
  if (read(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) == 0) {
    throw TargetUnavailable(
        Cat("CUDA device ", ordinal, " has no stream-ordered memory pools, which cinn needs"));
  }
  Gpu gpu{.ordinal = ordinal,
          .architecture = architecture,
          .driver_major = driver_major,
          .max_grid_blocks = read(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)};
  gpu.info.multiprocessors = read(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  gpu.info.max_threads_per_multiprocessor =
      read(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  gpu.info.max_threads_per_block = read(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  gpu.info.max_shared_bytes = read(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  return gpu;
}

}  // namespace cinn::cuda_backend
