// The loop order and the accumulators of reductions.
#pragma once

#include "cinn/schedule/cpu/schedule.h"

namespace cinn::schedule {

// Completes the schedule of a reducing stage whose vector axis and lanes are chosen. Returns the
// instructions that a task spends beyond those at each point.
double PlanReduction(const fusion::Stage& stage, StageSchedule& schedule, const CpuInfo& cpu);

}  // namespace cinn::schedule
