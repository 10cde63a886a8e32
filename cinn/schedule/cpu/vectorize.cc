#include "cinn/schedule/cpu/vectorize.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "cinn/common/arithmetic.h"
#include "cinn/fusion/axes.h"
#include "cinn/fusion/cone.h"
#include "cinn/fusion/filters.h"
#include "cinn/schedule/cpu/filter.h"
#include "cinn/schedule/cpu/lane_pattern.h"
#include "cinn/schedule/cpu/machine_model.h"
#include "cinn/schedule/cpu/reduction.h"
#include "cinn/schedule/cpu/unrolling.h"

namespace cinn::schedule {
namespace {

using fusion::Axis;
using fusion::Stage;

// No axis has this id.
constexpr int kLaneVariable = -2;

// Instructions that one loop iteration and entering a loop are worth.
constexpr double kIterationCost = 1;
constexpr double kLoopCost = 3;

constexpr double kCheckCost = 6;
constexpr double kSlowMaskCost = 12;

// Bounds the code of a loop body that is unrolled so that its shuffles become constant.
constexpr int kMaxUnrolledCost = 256;
// A transposition repeats its code for each row of a block.
constexpr int kMaxTransposedCost = 20;

// A 64-bit integer is usually an index or a counter. Two registers for it cost less than halving
// the lanes of everything else, and hide the latency of its products.
int LimitingWidth(DType dtype) {
  return IsInteger(dtype) ? std::min(SizeOf(dtype), 4) : SizeOf(dtype);
}

// A value that stays put along `axes` is a scalar, so its width does not matter.
int NativeLanes(const Stage& stage, std::initializer_list<int> axes, const CpuInfo& cpu) {
  int widest = 1;
  for (const int axis : axes) {
    const std::vector<bool> varies = stage.VaryingValues(axis);
    for (size_t position = 0; position < varies.size(); ++position) {
      if (varies[position]) widest = std::max(widest, LimitingWidth(stage.values[position].dtype));
    }
  }
  for (const fusion::Result& result : stage.results) {
    const DType dtype = stage.values[result.value].dtype;
    widest = std::max(widest, result.combiner ? SizeOf(dtype) : LimitingWidth(dtype));
  }
  return cpu.vector_bytes / widest;
}

// The offset away from the seams, where lowering has cut off the clamps that upset the lanes.
Index WithinRegion(const Index& offset, int active) {
  Index sum = offset.constant();
  for (const Index::Term& term : offset.terms()) {
    const Atom& atom = *term.atom;
    if (FindLanePattern(Index(term), kLaneVariable, active)) {
      sum = sum + Index(term);
      continue;
    }
    Index part = WithinRegion(atom.operand, active);
    if (atom.kind == Atom::Kind::kFloorDiv) part = part / atom.bound;
    if (atom.kind == Atom::Kind::kMod) part = part % atom.bound;
    sum = sum + part * term.coefficient;
  }
  return sum;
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
    const int unroll = period_ > 1 ? period_ : VectorUnroll(stage_, cpu_);
    StageSchedule schedule{.vector_axis = axis_.id, .lanes = lanes_, .unroll = unroll};
    if (!stage_.reduced.empty()) instructions += PlanReduction(stage_, schedule, cpu_);
    return {schedule, instructions, is_scattered_};
  }

  // Along an inner axis of a filter.
  VectorizedStage EvaluateTiles() {
    const auto cost_of = [&](int value) {
      const Stage cone = fusion::ConeOf(stage_, value);
      Option factor(cone, axis_, lanes_, 1, cpu_);
      const double cost = std::max(1.0, factor.StepCost() - kIterationCost);
      is_scattered_ = is_scattered_ || factor.is_scattered_;
      return cost;
    };
    const auto [cells, weights] = fusion::FactorsOf(stage_);
    StageSchedule schedule{.vector_axis = axis_.id, .lanes = lanes_};
    const double sums = PlanFilter(stage_, {cost_of(cells), cost_of(weights)}, schedule, cpu_);
    const fusion::Result& result = stage_.results.front();
    const double store = AccessCost(result.destination.offset, result.dtype, /*is_store=*/true);
    const double vectors = Real(fusion::NumPoints(stage_.inner)) / lanes_;
    return {schedule, sums + vectors * store, is_scattered_};
  }

