// Narrows a stage that is on demand to what one task reads of its result.
#pragma once

#include "cinn/fusion/closed_kernel.h"

namespace cinn::schedule {

// The other stages, which read the first one's result as if it were an input.
fusion::ClosedKernel WithoutFirstStage(fusion::ClosedKernel kernel);

// Whether what the second stage reads of the first one's result is a box at any set of its points.
bool DemandsBoxes(const fusion::Kernel& kernel);

// Puts `producer` before the stages of `tasks`, to compute into a tile the box that each one reads.
// `tasks` is WithoutFirstStage of a kernel that DemandsBoxes, cut into tasks.
void PrependDemanded(fusion::Stage producer, fusion::ClosedKernel& tasks);

}  // namespace cinn::schedule
