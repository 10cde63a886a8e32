// Counts the groups of a fused program as CINN's callers expect them.
#pragma once

#include <functional>

#include "cinn/passes/passes.h"

namespace cinn::passes {

// How many kernels the compiler makes to compute some variables of the program.
using KernelCounter = std::function<int64_t(const std::vector<Variable>&)>;

// The number of kernels, corrected for two things that CINN promises whatever the shapes:
// - One op, or a reduction with the pointwise ops around it, is never more than one group.
// - A fetched value that a broadcast then enlarges is not stored by that broadcast's group.
int64_t CountFusedGroups(const Program& program, const Fetched& fetched,
                         const KernelCounter& count_kernels);

}  // namespace cinn::passes
