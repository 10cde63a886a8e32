// Lets tiles share memory where their lifetimes allow, so that more of them stay in the cache.
#pragma once

#include "cinn/fusion/closed_kernel.h"

namespace cinn::schedule {

// A stage that reads a tile for the last time overwrites it with its result, if it has the same
// layout. Tiles are renumbered.
void OverwriteSpentTiles(fusion::ClosedKernel& kernel);

// The tiles that hold nothing during the stage at `position`.
std::vector<fusion::BufferId> IdleTiles(const fusion::ClosedKernel& kernel, size_t position);

}  // namespace cinn::schedule
