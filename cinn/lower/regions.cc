#include "cinn/lower/regions.h"

#include <map>

#include "cinn/common/arithmetic.h"

namespace cinn::lower {
namespace {

using fusion::Condition;
using fusion::Stage;

// Variables that stand for what the IR has no name for yet. They never reach it.
constexpr int kIteration = -1;
constexpr int kWithinStep = -2;
constexpr int kFirstPendingLoop = -3;

// Bounds the copies of a stage's code. The vector loop is cut regardless: uncut, it would gather.
constexpr int kMaxCopies = 32;

// The truth of a condition at all lanes of `point`.
std::optional<bool> Decide(const fusion::Value& value, const Point& point) {
  const auto* condition = std::get_if<Condition>(&value.kind);
  if (condition == nullptr) return std::nullopt;
  const Range range = point.Locate(condition->index).range();
  if (range.min < 0 && range.max >= 0) return std::nullopt;
  return range.max < 0;
}

// An iteration, other than the first, from which `condition` is no longer or is newly decided.
std::optional<int64_t> FindCut(Index condition, int64_t iterations) {
  if (!condition.IsLinearIn(kIteration) || condition.Stride(kIteration) == 0) return std::nullopt;
  if (condition.Stride(kIteration) < 0) condition = condition * -1 - 1;
  const Range rest = condition.Substitute(kIteration, 0).range();
  for (const int64_t bound : {rest.max, rest.min}) {
    const int64_t cut = CeilDiv(-bound, condition.Stride(kIteration));
    if (cut > 0 && cut < iterations) return cut;
  }
  return std::nullopt;
}

// Later conditions choose among earlier ones, and undo the clamps within them, so they go first.
void Cut(const Point& point, int axis, int64_t step, Region region, std::vector<Region>& regions) {
  const Stage& stage = *point.cutting_stage;
  const int64_t iterations = region.end - region.begin;
  const Index iteration = Index::Variable(kIteration, iterations) + region.begin;
  const Point probe = point.With(axis, iteration * step + Index::Variable(kWithinStep, step));
  const std::vector<bool> is_needed = NeededValues(stage, probe);
  for (size_t value = stage.values.size(); value-- > 0;) {
    const auto* condition = std::get_if<Condition>(&stage.values[value].kind);
    if (condition == nullptr || !is_needed[value]) continue;
    if (const auto cut = FindCut(probe.Locate(condition->index), iterations)) {
      Cut(point, axis, step, {region.begin, region.begin + *cut}, regions);
      Cut(point, axis, step, {region.begin + *cut, region.end}, regions);
      return;
    }
  }
  regions.push_back(region);
}

// Notes the extent of each variable, by its id.
void CollectVariables(const Index& index, std::map<int, int64_t>& extents) {
  for (const Index::Term& term : index.terms()) {
    if (term.atom->is_variable()) extents[term.atom->variable] = term.atom->bound;
    CollectVariables(term.atom->operand, extents);
  }
}

void BranchOn(ir::Builder& builder, std::span<const fusion::Axis> outer, const Point& point,
              const PointBody& body) {
  if (outer.empty()) {
    body(point);
    return;
  }
  const fusion::Axis& axis = outer.front();
  const Index& coordinate = point.coordinates[axis.id];
  const std::vector<Region> regions =
      FindRegions(point, axis.id, 1, axis.extent, /*is_vector_loop=*/false);
  for (const Region& region : regions) {
    const auto enter = [&] {
      const Index within = builder.Bind(coordinate - region.begin, region.end - region.begin);
      Point inside = point.With(axis.id, within + region.begin);
      inside.copies *= std::ssize(regions);
      BranchOn(builder, outer.subspan(1), inside, body);
    };
    builder.IfNegative(coordinate - region.end,
                       [&] { builder.IfNegative(Index(region.begin - 1) - coordinate, enter); });
  }
}

}  // namespace

std::optional<int> ChosenOperand(const Stage& stage, int value, const Point& point) {
  const auto* map = std::get_if<fusion::Map>(&stage.values[value].kind);
  if (map == nullptr || map->op != ScalarOp::kSelect) return std::nullopt;
  const std::optional<bool> holds = Decide(stage.values[map->operands.front()], point);
  if (!holds) return std::nullopt;
  return map->operands[*holds ? 1 : 2];
}

std::vector<bool> NeededValues(const Stage& stage, const Point& point) {
  std::vector<bool> is_needed(stage.values.size(), true);
  for (const fusion::Value& value : stage.values) {
    for (const int operand : value.operands()) is_needed[operand] = false;
  }
  for (const fusion::Result& result : stage.results) is_needed[result.value] = true;
  for (int value = static_cast<int>(stage.values.size()) - 1; value >= 0; --value) {
    if (!is_needed[value]) continue;
    if (const auto chosen = ChosenOperand(stage, value, point)) {
      is_needed[*chosen] = true;
    } else {
      for (const int operand : stage.values[value].operands()) is_needed[operand] = true;
    }
  }
  return is_needed;
}

std::vector<Region> FindRegions(const Point& point, int axis, int64_t step, int64_t iterations,
                                bool is_vector_loop) {
  const Region whole{0, iterations};
  if (point.cutting_stage == nullptr || iterations <= 1) return {whole};
  std::vector<Region> regions;
  Cut(point, axis, step, whole, regions);
  const bool is_affordable = point.copies == 1 || point.copies * std::ssize(regions) <= kMaxCopies;
  if (!is_vector_loop && !is_affordable) return {whole};
  return regions;
}

void ForEachInner(ir::Builder& builder, const Stage& stage, const Point& task, int skipped,
                  const PointBody& body) {
  std::map<int, int64_t> extents;
  for (const fusion::Value& value : stage.values) {
    const auto* condition = std::get_if<Condition>(&value.kind);
    if (condition != nullptr) CollectVariables(condition->index, extents);
  }
  const auto nest_loops = [&](const Point& at) {
    ForEach(builder, at, stage.inner, skipped, body);
  };
  if (extents.empty()) {
    nest_loops(task);
    return;
  }
  Point point = task;
  point.cutting_stage = &stage;
  for (const fusion::Axis& loop : stage.loops()) {
    point.coordinates[loop.id] = Index::Variable(kFirstPendingLoop - loop.id, loop.extent);
    extents.erase(loop.id);
  }
  std::vector<fusion::Axis> outer;
  outer.reserve(extents.size());
  for (const auto& [id, extent] : extents) outer.push_back({id, extent});
  BranchOn(builder, outer, point, nest_loops);
}

}  // namespace cinn::lower
