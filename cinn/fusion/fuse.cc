#include "cinn/fusion/fuse.h"

#include "cinn/fusion/on_demand.h"
#include "cinn/fusion/parts.h"
#include "cinn/fusion/stages.h"
#include "cinn/fusion/tiles.h"

namespace cinn::fusion {

KernelGraph Fuse(prim::Graph graph, const Advice& advice) {
  KernelGraph kernels = BuildStages(std::move(graph));
  const auto closed = [&](const Kernel& kernel) { return Close(kernel, kernels.buffers); };
  GroupKernels(kernels, [&](const Kernel& kernel) { return advice.estimate(closed(kernel)); });
  // After grouping, so that sibling reductions share one pass and their consumers the second.
  SplitReductions(kernels,
                  [&](const Kernel& kernel) { return advice.choose_split(closed(kernel)); });
  // Only now is it known which kernels read each temporary.
  ShrinkTemporaries(kernels, advice.max_tile_bytes);
  ComputeOnDemand(kernels,
                  [&](const Kernel& kernel) { return advice.gains_on_demand(closed(kernel)); });
  // Last: it hides which kernels write a buffer.
  AddressParts(kernels);
  return kernels;
}

}  // namespace cinn::fusion
