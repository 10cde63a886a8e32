// Writes out a scheduled contraction as the program of one thread of a block.
#pragma once

#include "cinn/ir/ir.h"
#include "cinn/schedule/gpu/contraction.h"

namespace cinn::lower::gpu {

ir::Function LowerContraction(const schedule::gpu::ContractionSchedule& schedule);

}  // namespace cinn::lower::gpu
