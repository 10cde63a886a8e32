// Prints the loop-nest IR as CUDA C++.
#pragma once

#include <span>
#include <string>

#include "cinn/ir/ir.h"

namespace cinn::cuda_backend {

// The source includes no header. It defines kernel0, kernel1..., which take a pointer, aligned to
// 16 bytes, for each buffer that is not scratch. A block has `threads` threads, and any number of
// blocks share the tasks. It must be compiled with no contraction of multiplies and adds.
std::string EmitSource(std::span<const ir::Function> functions);

}  // namespace cinn::cuda_backend
