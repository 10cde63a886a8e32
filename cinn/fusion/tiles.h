// Keeps out of memory the temporaries that no longer leave their kernel.
#pragma once

#include "cinn/fusion/kernel_graph.h"

namespace cinn::fusion {

// One that nothing loads is not stored. One that only its own kernel loads shrinks to a tile,
// while the kernel's tiles of more than one element stay within `max_tile_bytes`.
void ShrinkTemporaries(KernelGraph& graph, int64_t max_tile_bytes);

}  // namespace cinn::fusion