 private:
  double StepCost() {
    double cost = kIterationCost;
    const std::vector<bool> varies = stage_.VaryingValues(axis_.id);
    for (size_t position = 0; position < varies.size(); ++position) {
      const fusion::Value& value = stage_.values[position];
      const double share = varies[position] ? 1 : 0.5;
      if (const auto* map = std::get_if<fusion::Map>(&value.kind)) {
        cost += Cost(map->op) * share;
      } else if (const auto* load = std::get_if<fusion::Access>(&value.kind)) {
        cost += AccessCost(load->offset, value.dtype, /*is_store=*/false);
      } else if (const auto* gather = std::get_if<fusion::Gather>(&value.kind)) {
        cost += varies[position] ? GatherCost(*gather, varies[gather->index]) : share;
      } else if (std::holds_alternative<fusion::CheckedIndex>(value.kind)) {
        cost += varies[position] ? kCheckCost : share;
      } else if (std::holds_alternative<Index>(value.kind)) {
        cost += 1;
      }
    }
    for (const fusion::Result& result : stage_.results) {
      const double store = AccessCost(result.destination.offset, result.dtype, /*is_store=*/true);
      const auto rows = static_cast<double>(fusion::NumPoints(stage_.reduced));
      cost += result.combiner ? 1 + store / rows : store;
    }
    return cost;
  }

  double GatherCost(const fusion::Gather& gather, bool index_varies) const {
    const Index& start = gather.start.offset;
    const bool is_linear = start.IsLinearIn(axis_.id);
    if (!index_varies && is_linear && start.Stride(axis_.id) == 1) return 1;
    const double divisions = is_linear ? 0 : 2.0 * static_cast<double>(start.size());
    return static_cast<double>(std::min<int64_t>(lanes_, axis_.extent)) * (2.5 + divisions);
  }

