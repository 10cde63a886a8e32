// Runs the threads of one launch.
#pragma once

#include "tests/emulator/kernel_interface.h"

namespace cinn::emulator {

inline constexpr unsigned kWarpSize = 32;
inline constexpr unsigned kMaxBlockSize = 1024;

struct Grid {
  ModuleState* module;
  KernelEntry entry;
  void* const* arguments;
  unsigned num_blocks;
  unsigned block_size;
};

// Runs one block after another. In a block, each warp runs as far ahead of the next as barriers
// let it, and each thread as far as shuffles do, so a missing barrier has its worst effect in one
// of the two directions. Shared memory starts out as NaNs. Throws Failure if threads disagree on a
// barrier or a shuffle. Only one grid may run at a time.
void RunGrid(const Grid& grid, bool reversed);

}  // namespace cinn::emulator
