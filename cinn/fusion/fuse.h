// From primitives to kernels.
#pragma once

#include "cinn/fusion/closed_kernel.h"
#include "cinn/fusion/grouping.h"
#include "cinn/fusion/split.h"
#include "cinn/prim/graph.h"

namespace cinn::fusion {

// What fusion needs to know of a target.
struct Advice {
  std::function<Estimate(const ClosedKernel&)> estimate;
  std::function<std::optional<Split>(const ClosedKernel&)> choose_split;
  int64_t max_tile_bytes = INT64_MAX;
  // Whether a kernel's first stage, which is on demand, is quicker there than on its own.
  std::function<bool(const ClosedKernel&)> gains_on_demand = [](const auto&) { return false; };
};

// The graph has been simplified.
KernelGraph Fuse(prim::Graph graph, const Advice& advice);

}  // namespace cinn::fusion
