// CUDA source to code for a GPU. It needs NVRTC, but no driver.
#pragma once

#include <memory>
#include <string>

#include "backends/cuda/gpu.h"
#include "cinn/compile/disk_cache.h"

namespace cinn::cuda_backend {

// Reuses the cubin of an equal source, from memory or from `disk`.
std::shared_ptr<const std::string> CompileToCubin(const std::string& source, const Gpu& gpu,
                                                  const DiskCache& disk);

std::string CompileToPtx(const std::string& source, const Gpu& gpu);

}  // namespace cinn::cuda_backend
