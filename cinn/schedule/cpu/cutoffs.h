// Ends a task's loops where the cutoffs of its reductions allow, as under a causal mask.
#pragma once

#include "cinn/fusion/closed_kernel.h"
#include "cinn/schedule/cpu/contraction_model.h"

namespace cinn::schedule {

// Cuts each such loop into pieces, of which a task runs only the first few. The stages that fill
// tiles for those loops alone stop with them. The kernel has been cut into tasks.
void StopAtCutoffs(fusion::ClosedKernel& kernel);

// About what share of those loops would still run, if the kernel were cut into such tasks.
double ShareBeforeCutoffs(const fusion::ClosedKernel& kernel, const TaskExtents& task);

}  // namespace cinn::schedule
