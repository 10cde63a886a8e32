// A CUDA module, loaded as host code.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tests/emulator/kernel_interface.h"

namespace cinn::emulator {

struct Parameter {
  std::string declaration;
  unsigned bytes = 0;

  bool is_pointer() const { return declaration.find('*') != std::string::npos; }
  bool may_write() const { return is_pointer() && !declaration.starts_with("const "); }
};

struct Kernel {
  std::string name;
  unsigned max_block_size = 0;  // From __launch_bounds__.
  std::vector<Parameter> parameters;
  ModuleState* module = nullptr;
  KernelEntry entry = nullptr;
  std::shared_ptr<void> library;  // Keeps the two above valid.
};

// Compiles and loads the source. Its kernels declare each pointer with a `*`, and what they take
// by value holds none.
std::vector<Kernel> LoadKernels(const std::string& source);

}  // namespace cinn::emulator
