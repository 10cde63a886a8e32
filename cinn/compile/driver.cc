#include "cinn/compile/driver.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <unordered_map>

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/compile/backend.h"
#include "cinn/compile/planning.h"
#include "cinn/compile/shared_constants.h"
#include "cinn/compile/work_counts.h"
#include "cinn/fusion/fuse.h"
#include "cinn/prim/channel_blocks.h"
#include "cinn/prim/constants.h"
#include "cinn/prim/depthwise_filters.h"
#include "cinn/prim/long_attention.h"
#include "cinn/prim/masked_terms.h"
#include "cinn/prim/padded_terms.h"
#include "cinn/prim/rewrites.h"
#include "cinn/prim/softmax_products.h"
#include "cinn/runtime/device.h"

namespace cinn {
namespace {

using fusion::ClosedKernel;

// A few microseconds.
constexpr double kMaxBriefCycles = 20000;
constexpr double kLaunchCycles = 100;

std::atomic<int64_t> compilations = 0;

fusion::Advice AdviceOf(const Scheduler& scheduler) {
  return {.estimate = [&](const ClosedKernel& kernel) { return scheduler.Estimate(kernel); },
          .choose_split = [&](const ClosedKernel& kernel) { return scheduler.ChooseSplit(kernel); },
          .max_tile_bytes = scheduler.max_tile_bytes(),
          .gains_on_demand =
              [&](const ClosedKernel& kernel) { return scheduler.GainsOnDemand(kernel); }};
}

void CheckStage(std::string_view stage, const Backend& backend) {
  std::vector<std::string_view> stages = {"primitives", "kernels", "schedule", "ir"};
  std::ranges::copy(backend.listings(), std::back_inserter(stages));
  if (std::ranges::find(stages, stage) == stages.end()) {
    throw InvalidArgument(
        Cat("explain: argument 'stage' must be one of ", Join(stages), "; got '", stage, "'"));
  }
}

std::string ExplainNode(const fusion::KernelNode& node, const fusion::KernelGraph& graph,
                        const Backend& backend, std::string_view stage) {
  if (node.routine) return Cat("  routine: ", node.routine->call, "\n");
  const ClosedKernel kernel = fusion::Close(node.kernel, graph.buffers);
  if (stage == "schedule") return backend.scheduler().Describe(kernel);
  const ir::Function function = LowerAndVerify(kernel, backend.scheduler());
  return stage == "ir" ? Cat(function) : backend.List(function, stage);
}

// Turns each node of a graph into a step of a plan.
class StepCompiler {
 public:
  StepCompiler(fusion::KernelGraph& graph, const Backend& backend)
      : graph_(graph), backend_(backend) {}

  ExecutionPlan Compile() && {
    for (const fusion::KernelNode& node : graph_.nodes) {
      if (node.routine) {
        AddRoutine(*node.routine);
      } else {
        AddKernel(fusion::Close(node.kernel, graph_.buffers));
      }
    }
    const std::vector<KernelCode> code = backend_.Compile(kernels_);
    ExecutionPlan plan = PlanBuffers(graph_, arguments_);
    double cycles = 0;
    for (const auto& [step, kernel] : kernel_steps_) {
      plan.steps[step].launcher = code[kernel].launcher;
      plan.steps[step].work = CountWork(kernels_[kernel]);
      cycles += kLaunchCycles + code[kernel].cycles;
    }
    for (const auto& [step, launcher] : routine_steps_) {
      plan.steps[step].launcher = launcher;
      plan.steps[step].work = CountWork(graph_.nodes[step].routine->call);
    }
    for (size_t step = 0; step < plan.steps.size(); ++step) {
      plan.steps[step].ops = graph_.nodes[step].ops;
    }
    plan.device = backend_.device();
    plan.is_brief = plan.device == nullptr && routine_steps_.empty() && cycles <= kMaxBriefCycles;
    return plan;
  }

 private:
  // Kernels that print alike share their code.
  void AddKernel(const ClosedKernel& kernel) {
    const auto [entry, is_new] = known_kernels_.try_emplace(Cat(kernel), kernels_.size());
    if (is_new) kernels_.push_back(kernel);
    kernel_steps_.emplace_back(arguments_.size(), entry->second);
    StepArguments& arguments = arguments_.emplace_back();
    for (fusion::BufferId id = 0; id < kernel.buffers.size(); ++id) {
      if (!kernel.IsTile(id)) arguments.push_back(kernel.buffers[id].source);
    }
  }

  void AddRoutine(const fusion::RoutineStep& step) {
    RoutineCode& code = known_routines_[Cat(step.call)];
    if (code.launcher == nullptr) code = backend_.Compile(step.call);
    routine_steps_.emplace_back(arguments_.size(), code.launcher);
    StepArguments& arguments = arguments_.emplace_back(step.operands);
    arguments.push_back(step.result);
    if (code.scratch_bytes == 0) return;
    arguments.push_back(
        graph_.Add({fusion::Buffer::Role::kTemporary, {kUInt8, {code.scratch_bytes}}}));
  }

