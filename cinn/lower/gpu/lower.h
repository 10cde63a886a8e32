// Writes out a scheduled kernel as the program of one thread of a block.
#pragma once

#include "cinn/ir/ir.h"
#include "cinn/schedule/gpu/schedule.h"

namespace cinn::lower::gpu {

ir::Function LowerKernel(const schedule::gpu::Schedule& schedule);

}  // namespace cinn::lower::gpu
