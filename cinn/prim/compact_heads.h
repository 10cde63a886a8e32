// Stores the keys and values of attention head by head.
#pragma once

#include "cinn/prim/graph.h"

namespace cinn::prim {

// Projections leave the heads interleaved, and a bias still to be added. Each task of a few queries
// would then have to pack its whole head. It must follow the last Simplify.
void CompactHeads(Graph& graph);

}  // namespace cinn::prim
