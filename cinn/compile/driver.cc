#include "cinn/compile/driver.h"

#include <algorithm>
#include <atomic>
#include <sstream>
#include <unordered_map>

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/compile/backend.h"
#include "cinn/compile/planning.h"
#include "cinn/fusion/fuse.h"
#include "cinn/prim/rewrites.h"
#include "cinn/runtime/device.h"

namespace cinn {
namespace {

using fusion::ClosedKernel;

// A few microseconds.
constexpr double kMaxBriefCycles = 20000;
constexpr double kLaunchCycles = 100;

std::atomic<int64_t> compilations = 0;

fusion::KernelGraph Fuse(prim::Graph graph, const Scheduler& scheduler) {
  return fusion::Fuse(
      std::move(graph),
      {.estimate = [&](const ClosedKernel& kernel) { return scheduler.Estimate(kernel); },
       .choose_split = [&](const ClosedKernel& kernel) { return scheduler.ChooseSplit(kernel); },
       .max_tile_bytes = scheduler.max_tile_bytes()});
}

std::vector<ClosedKernel> CloseAll(const fusion::KernelGraph& graph) {
  std::vector<ClosedKernel> kernels;
  kernels.reserve(graph.nodes.size());
  for (const fusion::KernelNode& node : graph.nodes) {
    kernels.push_back(fusion::Close(node.kernel, graph.buffers));
  }
  return kernels;
}

ir::Function Lower(const ClosedKernel& kernel, const Scheduler& scheduler) {
  ir::Function function = scheduler.Lower(kernel);
  ir::Verify(function);
  return function;
}

void CheckStage(std::string_view stage, const Backend& backend) {
  std::vector<std::string_view> stages = {"primitives", "kernels", "schedule", "ir"};
  std::ranges::copy(backend.listings(), std::back_inserter(stages));
  if (std::ranges::find(stages, stage) == stages.end()) {
    throw InvalidArgument(
        Cat("explain: argument 'stage' must be one of ", Join(stages), "; got '", stage, "'"));
  }
}

std::string ExplainKernel(const ClosedKernel& kernel, const Backend& backend,
                          std::string_view stage) {
  if (stage == "schedule") return backend.scheduler().Describe(kernel);
  const ir::Function function = Lower(kernel, backend.scheduler());
  return stage == "ir" ? Cat(function) : backend.List(function, stage);
}

}  // namespace

std::shared_ptr<const ExecutionPlan> CompileGraph(prim::Graph graph, const Backend& backend) {
  ++compilations;
  prim::Simplify(graph);
  const fusion::KernelGraph fused = Fuse(std::move(graph), backend.scheduler());
  const std::vector<ClosedKernel> kernels = CloseAll(fused);

  // Kernels that print alike share one function.
  std::unordered_map<std::string, size_t> known;
  std::vector<ir::Function> functions;
  std::vector<size_t> function_of_step;
  for (const ClosedKernel& kernel : kernels) {
    const auto [entry, is_new] = known.try_emplace(Cat(kernel), functions.size());
    if (is_new) functions.push_back(Lower(kernel, backend.scheduler()));
    function_of_step.push_back(entry->second);
  }
  const std::vector<std::shared_ptr<const Launcher>> launchers = backend.Compile(functions);

  ExecutionPlan plan = PlanBuffers(fused, kernels);
  double cycles = 0;
  for (size_t step = 0; step < kernels.size(); ++step) {
    plan.steps[step].launcher = launchers[function_of_step[step]];
    cycles += kLaunchCycles + functions[function_of_step[step]].cycles;
  }
  plan.device = backend.device();
  plan.is_brief = plan.device == nullptr && cycles <= kMaxBriefCycles;
  if (plan.device != nullptr) {
    for (Tensor& constant : plan.constants) constant = plan.device->CopyOf(constant);
  }
  return std::make_shared<const ExecutionPlan>(std::move(plan));
}

std::string ExplainGraph(prim::Graph graph, const Backend& backend, std::string_view stage) {
  CheckStage(stage, backend);
  prim::Simplify(graph);
  if (stage == "primitives") return Cat(graph);
  const fusion::KernelGraph fused = Fuse(std::move(graph), backend.scheduler());
  if (stage == "kernels") return Cat(fused);

  std::ostringstream out;
  const std::vector<ClosedKernel> kernels = CloseAll(fused);
  for (size_t step = 0; step < kernels.size(); ++step) {
    out << (step > 0 ? "\n" : "") << "kernel " << step << " (" << Join(fused.nodes[step].ops)
        << ")\n"
        << ExplainKernel(kernels[step], backend, stage);
  }
  return std::move(out).str();
}

int64_t CompilationCount() { return compilations; }

}  // namespace cinn
