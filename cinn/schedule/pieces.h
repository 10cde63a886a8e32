// Gives each task a piece of an outer axis rather than one point.
#pragma once

#include "cinn/fusion/closed_kernel.h"

namespace cinn::schedule {

// Where the points of a moved axis go in the kernel's tiles.
enum class TileLayout : uint8_t {
  kInterleaved,  // Next to each other, for an axis that is to be vectorised.
  kStacked,      // One whole tile after another.
  // Stacked from the last contraction's result on, which can transpose as it stores.
  kInterleavedUntilLastProduct,
};

// The stages before the last contraction.
std::span<const fusion::Stage> BeforeLastProduct(const fusion::Kernel& kernel);

bool IsInterleaved(const fusion::Kernel& kernel, fusion::BufferId tile, TileLayout layout);

// Makes pieces of `length` of outer axis `id` the first loop of every stage. Returns that loop.
fusion::Axis MovePiecesInward(fusion::ClosedKernel& kernel, int id, int64_t length,
                              TileLayout layout);

}  // namespace cinn::schedule
