// Overlapping windows keep a producer from sharing its consumer's outer axes. Each task can instead
// compute the part that it reads, and repeat a little of its neighbours' work.
#pragma once

#include <functional>

#include "cinn/fusion/kernel_graph.h"

namespace cinn::fusion {

// Moves a pointwise kernel into the contraction that alone reads its result, as a first stage that
// is on demand, if `is_faster` says so of the joint kernel.
void ComputeOnDemand(KernelGraph& graph, const std::function<bool(const Kernel&)>& is_faster);

}  // namespace cinn::fusion
