// A CUDA module, loaded as host code.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tests/emulator/kernel_interface.h"

namespace cinn::emulator {

struct Kernel {
  std::string name;
  unsigned max_block_size;      // From __launch_bounds__.
  std::vector<bool> may_write;  // For each parameter: it is not a pointer to const.
  ModuleState* module = nullptr;
  KernelEntry entry = nullptr;
  std::shared_ptr<void> library;  // Keeps the two above valid.
};

// Compiles and loads the source. Its kernels must take only pointers.
std::vector<Kernel> LoadKernels(const std::string& source);

}  // namespace cinn::emulator
