// The operands of contractions, which are views that repeat their source, and stored copies of
// them.
#pragma once

#include <map>

#include "cinn/prim/graph.h"

namespace cinn::prim {

struct Factor {
  NodeId product;
  size_t position;

  NodeId In(const Graph& graph) const { return graph.nodes[product].operands[position]; }
  Factor other() const { return {product, 1 - position}; }
};

bool IsProductOfViews(const Graph& graph, const Node& node);

// Where each element of the view lies in its source.
Index OffsetInSource(const Graph& graph, const Node& view);

// The view's shape, with 1 along the axes that only repeat it.
Shape WithoutRepeats(const Node& view);

// How often the view shows each of those elements.
int64_t Repeats(const Node& view);

// Makes each of these views read a stored copy, which has the view's axes in the given order. Those
// must include all that do not only repeat it. It must follow the last Simplify.
void StoreCopies(Graph& graph, const std::map<NodeId, std::vector<int>>& orders);

}  // namespace cinn::prim
