// Recognises attention: a product into which a softmax was folded, and the one that gives its
// scores.
#pragma once

#include <optional>

#include "cinn/prim/factors.h"

namespace cinn::prim {

struct Attention {
  // Its product has the shape of `scores`, which follow from it elementwise and are its only use.
  std::optional<Factor> keys;
  NodeId scores;
  int axis;  // Of the scores, along the keys.
  NodeId exponentials;
  Factor values;
};

std::vector<Attention> FindAttention(const Graph& graph);

}  // namespace cinn::prim
