// What the emulator and a module compiled with shim.h know of each other. Like the shim, it
// includes nothing, because a standard header would take longer to compile than a kernel.
#pragma once

namespace cinn::emulator {

// CUDA's uint3 and dim3.
struct Coordinates {
  unsigned x, y, z;
};

// Each module exports one, as `cinn_module_state`. The emulator updates it before a thread runs.
struct ModuleState {
  // Static shared memory, that of all the module's kernels.
  char* shared_begin;
  char* shared_end;

  Coordinates thread_index;
  Coordinates block_index;
  Coordinates block_size;
  Coordinates grid_size;

  // `line` tells the call sites apart.
  void (*barrier)(int line);
  unsigned long long (*shuffle)(unsigned mask, unsigned long long bits, int source_lane, int line);
};

// Runs one thread of a kernel, given each pointer, and the address of each other argument.
using KernelEntry = void (*)(void* const* arguments);

}  // namespace cinn::emulator
