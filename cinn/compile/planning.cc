#include "cinn/compile/planning.h"

#include <map>
#include <set>

#include "cinn/common/arithmetic.h"
#include "cinn/runtime/block_pool.h"
#include "cinn/runtime/memory_pool.h"
#include "cinn/runtime/workspace.h"

namespace cinn {
namespace {

using fusion::BufferId;
using Role = fusion::Buffer::Role;

BufferId WholeOf(const fusion::KernelGraph& graph, BufferId id) {
  return graph.buffers[id].role == Role::kPart ? graph.buffers[id].position : id;
}

// Spreads the large results of each kernel evenly over kAliasingBytes. If stores that bypass the
// cache go to the same place in two pages, a load from a third can take eight times as long.
std::map<BufferId, int64_t> ChooseSkews(const fusion::KernelGraph& graph) {
  std::map<BufferId, int64_t> skews;
  for (const fusion::KernelNode& node : graph.nodes) {
    std::set<BufferId> large;
    for (const BufferId id : node.Writes()) {
      const fusion::Buffer& buffer = graph.buffers[id];
      const bool is_whole = buffer.role == Role::kOutput || buffer.role == Role::kTemporary;
      if (is_whole && buffer.type.num_bytes() >= kHugePageBytes) large.insert(id);
    }
    if (large.size() < 2) continue;
    int64_t number = 0;
    for (const BufferId id : large) {
      skews[id] = RoundDown(number++ * kAliasingBytes / std::ssize(large), kBufferAlignment);
    }
  }
  return skews;
}

// Returns the offset of each temporary, and sets the plan's workspace size.
std::map<BufferId, int64_t> PlaceTemporaries(const fusion::KernelGraph& graph,
                                             const std::vector<StepArguments>& steps,
                                             const std::map<BufferId, int64_t>& skews,
                                             ExecutionPlan& plan) {
  std::map<BufferId, int64_t> positions;
  std::vector<Lifetime> lifetimes;
  for (int step = 0; step < steps.size(); ++step) {
    for (const BufferId argument : steps[step]) {
      const BufferId whole = WholeOf(graph, argument);
      const fusion::Buffer& buffer = graph.buffers[whole];
      if (buffer.role != Role::kTemporary) continue;
      const auto [entry, is_new] = positions.try_emplace(whole, lifetimes.size());
      if (is_new) lifetimes.push_back({buffer.type.num_bytes(), step, step});
      lifetimes[entry->second].last_step = step;
      if (skews.contains(whole)) lifetimes[entry->second].skew = skews.at(whole);
    }
  }
  const WorkspaceLayout layout = PlanWorkspace(lifetimes);
  plan.workspace_bytes = layout.bytes;
  for (auto& [buffer, position] : positions) position = layout.offsets[position];
  return positions;
}

// Those of the buffers that outlast a kernel, each once.
std::vector<StepOperand> OperandsOf(const fusion::KernelGraph& graph,
                                    const std::vector<BufferId>& buffers) {
  using Space = Location::Space;
  std::set<BufferId> wholes;
  for (const BufferId id : buffers) wholes.insert(WholeOf(graph, id));
  std::vector<StepOperand> operands;
  operands.reserve(wholes.size());
  for (const BufferId id : wholes) {
    const fusion::Buffer& buffer = graph.buffers[id];
    const auto add = [&](Space space, int number) {
      operands.push_back({space, number, buffer.type});
    };
    switch (buffer.role) {
      case Role::kInput: add(Space::kInput, buffer.position); break;
      case Role::kOutput: add(Space::kOutput, buffer.position); break;
      case Role::kConstant: add(Space::kConstant, buffer.position); break;
      case Role::kTemporary: add(Space::kWorkspace, id); break;
      default: break;
    }
  }
  return operands;
}

}  // namespace

ExecutionPlan PlanBuffers(const fusion::KernelGraph& graph,
                          const std::vector<StepArguments>& steps) {
  ExecutionPlan plan{.constants = graph.constants, .index_checks = graph.index_checks};
  const std::map<BufferId, int64_t> skews = ChooseSkews(graph);
  for (BufferId id = 0; id < graph.buffers.size(); ++id) {
    const fusion::Buffer& buffer = graph.buffers[id];
    if (buffer.role == Role::kInput) plan.inputs.push_back(buffer.type);
    if (buffer.role == Role::kOutput) {
      plan.outputs.push_back(buffer.type);
      plan.output_skews.push_back(skews.contains(id) ? skews.at(id) : 0);
    }
    if (buffer.role == Role::kRandomKey) plan.needs_random_key = true;
  }
  const std::map<BufferId, int64_t> offsets = PlaceTemporaries(graph, steps, skews, plan);
  const auto location_of = [&](BufferId id) -> Location {
    const fusion::Buffer& buffer = graph.buffers[id];
    switch (buffer.role) {
      case Role::kInput: return {Location::Space::kInput, buffer.position};
      case Role::kOutput: return {Location::Space::kOutput, buffer.position};
      case Role::kConstant: return {Location::Space::kConstant, buffer.position};
      case Role::kRandomKey: return {Location::Space::kCallState, CallState::kRandomKeyWord};
      case Role::kIndexFault:
        return {Location::Space::kCallState, CallState::kFirstCheckWord + buffer.position};
      default: return {Location::Space::kWorkspace, offsets.at(id)};
    }
  };
  for (const StepArguments& arguments : steps) {
    const fusion::KernelNode& node = graph.nodes.at(plan.steps.size());
    Step& step = plan.steps.emplace_back();
    step.reads = OperandsOf(graph, node.Reads());
    step.writes = OperandsOf(graph, node.Writes());
    for (const BufferId argument : arguments) {
      step.arguments.push_back(location_of(WholeOf(graph, argument)));
      step.arguments.back().start = graph.buffers[argument].start;
      step.arguments.back().bytes = graph.buffers[argument].type.num_bytes();
    }
  }
  return plan;
}

}  // namespace cinn
