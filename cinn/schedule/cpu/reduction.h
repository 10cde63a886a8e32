// The loop order, the accumulators and the splitting of reductions.
#pragma once

#include "cinn/schedule/cpu/schedule.h"

namespace cinn::schedule {

// Completes the schedule of a reducing stage whose vector axis and lanes are chosen. Returns the
// instructions that a task spends beyond those at each point.
double PlanReduction(const fusion::Stage& stage, StageSchedule& schedule);

// Whether nearly all of the kernel's work is a reduction in its first stage.
bool CanSplit(const fusion::Kernel& kernel);

// Cuts the first stage of such a kernel into about `pieces`, or fewer if they would be too short.
std::optional<fusion::Split> SplitInto(const fusion::Kernel& kernel, int64_t pieces);

}  // namespace cinn::schedule
