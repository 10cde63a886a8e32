// Lets kernels that read or write different parts of one buffer share their code.
#pragma once

#include "cinn/fusion/kernel_graph.h"

namespace cinn::fusion {

// Gives each such kernel a buffer that starts at its part, as nearly as alignment allows.
void AddressParts(KernelGraph& graph);

}  // namespace cinn::fusion