  fusion::KernelGraph& graph_;
  const Backend& backend_;
  std::vector<StepArguments> arguments_;
  std::vector<ClosedKernel> kernels_;  // No two alike.
  std::unordered_map<std::string, size_t> known_kernels_;
  std::unordered_map<std::string, RoutineCode> known_routines_;
  std::vector<std::pair<size_t, size_t>> kernel_steps_;  // With their position in kernels_.
  std::vector<std::pair<size_t, std::shared_ptr<const Launcher>>> routine_steps_;
};

// Executables made from the same tensors share the copies.
void MoveToDevice(std::vector<Tensor>& constants, const Backend& backend) {
  prim::Graph copies;
  std::vector<Tensor*> places;
  for (Tensor& constant : constants) {
    if (constant.target().is_cuda()) continue;
    copies.outputs.push_back(copies.Append({prim::Literal{constant}, constant.type()}));
    places.push_back(&constant);
  }
  const auto copy = [&](const prim::Graph& missing) {
    std::vector<Tensor> made;
    made.reserve(missing.outputs.size());
    for (const prim::NodeId id : missing.outputs) {
      made.push_back(backend.device()->CopyOf(missing.nodes[id].As<prim::Literal>()->data));
    }
    return made;
  };
  const std::vector<Tensor> moved = ShareConstants(std::move(copies), backend, copy);
  for (size_t i = 0; i < places.size(); ++i) *places[i] = moved[i];
}

// `graph` has been simplified.
fusion::KernelGraph FuseFor(const Scheduler& scheduler, prim::Graph graph) {
  if (scheduler.keeps_channels_in_blocks()) prim::KeepChannelsInBlocks(graph);
  if (scheduler.rearranges_factors()) {
    prim::TurnDepthwiseFilters(graph);
    prim::PrepareLongAttention(graph);
  }
  if (scheduler.skips_zero_terms()) {
    prim::MarkPaddedTerms(graph);
    prim::MarkMaskedTerms(graph);
  }
  return fusion::Fuse(std::move(graph), AdviceOf(scheduler));
}

std::shared_ptr<const ExecutionPlan> CompileAsItIs(prim::Graph graph, const Backend& backend) {
  fusion::KernelGraph fused = FuseFor(backend.scheduler(), std::move(graph));
  ExecutionPlan plan = StepCompiler(fused, backend).Compile();
  if (plan.device != nullptr) MoveToDevice(plan.constants, backend);
  return std::make_shared<const ExecutionPlan>(std::move(plan));
}

// The outputs of a graph that has no inputs, where the backend's kernels can read them.
std::vector<Tensor> Evaluate(prim::Graph graph, const Backend& backend) {
  prim::Simplify(graph);
  std::vector<Tensor> values = Executable(CompileAsItIs(std::move(graph), backend), {}).Run({});
  if (Device* device = backend.device()) {
    for (Tensor& value : values) value = device->CopyOf(value);
  }
  return values;
}

prim::Graph SplitFor(const Scheduler& scheduler, prim::Graph& graph) {
  return prim::SplitOffConstants(graph, std::bind_front(&Scheduler::PanelWidth, &scheduler));
}

// Gives `graph` the form in which it is compiled, but computes nothing. The new literals have no
// elements, so the graph can be fused but no longer simplified.
void PretendToFold(prim::Graph& graph, const Scheduler& scheduler) {
  const prim::Graph ahead = SplitFor(scheduler, graph);
  std::vector<Tensor> blanks;
  blanks.reserve(ahead.outputs.size());
  for (const prim::NodeId id : ahead.outputs) {
    blanks.push_back(Tensor::Borrow(ahead.nodes[id].type, nullptr));
  }
  prim::BindConstants(graph, blanks);
}

}  // namespace

std::shared_ptr<const ExecutionPlan> CompileGraph(prim::Graph graph, const Backend& backend) {
  ++compilations;
  prim::Simplify(graph);
  prim::FoldSoftmaxScales(graph);
  prim::Graph ahead = SplitFor(backend.scheduler(), graph);
  const auto evaluate = [&](prim::Graph missing) { return Evaluate(std::move(missing), backend); };
  prim::BindConstants(graph, ShareConstants(std::move(ahead), backend, evaluate));
  return CompileAsItIs(std::move(graph), backend);
}

std::string ExplainGraph(prim::Graph graph, const Backend& backend, std::string_view stage) {
  CheckStage(stage, backend);
  prim::Simplify(graph);
  prim::FoldSoftmaxScales(graph);
  if (stage == "primitives") return Cat(graph);
  PretendToFold(graph, backend.scheduler());
  const fusion::KernelGraph fused = FuseFor(backend.scheduler(), std::move(graph));
  if (stage == "kernels") return Cat(fused);

  TextStream out;
  for (size_t step = 0; step < fused.nodes.size(); ++step) {
    out << (step > 0 ? "\n" : "") << "kernel " << step << " (" << Join(fused.nodes[step].ops)
        << ")\n"
        << ExplainNode(fused.nodes[step], fused, backend, stage);
  }
  return std::move(out).str();
}

// Nothing is folded, since CINN's tests count the groups of ops on constants too.
int64_t CountKernelGroups(prim::Graph graph, const Backend& backend) {
  prim::Simplify(graph);
  fusion::Advice advice = AdviceOf(backend.scheduler());
  advice.choose_split = [](const ClosedKernel&) { return std::nullopt; };
  return std::ssize(fusion::Fuse(std::move(graph), advice).nodes);
}

int64_t CompilationCount() { return compilations; }

}  // namespace cinn
