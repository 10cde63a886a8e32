// Keeps out of memory the temporaries that no longer leave their kernel.
#pragma once

#include "cinn/fusion/kernel_graph.h"

namespace cinn::fusion {

// One that nothing loads is not stored. One that only its own kernel loads shrinks to a tile.
void ShrinkTemporaries(KernelGraph& graph);

}  // namespace cinn::fusion
