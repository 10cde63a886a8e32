// Lays out a contraction's constant factor in the order in which a register tile reads it: panels
// of a few columns, each with all its terms one after another.
#pragma once

#include <functional>
#include <optional>

#include "cinn/prim/graph.h"

namespace cinn::prim {

// A divisor of `columns`, or 0 if the target has no use for panels. A filter with several taps
// sums over several axes.
using PanelWidth = std::function<int64_t(DType dtype, int64_t columns, bool has_taps)>;

// The same sums, with their column axis cut into panels and the columns within one.
struct Packing {
  Node panels;       // A view of the factor's operand.
  Node packed;       // The factor, as a view of those. It has no operand yet.
  Node other;        // The other factor.
  Node contraction;  // Of `other` and `packed`. It has no operands yet.
  int64_t rows;      // How many times each element of the panels is used.
};

// None if the factor has no columns, or the target has no panels for them. The panels do not depend
// on the number of rows, so programs that differ in their batch can share them.
std::optional<Packing> PlanPacking(const Graph& graph, const Node& contraction, int factor,
                                   const PanelWidth& panel_width);

}  // namespace cinn::prim
