// Moves pieces of a kernel's outer axes into its stages, until a task has vectors to fill and
// enough work, yet stays in the cache.
#pragma once

#include "cinn/schedule/cpu/schedule.h"

namespace cinn::schedule {

// Where the points of a moved axis go in the kernel's tiles.
enum class TileLayout : uint8_t {
  kInterleaved,  // Next to each other, for an axis that is to be vectorised.
  kStacked,      // One whole tile after another.
};

// Makes pieces of `length` of outer axis `id` the first loop of every stage. Returns that loop.
fusion::Axis MovePiecesInward(fusion::ClosedKernel& kernel, int id, int64_t length,
                              TileLayout layout);

// Whether outer axis `id` may move inward: no loop's count depends on it.
bool CanMoveInward(const fusion::Kernel& kernel, int id);

// Moves in a long run of outer axis `id`, for the stages to be vectorised along it. The run is
// shortened if there would be fewer than `min_tasks` tasks.
void TileForVectors(fusion::ClosedKernel& kernel, int id, int64_t min_tasks, const CpuInfo& cpu);

// Moves in the innermost of the other outer axes, while a task fits the first-level cache. Those
// from `first_tiled_axis` up already count pieces, and stay.
void BatchTasks(fusion::ClosedKernel& kernel, int first_tiled_axis, const CpuInfo& cpu);

}  // namespace cinn::schedule
