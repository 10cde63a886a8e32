#include "cinn/schedule/cpu/vectorize.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "cinn/common/arithmetic.h"
#include "cinn/fusion/axes.h"
#include "cinn/schedule/cpu/lane_pattern.h"
#include "cinn/schedule/cpu/reduction.h"

namespace cinn::schedule {
namespace {

using fusion::Axis;
using fusion::Stage;

// No axis has this id.
constexpr int kLaneVariable = -2;

// Instructions that one loop iteration and entering a loop are worth.
constexpr double kIterationCost = 1;
constexpr double kLoopCost = 3;

// Bounds the code of a loop body that is unrolled so that its shuffles become constant.
constexpr int kMaxUnrolledCost = 256;

int NativeLanes(const Stage& stage, const CpuInfo& cpu) {
  int widest = 1;
  for (const fusion::Value& value : stage.values) widest = std::max(widest, SizeOf(value.dtype));
  return cpu.vector_bytes / widest;
}

class Option {
 public:
  // `period` is how many vectors it takes for the lane patterns to repeat.
  Option(const Stage& stage, const Axis& axis, int lanes, int period, const CpuInfo& cpu)
      : stage_(stage), axis_(axis), lanes_(lanes), period_(period), cpu_(cpu) {}

  VectorizedStage Evaluate() {
    const double steps = static_cast<double>(CeilDiv(axis_.extent, lanes_));
    const int64_t sweeps = fusion::NumPoints(stage_.loops()) / axis_.extent;
    double instructions = static_cast<double>(sweeps) * (steps * StepCost() + kLoopCost);
    StageSchedule schedule{.vector_axis = axis_.id, .lanes = lanes_, .unroll = Unroll()};
    if (!stage_.reduced.empty()) instructions += PlanReduction(stage_, schedule);
    return {schedule, instructions, is_scattered_};
  }

 private:
  // Light bodies are unrolled to hide the loop's own work and the latency of a reduction.
  int Unroll() const {
    if (period_ > 1) return period_;
    const int cost = stage_.cost();
    if (stage_.reduced.empty()) return cost <= 64 ? 2 : 1;
    return cost <= 48 ? 4 : cost <= 128 ? 2 : 1;
  }

  double StepCost() {
    double cost = kIterationCost;
    std::vector<bool> varies;
    for (const fusion::Value& value : stage_.values) {
      bool is_varying = false;
      if (const auto* map = std::get_if<fusion::Map>(&value.kind)) {
        is_varying = std::ranges::any_of(map->operands, [&](int id) { return varies[id]; });
        cost += Cost(map->op) * (is_varying ? 1 : 0.5);
      } else if (const auto* load = std::get_if<fusion::Access>(&value.kind)) {
        is_varying = load->offset.DependsOn(axis_.id);
        cost += AccessCost(load->offset, value.dtype, /*is_store=*/false);
      } else if (const auto* index = std::get_if<Index>(&value.kind)) {
        is_varying = index->DependsOn(axis_.id);
        cost += 1;
      }
      varies.push_back(is_varying);
    }
    for (const fusion::Result& result : stage_.results) {
      const double store = AccessCost(result.destination.offset, result.dtype, /*is_store=*/true);
      const auto rows = static_cast<double>(fusion::NumPoints(stage_.reduced));
      cost += result.combiner ? 1 + store / rows : store;
    }
    return cost;
  }

  double AccessCost(const Index& offset, DType dtype, bool is_store) {
    if (!offset.DependsOn(axis_.id)) return 0.5;
    const double weight = is_store ? 2 : 1;
    const double divisions =
        offset.IsLinearIn(axis_.id) ? 0 : 2.0 * static_cast<double>(offset.size());
    if (lanes_ == 1) return weight + divisions;

    const int active = static_cast<int>(std::min<int64_t>(lanes_, axis_.extent));
    const int64_t step = int64_t{lanes_} * period_;
    const Index position = Index::Variable(axis_.id, CeilDiv(axis_.extent, step)) * step +
                           Index::Variable(kLaneVariable, active);
    const auto pattern =
        FindLanePattern(offset.Substitute(axis_.id, position), kLaneVariable, active);
    if (pattern && (pattern->is_contiguous() || pattern->is_uniform())) return weight;
    // A store to a window needs a mask to spare the elements between the lanes.
    const bool can_use_windows = pattern && (!is_store || SizeOf(dtype) >= cpu_.min_masked_bytes);
    if (const auto windows = can_use_windows ? pattern->Windows(lanes_) : std::nullopt) {
      return (weight + 1.5) * static_cast<double>(windows->size());
    }
    is_scattered_ = true;
    return active * (weight + 1 + (pattern ? 0 : divisions));
  }

