// Prefetches and streaming stores, for kernels whose data does not fit the caches.
#pragma once

#include "cinn/schedule/cpu/schedule.h"
#include "cinn/schedule/cpu/traffic.h"

namespace cinn::schedule {

void AddCacheHints(Schedule& schedule, const Traffic& traffic, const CpuInfo& cpu);

}  // namespace cinn::schedule
