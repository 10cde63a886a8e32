// Finds the terms of attention that a causal mask takes out.
#pragma once

#include "cinn/prim/graph.h"

namespace cinn::prim {

// Sets the cutoffs of a product into which a softmax was folded, and of that softmax's reductions,
// where the scores are -inf from some position of each row on. Leaving out the terms past them
// changes no result, even one that is NaN. It must follow the last Simplify.
void MarkMaskedTerms(Graph& graph);

}  // namespace cinn::prim
