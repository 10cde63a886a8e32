// Recognises attention: a product into which a softmax was folded, and the one that gives its
// scores.
#pragma once

#include <optional>

#include "cinn/prim/graph.h"

namespace cinn::prim {

// An operand of a contraction. It is a view.
struct Factor {
  NodeId product;
  size_t position;

  NodeId In(const Graph& graph) const { return graph.nodes[product].operands[position]; }
  Factor other() const { return {product, 1 - position}; }
};

struct Attention {
  // Its product has the shape of `scores`, which follow from it elementwise and are its only use.
  std::optional<Factor> keys;
  NodeId scores;
  int axis;  // Of the scores, along the keys.
  NodeId exponentials;
  Factor values;
};

std::vector<Attention> FindAttention(const Graph& graph);

// The view's shape, with 1 along the axes that only repeat it.
Shape WithoutRepeats(const Node& view);

// How often the view shows each of those elements.
int64_t Repeats(const Node& view);

}  // namespace cinn::prim
