#include "cinn/schedule/gpu/stages.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>

#include "cinn/common/arithmetic.h"
#include "cinn/schedule/long_reductions.h"

namespace cinn::schedule::gpu {
namespace {

using fusion::Axis;
using fusion::BufferId;
using fusion::ClosedKernel;
using fusion::NumPoints;
using fusion::Stage;
using fusion::TypedAccess;

constexpr int kVectorBytes = 16;

// Bounds the code of an unrolled stage, in units of Stage::cost for one lane.
constexpr int64_t kMaxUnrolledCost = 2048;
constexpr int64_t kMaxUnrolledSteps = 8;
// Enough loads in flight for a loop that is too long to unroll whole.
constexpr int64_t kLoopUnroll = 4;

// A block has 65,536 registers, and holding values may take some of each thread's share.
constexpr int64_t kHoldingRegistersPerBlock = 24576;
constexpr int64_t kMaxHoldingRegisters = 64;

bool IsContiguousAlong(const Stage& stage, const std::vector<Axis>& axes) {
  return !axes.empty() && std::ranges::any_of(stage.loads(), [&](const fusion::Access& load) {
    return std::abs(load.offset.Stride(axes.back().id)) == 1;
  });
}

bool ShouldShareReduced(const Stage& stage) {
  if (stage.is_ordered) return false;
  if (stage.reduced.empty() || stage.inner.empty()) return !stage.reduced.empty();
  const int64_t inner = NumPoints(stage.inner);
  const int64_t reduced = NumPoints(stage.reduced);
  constexpr int64_t kEnoughToShare = 16;
  if (IsContiguousAlong(stage, stage.reduced) && reduced >= kEnoughToShare) return true;
  if (IsContiguousAlong(stage, stage.inner) && inner >= kEnoughToShare) return false;
  return reduced >= inner;
}

// Whether the stage is one run of code that visits the same points in every group.
bool IsStraight(const Schedule& schedule, size_t position) {
  const Stage& stage = schedule.kernel.stages[position];
  const std::vector<Axis>& shared = schedule.stages[position].SharedAxes(stage);
  return shared.size() == stage.loops().size() &&
         schedule.stages[position].unroll == schedule.StepsOf(position) &&
         std::ranges::all_of(shared, [](const Axis& axis) { return axis.count == axis.extent; });
}

// How many elements of the buffer each thread would hold, if in every stage that touches it the
// thread sees the same ones.
std::optional<int64_t> ElementsToHold(const Schedule& schedule, BufferId buffer) {
  const ClosedKernel& kernel = schedule.kernel;
  std::set<std::pair<int64_t, int>> views;  // The points and the lanes.
  int64_t elements = 0;
  int uses = 0;
  for (size_t position = 0; position < kernel.stages.size(); ++position) {
    const Stage& stage = kernel.stages[position];
    const std::vector<Axis> loops = stage.loops();
    for (const TypedAccess& access : stage.accesses()) {
      if (access.buffer != buffer) continue;
      if (!IsStraight(schedule, position)) return std::nullopt;
      const int lanes = schedule.stages[position].lanes;
      // An input is found again by its offset, so it may lie in any way.
      if (kernel.IsTile(buffer) && access.offset != fusion::PointNumber(loops)) return std::nullopt;
      views.emplace(NumPoints(loops), lanes);
      elements = schedule.StepsOf(position) * lanes * schedule.layout.lanes;
      ++uses;
    }
  }
  if (uses < 2 || views.size() != 1) return std::nullopt;
  return elements;
}

void ChooseWhatToHold(Schedule& schedule) {
  const ClosedKernel& kernel = schedule.kernel;
  schedule.is_in_registers.assign(kernel.buffers.size(), false);
  int64_t room =
      std::min(kMaxHoldingRegisters, kHoldingRegistersPerBlock / schedule.layout.threads());
  // Tiles first: an input that is not held comes from the cache.
  using enum fusion::KernelBuffer::Role;
  for (const auto role : {kTile, kInput}) {
    for (BufferId id = 0; id < kernel.buffers.size(); ++id) {
      const fusion::KernelBuffer& buffer = kernel.buffers[id];
      if (buffer.role != role) continue;
      // All members come to know a tile of one element, so it needs no sharing.
      if (role == kTile && buffer.size == 1) {
        schedule.is_in_registers[id] = true;
      } else if (const auto elements = ElementsToHold(schedule, id)) {
        const int64_t registers = *elements * CeilDiv(SizeOf(buffer.dtype), 4);
        schedule.is_in_registers[id] = registers <= room;
        if (registers <= room) room -= registers;
      }
    }
  }
}

}  // namespace

int FullLanes(const ClosedKernel& kernel) {
  int64_t largest = 0;
  for (const fusion::KernelBuffer& buffer : kernel.buffers)
    largest = std::max(largest, buffer.size);
  int widest = 1;
  for (const fusion::KernelBuffer& buffer : kernel.buffers) {
    // Broadcast operands and reduced results move too little to matter.
    if (buffer.size * 8 >= largest) widest = std::max(widest, SizeOf(buffer.dtype));
  }
  return kVectorBytes / widest;
}

int AlignedLanes(const ClosedKernel& kernel, std::span<const Stage> stages, const Axis& axis) {
  const auto most = static_cast<int>(std::gcd<int64_t>(FullLanes(kernel), axis.extent));
  int best = 0;
  for (const Stage& stage : stages) {
    for (const TypedAccess& access : stage.accesses()) {
      if (kernel.IsTile(access.buffer) || !access.offset.DependsOn(axis.id)) continue;
      const Index start = access.offset - axis.variable();
      int lanes = start.DependsOn(axis.id) ? 1 : most;
      while (!start.IsMultipleOf(lanes)) lanes /= 2;
      best = std::max(best, lanes);
    }
  }
  return best > 0 ? best : most;
}

Schedule ChooseSharedAxes(ClosedKernel kernel, bool is_by_columns) {
  Schedule schedule{.layout = {.is_by_columns = is_by_columns}};
  for (const Stage& stage : kernel.stages) {
    StageSchedule& plan = schedule.stages.emplace_back();
    plan.shares_reduced = ShouldShareReduced(stage);
    const std::vector<Axis>& shared = plan.SharedAxes(stage);
    if (!is_by_columns && !shared.empty())
      plan.lanes = AlignedLanes(kernel, {&stage, 1}, shared.back());
  }
  schedule.kernel = std::move(kernel);
  return schedule;
}

int64_t LongestSharedLoop(const Schedule& schedule) {
  int64_t longest = 1;
  for (size_t position = 0; position < schedule.stages.size(); ++position) {
    const StageSchedule& plan = schedule.stages[position];
    const int64_t points = NumPoints(plan.SharedAxes(schedule.kernel.stages[position]));
    longest = std::max(longest, points / plan.lanes);
  }
  return longest;
}

void PlanThreads(Schedule& schedule) {
  for (size_t position = 0; position < schedule.stages.size(); ++position) {
    const Stage& stage = schedule.kernel.stages[position];
    StageSchedule& plan = schedule.stages[position];
    const int64_t lanes = int64_t{plan.lanes} * schedule.layout.lanes;
    const int64_t affordable = std::max<int64_t>(1, kMaxUnrolledCost / (lanes * stage.cost()));
    const bool reduces_alone = !plan.shares_reduced && !stage.reduced.empty();
    const int64_t steps = reduces_alone ? stage.reduced.back().extent : schedule.StepsOf(position);
    // Single elements take more steps to have as many bytes in flight.
    const int64_t scale = lanes == 1 ? 2 : 1;
    const bool is_whole = steps <= std::min(affordable, kMaxUnrolledSteps * scale);
    plan.unroll = static_cast<int>(is_whole ? steps : std::min(affordable, kLoopUnroll * scale));
    const int64_t terms = reduces_alone ? NumPoints(stage.reduced) : steps;
    plan.has_wide_accumulators = !stage.reduced.empty() && !stage.is_ordered &&
                                 CeilDiv(terms, plan.unroll) > kMaxNarrowSteps;
  }
  ChooseWhatToHold(schedule);
}

int64_t SharedBytes(const Schedule& schedule) {
  const ClosedKernel& kernel = schedule.kernel;
  const BlockLayout& layout = schedule.layout;
  int64_t bytes = 0;
  const auto add = [&](int64_t elements, DType dtype) {
    bytes += RoundUp(elements * layout.groups * layout.lanes * SizeOf(dtype), kVectorBytes);
  };
  for (BufferId id = 0; id < kernel.buffers.size(); ++id) {
    if (kernel.IsTile(id) && !schedule.is_in_registers[id]) {
      add(kernel.buffers[id].size, kernel.buffers[id].dtype);
    }
  }
  const int warps = layout.members / layout.members_in_warp();
  std::set<DType> combined;
  for (size_t position = 0; position < kernel.stages.size() && warps > 1; ++position) {
    for (const fusion::Result& result : kernel.stages[position].results) {
      if (result.combiner) combined.insert(schedule.AccumulatorType(position, result));
    }
  }
  for (const DType dtype : combined) add(warps, dtype);
  return bytes;
}

}  // namespace cinn::schedule::gpu
