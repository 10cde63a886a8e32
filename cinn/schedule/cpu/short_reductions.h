// A reduction of a few terms needs no loop. Written out, it can share one with the stage that uses
// its result, so that the work of the two overlaps.
#pragma once

#include "cinn/schedule/cpu/schedule.h"

namespace cinn::schedule {

// Makes pointwise stages of the short reductions whose lanes are different results.
void WriteOutShortReductions(Schedule& schedule, const CpuInfo& cpu);

}  // namespace cinn::schedule
