// How many copies of a stage's body one iteration of its loop holds.
#pragma once

#include "cinn/fusion/kernel.h"
#include "cinn/schedule/cpu/cpu_info.h"

namespace cinn::schedule {

bool HasMathFunction(const fusion::Stage& stage);

// Of consecutive vectors.
int VectorUnroll(const fusion::Stage& stage, const CpuInfo& cpu);

// The most rows that an outer reduction takes at once.
int MaxRowUnroll(const fusion::Stage& stage, const CpuInfo& cpu);

}  // namespace cinn::schedule
