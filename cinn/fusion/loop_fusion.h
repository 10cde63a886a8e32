// Runs stages of one kernel in the same loops, so that values pass in registers and shared operands
// are loaded once.
#pragma once

#include "cinn/fusion/kernel.h"

namespace cinn::fusion {

// Moves each stage from position `from` on into an earlier one where it can. True if any moved.
bool FuseLoops(std::vector<Stage>& stages, size_t from);

}  // namespace cinn::fusion
