// Moves pieces of a kernel's outer axes into its stages, until a task has vectors to fill and
// enough work, yet stays in the cache.
#pragma once

#include "cinn/schedule/cpu/schedule.h"
#include "cinn/schedule/pieces.h"

namespace cinn::schedule {

// Moves in a long run of outer axis `id`, for the stages to be vectorised along it. The run is
// shortened if there would be fewer than `min_tasks` tasks.
void TileForVectors(fusion::ClosedKernel& kernel, int id, int64_t min_tasks, const CpuInfo& cpu);

// Moves in the innermost of the other outer axes, while a task fits the first-level cache. Those
// from `first_tiled_axis` up already count pieces, and stay.
void BatchTasks(fusion::ClosedKernel& kernel, int first_tiled_axis, const CpuInfo& cpu);

}  // namespace cinn::schedule
