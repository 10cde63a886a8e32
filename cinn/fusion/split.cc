#include "cinn/fusion/split.h"

#include <algorithm>
#include <utility>

#include "cinn/fusion/axes.h"

namespace cinn::fusion {
namespace {

// Returns the kernel that reduces the pieces, and leaves in `kernel` the one that combines them.
Kernel TakePartialKernel(KernelGraph& graph, Kernel& kernel, const Split& split) {
  Stage stage = std::move(kernel.stages.front());
  Axis& cut = *std::ranges::find(stage.reduced, split.axis, &Axis::id);
  const auto [pieces, within] = CutIntoPieces(kernel, {&stage, 1}, cut, split.length);
  cut = within;

  std::vector<Axis> axes = {pieces};
  axes.insert(axes.end(), kernel.outer.begin(), kernel.outer.end());
  const std::vector<Axis> outer = axes;
  axes.insert(axes.end(), stage.inner.begin(), stage.inner.end());

  Stage combine{.inner = stage.inner, .reduced = {pieces}};
  for (Result& result : stage.results) {
    if (!result.combiner) continue;
    const DType dtype = WideAccumulatorType(*result.combiner, result.dtype);
    const BufferId buffer = graph.Add({Buffer::Role::kTemporary, {dtype, {NumPoints(axes)}}});
    const Access partial{buffer, PointNumber(axes)};
    const int value = combine.Intern({partial, dtype});
    combine.results.push_back({value, result.destination, result.dtype, result.combiner});
    result.destination = partial;
    result.dtype = dtype;
  }
  kernel.stages.front() = std::move(combine);
  Kernel partial{outer, {std::move(stage)}, kernel.next_axis};
  Normalize(kernel);
  return partial;
}

}  // namespace

void SplitReductions(KernelGraph& graph, const SplitChooser& choose) {
  int next_id = 0;
  for (const KernelNode& node : graph.nodes) next_id = std::max(next_id, node.id + 1);
  for (KernelNode& node : std::exchange(graph.nodes, {})) {
    if (const std::optional<Split> split = node.routine ? std::nullopt : choose(node.kernel)) {
      graph.nodes.push_back({next_id, TakePartialKernel(graph, node.kernel, *split), node.ops});
      node.refusals.push_back({next_id++, "that one reduces pieces in parallel for this one"});
    }
    graph.nodes.push_back(std::move(node));
  }
}

}  // namespace cinn::fusion
