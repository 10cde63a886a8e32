// Chooses the loop along which a stage is vectorised.
#pragma once

#include "cinn/schedule/cpu/schedule.h"

namespace cinn::schedule {

struct VectorizedStage {
  StageSchedule schedule;
  double instructions = 0;    // In one task.
  bool is_scattered = false;  // It gathers or scatters, or stays scalar to avoid that.
};

// Tries each loop, each short loop joined with another, a transposition, and scalar code. The
// stage's loops are changed to suit the best. The axis that a join makes is `spare_axis`.
VectorizedStage Vectorize(fusion::Stage& stage, int spare_axis, const CpuInfo& cpu);

}  // namespace cinn::schedule
