// Puts the channels of depthwise filters last, where the images have them last.
#pragma once

#include "cinn/prim/graph.h"

namespace cinn::prim {

// Vectors then go along the channels, and would otherwise gather each tap from as many filters. It
// must follow the last Simplify.
void TurnDepthwiseFilters(Graph& graph);

}  // namespace cinn::prim
