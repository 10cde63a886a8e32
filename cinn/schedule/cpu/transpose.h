// Operands that are contiguous along another axis than the results are first copied into a tile,
// a square block of registers at a time. The rest of the kernel then sees contiguous rows.
#pragma once

#include "cinn/schedule/cpu/schedule.h"
#include "cinn/schedule/cpu/vectorize.h"

namespace cinn::schedule {

// Tiles the kernel along `vector_axis` and the axis that such operands follow, and puts the copying
// stages first. Returns their schedules; with none, the kernel is unchanged.
std::vector<VectorizedStage> StageTransposedOperands(fusion::ClosedKernel& kernel, int vector_axis,
                                                     const CpuInfo& cpu);

// For a kernel that has been tiled along one axis: makes the reductions that run along short
// rows of an input read a transposed copy, so that each lane can be a row. False if there are none.
bool StageShortRows(fusion::ClosedKernel& kernel);

}  // namespace cinn::schedule
