// Cuts a contraction's reduced axes into the runs and blocks that fit the caches.
#pragma once

#include "cinn/fusion/closed_kernel.h"

namespace cinn::schedule {

// Returns the position from which the reduced axes make at most `room` terms. It cuts an axis if
// that comes closer, but none of the last `kept`.
size_t TakeDepth(fusion::ClosedKernel& kernel, fusion::Stage& stage, int64_t room, size_t kept);

}  // namespace cinn::schedule
