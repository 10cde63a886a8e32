// Decides where each buffer of a KernelGraph lives during a call.
#pragma once

#include "cinn/fusion/closed_kernel.h"
#include "cinn/runtime/execution_plan.h"

namespace cinn {

// A plan with one step for each of `kernels`, which are the graph's. It lacks only the launchers.
ExecutionPlan PlanBuffers(const fusion::KernelGraph& graph,
                          const std::vector<fusion::ClosedKernel>& kernels);

}  // namespace cinn
