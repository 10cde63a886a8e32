// Compiles generated kernels, loads them onto a GPU, and queues them.
#pragma once

#include <span>
#include <string>

#include "backends/cuda/gpu.h"
#include "cinn/ir/ir.h"
#include "cinn/runtime/execution_plan.h"

namespace cinn::cuda_backend {

// One launcher for each of `functions`, from which `source` was made. They need
// the device's context to be current. The code is unloaded with the last of them.
std::vector<std::shared_ptr<const Launcher>> LoadKernels(std::span<const ir::Function> functions,
                                                         const std::string& source, const Gpu& gpu);

}  // namespace cinn::cuda_backend
