// Reads masks that compare positions, such as `arange(n) <= arange(m)[:, None]`, as indices.
#pragma once

#include <optional>

#include "cinn/prim/graph.h"

namespace cinn::prim {

// An index that is negative wherever the bools of `mask` equal `wanted`, and that rises by one with
// each step along `axis`. Its variable k is the mask's axis k. None if no such index is evident.
std::optional<Index> CutoffOfMask(const Graph& graph, NodeId mask, bool wanted, int axis);

}  // namespace cinn::prim
