// Gives each task a box of a filter's results, so that neighbouring windows share their cells.
#pragma once

#include "cinn/schedule/cpu/schedule.h"

namespace cinn::schedule {

// Whether the kernel has a filter whose windows slide along an outer axis.
bool CanBlockForFilter(const fusion::ClosedKernel& kernel);

void BlockForFilter(fusion::ClosedKernel& kernel, const CpuInfo& cpu);

}  // namespace cinn::schedule
