// Writes out a scheduled kernel as a loop nest of explicit vector operations.
#pragma once

#include "cinn/ir/ir.h"
#include "cinn/schedule/cpu/schedule.h"

namespace cinn::lower {

ir::Function LowerKernel(const schedule::Schedule& schedule, const schedule::CpuInfo& cpu);

}  // namespace cinn::lower