  double AccessCost(const Index& offset, DType dtype, bool is_store) {
    if (!offset.DependsOn(axis_.id)) return 0.5;
    const double weight = is_store ? 2 : 1;
    const double divisions =
        offset.IsLinearIn(axis_.id) ? 0 : 2.0 * static_cast<double>(offset.size());
    if (lanes_ == 1) return weight + divisions;
    // The usual case needs no search for a pattern.
    if (divisions == 0 && offset.Stride(axis_.id) == 1) return weight;

    const int active = static_cast<int>(std::min<int64_t>(lanes_, axis_.extent));
    const int64_t step = int64_t{lanes_} * period_;
    const Index position = Index::Variable(axis_.id, CeilDiv(axis_.extent, step)) * step +
                           Index::Variable(kLaneVariable, active);
    const Index located = offset.Substitute(axis_.id, position);
    auto pattern = FindLanePattern(located, kLaneVariable, active);
    if (!pattern && stage_.num_conditions() > 0) {
      pattern = FindLanePattern(WithinRegion(located, active), kLaneVariable, active);
    }
    if (pattern && (pattern->is_contiguous() || pattern->is_uniform())) return weight;
    // A store to a window needs a mask to spare the elements between the lanes.
    const bool can_use_windows = pattern && (!is_store || SizeOf(dtype) >= cpu_.min_masked_bytes);
    if (const auto windows = can_use_windows ? pattern->Windows(lanes_) : std::nullopt) {
      const double masking = is_store && !cpu_.has_fast_masked_stores ? kSlowMaskCost : 0;
      return (weight + 1.5 + masking) * static_cast<double>(windows->size());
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
  Search(const Stage& stage, const CpuInfo& cpu) : stage_(stage), cpu_(cpu) {}

  void TryEachLoop() {
    const std::vector<Axis> loops = stage_.loops();
    for (const Axis& axis : stage_.is_ordered ? stage_.inner : loops) {
      if (MustGoOneByOne(axis)) continue;
      const auto lanes = std::min<uint64_t>(NativeLanes(stage_, {axis.id}, cpu_),
                                            std::bit_ceil<uint64_t>(axis.extent));
      Option option(stage_, axis, static_cast<int>(lanes), 1, cpu_);
      Consider(option.Evaluate());
      if (stage_.is_filter && fusion::FindAxis(stage_.inner, axis.id) != nullptr) {
        Consider(option.EvaluateTiles());
      }
    }
    VectorizedStage scalar = Option(stage_, loops.back(), 1, 1, cpu_).Evaluate();
    scalar.is_scattered = true;
    Consider(scalar);
  }

  // A loop that is shorter than a few vectors wastes lanes. Joined with another it fills them.
  void TryJoins(const std::vector<Axis>& axes, int spare_axis) {
    for (const Axis& minor : axes) {
      if (minor.count != minor.extent || MustGoOneByOne(minor)) continue;
      for (const Axis& major : axes) {
        if (major.id == minor.id || MustGoOneByOne(major) || !IsRowOf(major, minor)) continue;
        const int lanes = NativeLanes(stage_, {major.id, minor.id}, cpu_);
        const int64_t period = minor.extent / std::gcd<int64_t>(minor.extent, lanes);
        if (minor.extent % lanes == 0) continue;
        if (period * stage_.cost() > std::max(kMaxUnrolledCost, stage_.cost())) continue;
        Stage joined = stage_;
        fusion::JoinLoops(joined, major.id, minor.id, spare_axis);
        const std::vector<Axis> loops = joined.loops();
        const Axis& axis = *fusion::FindAxis(loops, spare_axis);
        const VectorizedStage option =
            Option(joined, axis, lanes, static_cast<int>(period), cpu_).Evaluate();
        // A gather or a scatter may become an instruction for each lane.
        if (option.is_scattered && period * lanes > kMaxUnrolledCost) continue;
        if (Consider(option)) best_stage_ = std::move(joined);
      }
    }
  }

  // For a stage that reads along one of its two loops, and writes its one result along the other.
  void TryTransposing() {
    if (stage_.inner.size() != 2 || !stage_.reduced.empty() || stage_.results.size() != 1 ||
        stage_.num_conditions() > 0 || stage_.cost() > kMaxTransposedCost) {
      return;
    }
    const fusion::Result& result = stage_.results.front();
    Stage turned = stage_;
    Axis& along = turned.inner.front();
    Axis& across = turned.inner.back();
    if (result.destination.offset.Stride(across.id) != 1) std::swap(along, across);
    const auto suits = [&](const fusion::TypedAccess& access) {
      const int axis = access.is_store ? across.id : along.id;
      const int64_t stride = access.offset.Stride(axis);
      return !access.is_gathered && access.offset.IsLinearIn(axis) &&
             (stride == 1 || (stride == 0 && !access.is_store));
    };
    if (std::min(along.extent, across.extent) < kMinTransposedExtent || MustGoOneByOne(along) ||
        MustGoOneByOne(across) || !std::ranges::all_of(stage_.accesses(), suits)) {
      return;
    }
    const int side = std::min(kMaxBlockSide, NativeLanes(stage_, {along.id, across.id}, cpu_));
    const int64_t reads = CeilDiv(along.extent, side) * across.extent;
    const int64_t writes = CeilDiv(across.extent, side) * along.extent;
    const int64_t blocks = CeilDiv(along.extent, side) * CeilDiv(across.extent, side);
    const int64_t shuffles = blocks * side * std::countr_zero<unsigned>(side);
    const int computing =
        stage_.cost() - fusion::kAccessCost * static_cast<int>(stage_.accesses().size());
    const VectorizedStage option{
        .schedule = {.pattern = StageSchedule::Pattern::kTranspose,
                     .vector_axis = across.id,
                     .lanes = side},
        .instructions = Real(reads * (computing + 1) + 2 * writes + 2 * shuffles)};
    if (Consider(option)) best_stage_ = std::move(turned);
  }

  VectorizedStage Finish(Stage& stage) && {
    if (best_stage_) stage = std::move(*best_stage_);
    return *best_;
  }

 private:
  bool MustGoOneByOne(const Axis& axis) const {
    return axis.is_ragged || stage_.HasCountThatDependsOn(axis.id);
  }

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
  if (!stage.is_ordered)
    search.TryJoins(stage.reduced.empty() ? stage.inner : stage.reduced, spare_axis);
  search.TryTransposing();
  return std::move(search).Finish(stage);
}

}  // namespace cinn::schedule
