// Finds the terms of a contraction that are zero because one factor lies in a padding of zeros.
#pragma once

#include "cinn/prim/graph.h"

namespace cinn::prim {

// Sets the conditions of contractions whose other factor is a literal with no infinity or NaN. The
// literals must be on the host. One that has no memory yet counts as finite.
void MarkPaddedTerms(Graph& graph);

}  // namespace cinn::prim
