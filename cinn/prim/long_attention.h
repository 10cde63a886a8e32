// Prepares attention with many queries for tasks of a few queries each.
#pragma once

#include "cinn/prim/graph.h"

namespace cinn::prim {

// Marks the products that give the scores. Stores the keys and values head by head where a
// projection leaves them interleaved or a bias still to be added, since each task would otherwise
// pack its whole head. It must follow the last Simplify.
void PrepareLongAttention(Graph& graph);

}  // namespace cinn::prim
