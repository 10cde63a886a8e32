// Keeps a tile of a filter's sums in registers: some rows, of a few vectors each. The weights of
// some taps stay in registers too, and each cell is loaded once for all the rows that meet it.
#pragma once

#include "cinn/schedule/cpu/schedule.h"

namespace cinn::schedule {

// What it takes to get one vector of each factor, in instructions.
struct FilterLoads {
  double cells;
  double weights;
};

// Completes `schedule`, which has its vector axis, and returns the instructions of one task.
double PlanFilter(const fusion::Stage& stage, const FilterLoads& loads, StageSchedule& schedule,
                  const CpuInfo& cpu);

}  // namespace cinn::schedule
