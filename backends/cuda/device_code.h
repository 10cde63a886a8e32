// CUDA source to code for a GPU. It needs NVRTC, but no driver.
#pragma once

#include <memory>
#include <string>

#include "backends/cuda/gpu.h"

namespace cinn::cuda_backend {

// Reuses the cubin of a recent, equal source.
std::shared_ptr<const std::string> CompileToCubin(const std::string& source, const Gpu& gpu);

std::string CompileToPtx(const std::string& source, const Gpu& gpu);

}  // namespace cinn::cuda_backend
