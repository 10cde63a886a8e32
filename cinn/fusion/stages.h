// Turns a primitive graph into kernels of one stage each.
#pragma once

#include "cinn/fusion/kernel_graph.h"
#include "cinn/prim/graph.h"

namespace cinn::fusion {

// Each root gets a kernel that computes it from inputs and other roots. The graph has been
// simplified.
KernelGraph BuildStages(prim::Graph graph);

}  // namespace cinn::fusion
