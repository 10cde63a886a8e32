#include "cinn/compile/planning.h"

#include <map>

#include "cinn/runtime/workspace.h"

namespace cinn {
namespace {

using fusion::BufferId;
using Role = fusion::Buffer::Role;

// Returns the offset of each temporary, and sets the plan's workspace size.
std::map<BufferId, int64_t> PlaceTemporaries(const fusion::KernelGraph& graph,
                                             const std::vector<fusion::ClosedKernel>& kernels,
                                             ExecutionPlan& plan) {
  std::map<BufferId, int64_t> positions;
  std::vector<Lifetime> lifetimes;
  for (int step = 0; step < kernels.size(); ++step) {
    for (const fusion::KernelBuffer& argument : kernels[step].buffers) {
      const fusion::Buffer& buffer = graph.buffers[argument.source];
      if (buffer.role != Role::kTemporary) continue;
      const auto [entry, is_new] = positions.try_emplace(argument.source, lifetimes.size());
      if (is_new) lifetimes.push_back({buffer.type.num_bytes(), step, step});
      lifetimes[entry->second].last_step = step;
    }
  }
  const WorkspaceLayout layout = PlanWorkspace(lifetimes);
  plan.workspace_bytes = layout.bytes;
  for (auto& [buffer, position] : positions) position = layout.offsets[position];
  return positions;
}

}  // namespace

ExecutionPlan PlanBuffers(const fusion::KernelGraph& graph,
                          const std::vector<fusion::ClosedKernel>& kernels) {
  ExecutionPlan plan{.constants = graph.constants};
  for (const fusion::Buffer& buffer : graph.buffers) {
    if (buffer.role == Role::kInput) plan.inputs.push_back(buffer.type);
    if (buffer.role == Role::kOutput) plan.outputs.push_back(buffer.type);
  }
  const std::map<BufferId, int64_t> offsets = PlaceTemporaries(graph, kernels, plan);
  const auto location_of = [&](BufferId id) -> Location {
    const fusion::Buffer& buffer = graph.buffers[id];
    switch (buffer.role) {
      case Role::kInput: return {Location::Space::kInput, buffer.position};
      case Role::kOutput: return {Location::Space::kOutput, buffer.position};
      case Role::kConstant: return {Location::Space::kConstant, buffer.position};
      default: return {Location::Space::kWorkspace, offsets.at(id)};
    }
  };
  for (const fusion::ClosedKernel& kernel : kernels) {
    Step& step = plan.steps.emplace_back();
    for (BufferId id = 0; id < kernel.buffers.size(); ++id) {
      if (!kernel.IsTile(id)) step.arguments.push_back(location_of(kernel.buffers[id].source));
    }
  }
  return plan;
}

}  // namespace cinn
