// Decides which values are kept in blocks of channels.
#pragma once

#include <optional>

#include "cinn/prim/graph.h"

namespace cinn::prim {

// `axis` counts blocks of `width`, and a new last axis goes through each block.
struct Blocking {
  int axis;
  int64_t width;

  Shape Of(Shape plain) const;
  // From a position in the plain shape to that in the blocked one, and back.
  std::vector<Index> Split(std::vector<Index> position) const;
  std::vector<Index> Join(std::vector<Index> position) const;
  // The same blocks in the operands of a node that drops their `reduced` axes.
  Blocking Before(const Axes& reduced) const;
};

// One for each node.
std::vector<std::optional<Blocking>> ChooseBlockings(const Graph& graph);

}  // namespace cinn::prim
