// Where the elements of a Concat or an Overlay come from.
#pragma once

#include <span>

#include "cinn/prim/graph.h"

namespace cinn::prim {

// An element is that of the first source whose conditions are all negative. The last has none.
struct Source {
  NodeId operand;
  // Clamped to the operand, so reading there is safe whether or not the source applies.
  std::vector<Index> coordinates;
  std::vector<Index> conditions;
};

bool HasSources(const Node& node);

// One for each operand, for the element of `node` at `position`.
std::vector<Source> AllSources(std::span<const Node> nodes, const Node& node,
                               const std::vector<Index>& position);

// Without the sources and the conditions that the ranges of `position` rule out.
std::vector<Source> PossibleSources(std::span<const Node> nodes, const Node& node,
                                    const std::vector<Index>& position);

}  // namespace cinn::prim