  const Stage& stage_;
  const Axis& axis_;
  int lanes_;
  int period_;
  const CpuInfo& cpu_;
  bool is_scattered_ = false;
};

class Search {
 public:
  Search(const Stage& stage, const CpuInfo& cpu)
      : stage_(stage), cpu_(cpu), lanes_(NativeLanes(stage, cpu)) {}

  void TryEachLoop() {
    const std::vector<Axis> loops = stage_.loops();
    for (const Axis& axis : loops) {
      const auto lanes = std::min<uint64_t>(lanes_, std::bit_ceil<uint64_t>(axis.extent));
      Consider(Option(stage_, axis, static_cast<int>(lanes), 1, cpu_).Evaluate());
    }
    VectorizedStage scalar = Option(stage_, loops.back(), 1, 1, cpu_).Evaluate();
    scalar.is_scattered = true;
    Consider(scalar);
  }

  // A loop that is shorter than a few vectors wastes lanes. Joined with another it fills them.
  void TryJoins(const std::vector<Axis>& axes, int spare_axis) {
    for (const Axis& minor : axes) {
      const int64_t period = minor.extent / std::gcd<int64_t>(minor.extent, lanes_);
      if (minor.count != minor.extent || minor.extent % lanes_ == 0) continue;
      if (period * stage_.cost() > std::max(kMaxUnrolledCost, stage_.cost())) continue;
      for (const Axis& major : axes) {
        if (major.id == minor.id || !IsRowOf(major, minor)) continue;
        Stage joined = stage_;
        fusion::JoinLoops(joined, major.id, minor.id, spare_axis);
        const std::vector<Axis> loops = joined.loops();
        const Axis& axis = *fusion::FindAxis(loops, spare_axis);
        const VectorizedStage option =
            Option(joined, axis, lanes_, static_cast<int>(period), cpu_).Evaluate();
        // A gather or a scatter may become an instruction for each lane.
        if (option.is_scattered && period * lanes_ > kMaxUnrolledCost) continue;
        if (Consider(option)) best_stage_ = std::move(joined);
      }
    }
  }

  VectorizedStage Finish(Stage& stage) && {
    if (best_stage_) stage = std::move(*best_stage_);
    return *best_;
  }

 private:
  bool IsRowOf(const Axis& major, const Axis& minor) const {
    return std::ranges::any_of(stage_.accesses(), [&](const fusion::Access& access) {
      return access.offset.Stride(minor.id) != 0 &&
             std::abs(access.offset.Stride(major.id)) ==
                 std::abs(access.offset.Stride(minor.id)) * minor.extent;
    });
  }

  bool Consider(const VectorizedStage& option) {
    if (best_ && best_->instructions <= option.instructions) return false;
    best_ = option;
    return true;
  }

  const Stage& stage_;
  const CpuInfo& cpu_;
  int lanes_;
  std::optional<VectorizedStage> best_;
  std::optional<Stage> best_stage_;
};

}  // namespace

VectorizedStage Vectorize(Stage& stage, int spare_axis, const CpuInfo& cpu) {
  if (stage.inner.empty() && stage.reduced.empty()) {
    return {.instructions = static_cast<double>(stage.cost())};
  }
  Search search(stage, cpu);
  search.TryEachLoop();
  search.TryJoins(stage.reduced.empty() ? stage.inner : stage.reduced, spare_axis);
  return std::move(search).Finish(stage);
}

}  // namespace cinn::schedule
