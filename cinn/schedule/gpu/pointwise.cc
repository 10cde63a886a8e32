#include <algorithm>
#include <bit>

#include "cinn/common/arithmetic.h"
#include "cinn/fusion/axes.h"
#include "cinn/ir/ir.h"
#include "cinn/schedule/gpu/patterns.h"
#include "cinn/schedule/gpu/stages.h"
#include "cinn/schedule/pieces.h"

namespace cinn::schedule::gpu {
namespace {

using fusion::Axis;

// Two vectors for each thread keep enough bytes in flight, but a small tensor needs more threads.
int64_t StepsFor(int64_t vectors, const GpuInfo& gpu) {
  return vectors >= 2 * gpu.resident_threads() ? 2 : 1;
}

}  // namespace

// With all axes joined, the results are aligned vectors whatever the shape. An operand that is
// broadcast or strided divides the joined index by constants.
Schedule SchedulePointwise(fusion::ClosedKernel kernel, const GpuInfo& gpu) {
  int64_t threads = ir::kWarpThreads;
  if (!kernel.outer.empty()) {
    fusion::JoinOuterAxes(kernel);
    const Axis all = kernel.outer.front();
    const int lanes = FullLanes(kernel);
    const int64_t vectors = CeilDiv(all.extent, lanes);
    threads = std::clamp<int64_t>(std::bit_ceil<uint64_t>(vectors), threads, kBlockThreads);
    const int64_t run = threads * lanes * StepsFor(vectors, gpu);
    MovePiecesInward(kernel, all.id, run, TileLayout::kInterleaved);
  }
  Schedule schedule = ChooseSharedAxes(std::move(kernel), /*is_by_columns=*/false);
  schedule.layout.members = static_cast<int>(threads);
  PlanThreads(schedule);
  return schedule;
}

}  // namespace cinn::schedule::gpu
