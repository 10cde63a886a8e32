#include "cinn/schedule/gpu/schedule.h"

#include <algorithm>
#include <ostream>

#include "cinn/common/arithmetic.h"
#include "cinn/ir/ir.h"
#include "cinn/schedule/gpu/cost_model.h"
#include "cinn/schedule/gpu/patterns.h"
#include "cinn/schedule/long_reductions.h"

namespace cinn::schedule::gpu {
namespace {

using fusion::ClosedKernel;
using fusion::NumPoints;

// Each piece of a split reduction leaves a thread at least this many steps.
constexpr int64_t kMinStepsInPiece = 8;
// So many times the threads that the device holds, so that its multiprocessors finish together.
constexpr int64_t kWaves = 4;

constexpr double kNegligibleWork = 4000;

int64_t ThreadsOf(const Schedule& schedule) {
  return schedule.blocks() * schedule.layout.threads();
}

int64_t ReductionSteps(const Schedule& schedule) {
  return schedule.stages.front().shares_reduced ? schedule.StepsOf(0)
                                                : NumPoints(schedule.kernel.stages.front().reduced);
}

// The best schedule if it had `pieces` times as many blocks.
Schedule BestSchedule(const ClosedKernel& kernel, int64_t pieces, const GpuInfo& gpu) {
  const bool has_loops =
      std::ranges::any_of(kernel.stages, [](const auto& stage) { return !stage.loops().empty(); });
  Schedule best = has_loops ? ScheduleByRows(kernel, gpu) : SchedulePointwise(kernel, gpu);
  best.cycles = EstimateSchedule(best, pieces, gpu).cycles;
  std::optional<Schedule> other =
      has_loops ? ScheduleByColumns(kernel, gpu) : ScheduleTranspose(kernel, gpu);
  if (!other) return best;
  other->cycles = EstimateSchedule(*other, pieces, gpu).cycles;
  return std::move(other->cycles < best.cycles ? *other : best);
}

struct SplitPlan {
  fusion::Split split;
  fusion::Estimate estimate;
};

std::optional<SplitPlan> PlanSplit(const ClosedKernel& kernel, const Schedule& unsplit,
                                   const GpuInfo& gpu) {
  if (!CanSplit(kernel) || ThreadsOf(unsplit) >= gpu.resident_threads() ||
      ReductionSteps(unsplit) < 4 * kMinStepsInPiece) {
    return std::nullopt;
  }
  // Once there are blocks enough, another layout may be the best.
  const Schedule schedule = BestSchedule(kernel, gpu.resident_threads(), gpu);
  const int64_t wanted = CeilDiv(kWaves * gpu.resident_threads(), ThreadsOf(schedule));
  const auto split =
      SplitInto(kernel, std::min(wanted, ReductionSteps(schedule) / kMinStepsInPiece));
  if (!split) return std::nullopt;
  const int64_t extent = fusion::FindAxis(kernel.stages.front().reduced, split->axis)->extent;
  return SplitPlan{*split, EstimateSchedule(schedule, extent / split->length, gpu)};
}

}  // namespace

int BlockLayout::members_in_warp() const {
  return std::clamp(ir::kWarpThreads / member_stride(), 1, members);
}

int64_t Schedule::blocks() const {
  return CeilDiv(NumPoints(kernel.outer) / layout.lanes, layout.groups);
}

int64_t Schedule::StepsOf(size_t stage) const {
  const int64_t points = NumPoints(stages[stage].SharedAxes(kernel.stages[stage]));
  return CeilDiv(points / stages[stage].lanes, layout.members);
}

DType Schedule::AccumulatorType(size_t stage, const fusion::Result& result) const {
  const DType dtype = kernel.stages[stage].values[result.value].dtype;
  if (!stages[stage].has_wide_accumulators || !result.combiner) return dtype;
  return fusion::WideAccumulatorType(*result.combiner, dtype);
}

// The rest is for combining across warps.
int64_t MaxTileBytes(const GpuInfo& gpu) { return gpu.max_shared_bytes * 2 / 3; }

Schedule ScheduleKernel(const ClosedKernel& kernel, const GpuInfo& gpu) {
  return BestSchedule(kernel, 1, gpu);
}

fusion::Estimate EstimateKernel(const ClosedKernel& kernel, const GpuInfo& gpu) {
  // Such a kernel takes less time than its launch, however it is laid out.
  if (kernel.work() <= kNegligibleWork) return {};
  const Schedule schedule = ScheduleKernel(kernel, gpu);
  const std::optional<SplitPlan> plan = PlanSplit(kernel, schedule, gpu);
  return plan ? plan->estimate : EstimateSchedule(schedule, 1, gpu);
}

std::optional<fusion::Split> ChooseSplit(const ClosedKernel& kernel, const GpuInfo& gpu) {
  if (!CanSplit(kernel)) return std::nullopt;
  const std::optional<SplitPlan> plan = PlanSplit(kernel, ScheduleKernel(kernel, gpu), gpu);
  return plan ? std::optional(plan->split) : std::nullopt;
}

std::ostream& operator<<(std::ostream& out, const Schedule& schedule) {
  const BlockLayout& layout = schedule.layout;
  out << schedule.kernel << "  " << schedule.blocks() << " blocks of " << layout.groups
      << " groups of " << layout.members << " threads";
  if (layout.is_by_columns) out << ", by columns of " << layout.lanes << " lanes";
  out << "\n";
  for (size_t position = 0; position < schedule.stages.size(); ++position) {
    const StageSchedule& stage = schedule.stages[position];
    out << "  stage " << position << ": " << schedule.StepsOf(position) << " steps of "
        << stage.lanes << " lanes over the " << (stage.shares_reduced ? "reduced" : "inner")
        << " axes, unrolled " << stage.unroll << " times"
        << (stage.has_wide_accumulators ? ", wide accumulators\n" : "\n");
  }
  for (size_t buffer = 0; buffer < schedule.is_in_registers.size(); ++buffer) {
    if (schedule.is_in_registers[buffer]) out << "  b" << buffer << " stays in registers\n";
  }
  return out << "  about " << static_cast<int64_t>(schedule.cycles) << " cycles\n";
}

}  // namespace cinn::schedule::gpu
