// What the compiler needs to know of one GPU. Asking creates no context, so it costs no memory.
#pragma once

#include "cinn/schedule/gpu/gpu_info.h"

namespace cinn::cuda_backend {

// The defaults describe an H100, which listings assume where there is no GPU.
struct Gpu {
  int ordinal = 0;
  int architecture = 90;  // As in sm_90.
  int driver_major = 13;  // The newest major version of CUDA whose cubins the driver loads.
  int max_grid_blocks = 0x7fffffff;
  schedule::GpuInfo info;
};

// Throws TargetUnavailable, saying why, unless cinn can use that device.
Gpu QueryGpu(int ordinal);

}  // namespace cinn::cuda_backend
