// Ends a task's loops where the cutoffs of its reductions allow, as under a causal mask.
#pragma once

#include "cinn/fusion/closed_kernel.h"

namespace cinn::schedule {

// Cuts each such loop into pieces, of which a task runs only the first few. The stages that fill
// tiles for those loops alone stop with them. The kernel has been cut into tasks.
void StopAtCutoffs(fusion::ClosedKernel& kernel);

}  // namespace cinn::schedule
