// What each thread does in a stage, and what it keeps between stages.
#pragma once

#include "cinn/schedule/gpu/schedule.h"

namespace cinn::schedule::gpu {

// The lanes of a 128-bit access to the widest dtype that the kernel streams.
int FullLanes(const fusion::ClosedKernel& kernel);

// The widest vector along `axis` that is aligned in one of the global buffers that `stages` touch.
int AlignedLanes(const fusion::ClosedKernel& kernel, std::span<const fusion::Stage> stages,
                 const fusion::Axis& axis);

// Starts a schedule, with each stage's shared axes and its lanes.
Schedule ChooseSharedAxes(fusion::ClosedKernel kernel, bool is_by_columns);

// The most vectors that a group shares in any stage.
int64_t LongestSharedLoop(const Schedule& schedule);

// Completes a schedule whose layout is set: unrolling, accumulators, and what stays in registers.
void PlanThreads(Schedule& schedule);

// For tiles and for combining across warps.
int64_t SharedBytes(const Schedule& schedule);

}  // namespace cinn::schedule::gpu
