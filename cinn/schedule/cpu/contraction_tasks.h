// Cuts a kernel that has contractions into tasks: blocks of rows by columns, large enough to reuse
// what they read, and small enough to stay in the second-level cache.
#pragma once

#include "cinn/schedule/cpu/schedule.h"

namespace cinn::schedule {

struct BlockedCost {
  double cycles = 0;  // Of all tasks on one thread.
  double time = 0;    // On a typical number of cores.
};

// Moves pieces of the outer axes into the stages.
BlockedCost BlockForContractions(fusion::ClosedKernel& kernel, const CpuInfo& cpu);

// For a long contraction with so few results that cutting those would leave little to reuse.
std::optional<fusion::Split> SplitContraction(const fusion::ClosedKernel& kernel,
                                              const CpuInfo& cpu);

}  // namespace cinn::schedule
