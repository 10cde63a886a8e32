// Times each kernel of an Executable. Ordinary calls pay nothing for it.
#pragma once

#include <vector>

#include "cinn/runtime/executable.h"

namespace cinn {

// Calls it once to warm up and then five times, and returns the median seconds of each step. Throws
// as Executable::Run does.
std::vector<double> TimeSteps(const Executable& executable, const std::vector<Tensor>& inputs,
                              Stream stream);

}  // namespace cinn
