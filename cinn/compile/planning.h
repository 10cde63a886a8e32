// Decides where each buffer of a KernelGraph lives during a call.
#pragma once

#include "cinn/fusion/kernel_graph.h"
#include "cinn/runtime/execution_plan.h"

namespace cinn {

using StepArguments = std::vector<fusion::BufferId>;

// A plan with these steps, one for each node of the graph. It lacks only their launchers.
ExecutionPlan PlanBuffers(const fusion::KernelGraph& graph,
                          const std::vector<StepArguments>& steps);

}  // namespace cinn
