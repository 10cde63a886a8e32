#include <algorithm>
#include <bit>

#include "cinn/common/arithmetic.h"
#include "cinn/fusion/axes.h"
#include "cinn/ir/ir.h"
#include "cinn/schedule/gpu/patterns.h"
#include "cinn/schedule/gpu/stages.h"

namespace cinn::schedule::gpu {
namespace {

using fusion::ClosedKernel;
using fusion::NumPoints;

// A warp needs no barrier, so it takes a row until its members have this many steps each.
constexpr int64_t kMaxStepsForWarp = 8;
constexpr int64_t kStepsForBlock = 4;
// More members leave room for few blocks, which then idle the multiprocessor at their barriers.
constexpr int kMaxUsualMembers = 512;

// By columns, this many groups of vectors read whole cache lines.
constexpr int64_t kMinColumns = 8;

int PowerOfTwoAtLeast(int64_t count, int most) {
  return static_cast<int>(std::bit_ceil<uint64_t>(std::clamp<int64_t>(count, 1, most)));
}

int MembersForRow(int64_t vectors, int64_t rows, const GpuInfo& gpu) {
  const int usual = vectors <= ir::kWarpThreads * kMaxStepsForWarp
                        ? PowerOfTwoAtLeast(vectors / 2, ir::kWarpThreads)
                        : PowerOfTwoAtLeast(vectors / kStepsForBlock, kMaxUsualMembers);
  const int64_t to_fill_device = std::min(vectors / 2, gpu.resident_threads() / 2 / rows);
  return std::max(usual, PowerOfTwoAtLeast(to_fill_device, gpu.max_threads_per_block));
}

// Sets the groups of a block for these members, which grow if it would be less than a warp.
void LayOut(Schedule& schedule, int members, int most_groups) {
  BlockLayout& layout = schedule.layout;
  layout.groups = PowerOfTwoAtLeast(NumPoints(schedule.kernel.outer) / layout.lanes, most_groups);
  layout.members = std::max(members, ir::kWarpThreads / layout.groups);
  PlanThreads(schedule);
}

}  // namespace

Schedule ScheduleByRows(ClosedKernel kernel, const GpuInfo& gpu) {
  const int64_t rows = NumPoints(kernel.outer);
  Schedule schedule = ChooseSharedAxes(std::move(kernel), /*is_by_columns=*/false);
  const int members = MembersForRow(LongestSharedLoop(schedule), rows, gpu);
  LayOut(schedule, members, std::max(1, kBlockThreads / members));
  while (schedule.layout.groups > 1 && SharedBytes(schedule) > gpu.max_shared_bytes) {
    LayOut(schedule, schedule.layout.members, schedule.layout.groups / 2);
  }
  return schedule;
}

std::optional<Schedule> ScheduleByColumns(ClosedKernel kernel, const GpuInfo& gpu) {
  if (kernel.outer.empty() || !fusion::CanMoveInward(kernel, kernel.outer.back().id)) {
    return std::nullopt;
  }
  const int lanes = AlignedLanes(kernel, kernel.stages, kernel.outer.back());
  const int64_t columns = NumPoints(kernel.outer) / lanes;
  const bool has_several_loops = std::ranges::count_if(kernel.stages, [](const auto& stage) {
                                   return !stage.loops().empty();
                                 }) > 1;
  Schedule schedule = ChooseSharedAxes(std::move(kernel), /*is_by_columns=*/true);
  schedule.layout.lanes = lanes;

  const int64_t length = LongestSharedLoop(schedule);
  const int64_t to_fill_device = std::min(length / 2, gpu.resident_threads() / columns);
  const int64_t to_hold_column = has_several_loops ? CeilDiv(length, kMaxStepsForWarp) : 1;
  const int most = kBlockThreads / PowerOfTwoAtLeast(columns, kMinColumns);
  const int members = PowerOfTwoAtLeast(std::max(to_fill_device, to_hold_column), most);
  LayOut(schedule, members, kBlockThreads / members);
  if (SharedBytes(schedule) > gpu.max_shared_bytes) return std::nullopt;
  return schedule;
}

}  // namespace cinn::schedule::gpu
