// Folds the scale by which a softmax sums to 1 into the contraction that reads it, as in attention.
#pragma once

#include "cinn/prim/graph.h"

namespace cinn::prim {

// Where a contraction is a softmax's only user and has fewer results, it sums the exponentials and
// scales its results. This changes their rounding. `graph` must have been simplified, and stays so.
void FoldSoftmaxScales(Graph& graph);

}  // namespace cinn::prim
