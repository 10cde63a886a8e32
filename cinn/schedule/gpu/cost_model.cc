#include "cinn/schedule/gpu/cost_model.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>

#include "cinn/common/arithmetic.h"
#include "cinn/ir/ir.h"

namespace cinn::schedule::gpu {
namespace {

using fusion::Axis;
using fusion::NumPoints;
using fusion::Stage;
using fusion::TypedAccess;

// For one multiprocessor.
constexpr double kMemoryBytesPerCycle = 14;  // Its share of the device's bandwidth.
constexpr double kMaxBytesPerCycle = 48;     // What it can draw while others idle.
constexpr double kInstructionsPerCycle = 128;

constexpr double kLatencyCycles = 600;
constexpr int kSectorBytes = 32;

// The first-level cache keeps a sector about this many steps.
constexpr int kStepsInCache = 2;

void Place(std::vector<int64_t>& coordinates, std::span<const Axis> axes, int64_t number) {
  for (const Axis& axis : std::views::reverse(axes)) {
    coordinates[axis.id] = number % axis.extent;
    number /= axis.extent;
  }
}

// The bytes that the first warp's first steps move for each that they use.
double Overfetch(const Schedule& schedule, size_t position, const TypedAccess& access) {
  const BlockLayout& layout = schedule.layout;
  const StageSchedule& plan = schedule.stages[position];
  const std::vector<Axis>& shared = plan.SharedAxes(schedule.kernel.stages[position]);
  const int members = layout.members_in_warp();
  const int64_t outer_points = int64_t{ir::kWarpThreads} / members * layout.lanes;
  const int64_t steps = layout.members == members ? kStepsInCache : 1;
  const int64_t points = std::min(NumPoints(shared), steps * members * plan.lanes);

  std::vector<int64_t> coordinates(schedule.kernel.next_axis);
  std::vector<int64_t> elements;
  elements.reserve(outer_points * points);
  for (int64_t outer = 0; outer < outer_points; ++outer) {
    Place(coordinates, schedule.kernel.outer, outer);
    for (int64_t point = 0; point < points; ++point) {
      Place(coordinates, shared, point);
      elements.push_back(access.offset.Evaluate([&](int axis) { return coordinates[axis]; }));
    }
  }
  std::ranges::sort(elements);
  elements.erase(std::unique(elements.begin(), elements.end()), elements.end());
  const int64_t bytes = SizeOf(access.dtype);
  const auto sector_of = [&](int64_t offset) { return offset * bytes / kSectorBytes; };
  const int64_t used = std::ssize(elements) * bytes;
  const auto sectors = std::ranges::unique(elements, {}, sector_of).begin() - elements.begin();
  return static_cast<double>(sectors * kSectorBytes) / static_cast<double>(used);
}

struct Traffic {
  double used = 0;
  double moved = 0;
};

Traffic MeasureTraffic(const Schedule& schedule) {
  const fusion::ClosedKernel& kernel = schedule.kernel;
  std::vector<Traffic> buffers(kernel.buffers.size());
  for (size_t position = 0; position < kernel.stages.size(); ++position) {
    const Stage& stage = kernel.stages[position];
    std::map<std::pair<DType, Index>, double> overfetches;  // Most accesses of a stage are alike.
    for (const TypedAccess& access : stage.accesses()) {
      if (kernel.IsTile(access.buffer)) continue;
      const int64_t points =
          PointsTouched(access, kernel.outer) * PointsTouched(access, stage.loops());
      const auto bytes = static_cast<double>(std::min(points, kernel.buffers[access.buffer].size) *
                                             SizeOf(access.dtype));
      Traffic& traffic = buffers[access.buffer];
      traffic.used = std::max(traffic.used, bytes);
      const auto [overfetch, is_new] = overfetches.try_emplace({access.dtype, access.offset});
      if (is_new) overfetch->second = Overfetch(schedule, position, access);
      traffic.moved = std::max(traffic.moved, bytes * overfetch->second);
    }
  }
  return std::accumulate(buffers.begin(), buffers.end(), Traffic(), [](Traffic sum, Traffic one) {
    return Traffic{sum.used + one.used, sum.moved + one.moved};
  });
}

}  // namespace

fusion::Estimate EstimateSchedule(const Schedule& schedule, int64_t pieces, const GpuInfo& gpu) {
  const fusion::ClosedKernel& kernel = schedule.kernel;
  double instructions = 0;  // Of one thread, as are the waits.
  double waits = 0;
  for (size_t position = 0; position < kernel.stages.size(); ++position) {
    const Stage& stage = kernel.stages[position];
    const StageSchedule& plan = schedule.stages[position];
    const int64_t serial = NumPoints(stage.loops()) / NumPoints(plan.SharedAxes(stage));
    const auto steps = static_cast<double>(schedule.StepsOf(position) * serial);
    instructions += steps * plan.lanes * schedule.layout.lanes * stage.cost();
    if (!stage.loops().empty()) waits += steps / plan.unroll;
  }
  const auto blocks = static_cast<double>(schedule.blocks());
  const double threads = blocks * schedule.layout.threads();
  const double busy = std::min<double>(blocks * static_cast<double>(pieces), gpu.multiprocessors);
  const double bytes_per_cycle =
      std::min(gpu.multiprocessors * kMemoryBytesPerCycle, busy * kMaxBytesPerCycle);
  const Traffic traffic = MeasureTraffic(schedule);

  const double memory = traffic.moved / bytes_per_cycle;
  const double arithmetic = instructions * threads / (busy * kInstructionsPerCycle);
  const double latency = waits / static_cast<double>(pieces) * kLatencyCycles;
  std::string_view drawback = "take longer than the two apart";
  if (traffic.moved > 1.5 * traffic.used)
    drawback = "have operands that are contiguous along different axes";
  if (busy < gpu.multiprocessors || latency > memory)
    drawback = "have too few independent pieces for the threads";
  // The lesser two break ties.
  const double longest = std::max({memory, arithmetic, latency});
  return {longest + 0.1 * (memory + arithmetic + latency - longest), drawback};
}

}  // namespace cinn::schedule::gpu
