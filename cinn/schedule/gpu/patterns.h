// The ways to lay a kernel out over blocks. Each leaves Schedule::cycles to the cost model.
#pragma once

#include "cinn/schedule/gpu/schedule.h"

namespace cinn::schedule::gpu {

inline constexpr int kBlockThreads = 256;

// For a kernel whose stages have no loops: each block takes a run of all its points.
Schedule SchedulePointwise(fusion::ClosedKernel kernel, const GpuInfo& gpu);

// The same, but each block takes a rectangle, and operands that are contiguous along its other side
// go through shared memory. None if there are no such operands.
std::optional<Schedule> ScheduleTranspose(const fusion::ClosedKernel& kernel, const GpuInfo& gpu);

// For a kernel with loops: a part of a warp, a warp or a block for each outer point.
Schedule ScheduleByRows(fusion::ClosedKernel kernel, const GpuInfo& gpu);

// The same, with neighbouring threads on neighbouring outer points. None if its tiles would not
// fit.
std::optional<Schedule> ScheduleByColumns(fusion::ClosedKernel kernel, const GpuInfo& gpu);

}  // namespace cinn::schedule::gpu
