// Lets executables made from the same weights hold one copy of what is computed from them.
#pragma once

#include <functional>

#include "cinn/prim/graph.h"

namespace cinn {

class Backend;

// The outputs of `graph`, which has no inputs. Those that are not alive in the process already come
// from `compute`, which gets the graph with only them as its outputs.
std::vector<Tensor> ShareConstants(prim::Graph graph, const Backend& backend,
                                   const std::function<std::vector<Tensor>(prim::Graph)>& compute);

}  // namespace cinn
