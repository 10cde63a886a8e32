// The stages that pack a contraction's factors into tiles, and write its sums out of one.
#pragma once

#include "cinn/schedule/cpu/schedule.h"

namespace cinn::schedule {

// It runs inside the contraction's loops.
struct Copy {
  fusion::Stage stage;
  StageSchedule schedule;
};

// Stores the last value of `stage` at all points of `axes`.
Copy MakeCopy(fusion::ClosedKernel& kernel, fusion::Stage stage, std::vector<fusion::Axis> axes,
              const fusion::Access& destination, const CpuInfo& cpu);

}  // namespace cinn::schedule
