// Merges kernels wherever that is legal and the target expects it to be faster.
#pragma once

#include <functional>

#include "cinn/fusion/kernel_graph.h"

namespace cinn::fusion {

// How a target would fare with a kernel.
struct Estimate {
  double cycles = 0;
  // What holds its best schedule back. It completes the sentence "the fused kernel would ...".
  std::string_view drawback;
};

using Estimator = std::function<Estimate(const Kernel&)>;

// Merges each kernel with its producers, and with siblings that read the same tensor. Records why
// the others stay apart.
void GroupKernels(KernelGraph& graph, const Estimator& estimate);

}  // namespace cinn::fusion
