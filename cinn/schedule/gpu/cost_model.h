// A rough time for a schedule: the longest of moving its bytes, issuing its instructions, and one
// thread's waits for memory.
#pragma once

#include "cinn/schedule/gpu/schedule.h"

namespace cinn::schedule::gpu {

// Assumes `pieces` times as many blocks, each with that share of the work.
fusion::Estimate EstimateSchedule(const Schedule& schedule, int64_t pieces, const GpuInfo& gpu);

}  // namespace cinn::schedule::gpu
