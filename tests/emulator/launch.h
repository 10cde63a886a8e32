// Runs a kernel on device memory, and checks what it did.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "tests/emulator/memory.h"
#include "tests/emulator/module.h"

namespace cinn::emulator {

struct Launch {
  Kernel kernel;
  unsigned num_blocks;
  unsigned block_size;
  std::vector<std::optional<Location>> arguments;  // None for a null pointer or a value.
  std::vector<std::vector<std::byte>> values;      // For each parameter; empty for a pointer.
};

// Throws Failure if threads diverge, write outside an allocation, or, when they run in both orders,
// give two results.
void RunLaunch(const Launch& launch);

}  // namespace cinn::emulator
