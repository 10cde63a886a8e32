// Spreads a long reduction with few results over many threads: one kernel reduces pieces of it, and
// a second combines them.
#pragma once

#include <functional>

#include "cinn/fusion/kernel_graph.h"

namespace cinn::fusion {

// Cuts a reduced axis of a kernel's first stage into pieces of `length`.
struct Split {
  int axis;
  int64_t length;
};

using SplitChooser = std::function<std::optional<Split>(const Kernel&)>;

// The stages after the first go to the combining kernel.
void SplitReductions(KernelGraph& graph, const SplitChooser& choose);

}  // namespace cinn::fusion
