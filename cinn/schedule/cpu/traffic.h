// How much memory a kernel goes through, and in what order.
#pragma once

#include "cinn/schedule/cpu/schedule.h"

namespace cinn::schedule {

// The bytes that a task touches anew at each point of outer axis `id`. At least 1.
int64_t BytesPerPoint(const fusion::ClosedKernel& kernel, int id);

struct Traffic {
  double bytes = 0;   // Of all tasks, outside the tiles.
  double cycles = 0;  // To move them, which takes longer in short runs.
  bool has_short_runs = false;
};

Traffic MeasureTraffic(const fusion::ClosedKernel& kernel, const CpuInfo& cpu);

}  // namespace cinn::schedule
