#include "cinn/lower/cpu/tile_emitter.h"

#include <algorithm>
#include <map>

#include "cinn/lower/cpu/memory.h"

namespace cinn::lower {
namespace {

void IfAllNegative(ir::Builder& builder, std::span<const Index> conditions, const Point& point,
                   const std::function<void()>& body) {
  if (conditions.empty()) {
    body();
    return;
  }
  builder.IfNegative(point.Locate(conditions.front()),
                     [&] { IfAllNegative(builder, conditions.subspan(1), point, body); });
}

}  // namespace

ir::Type RegisterType(const StageEmitter& emitter) {
  const schedule::StageSchedule& schedule = emitter.schedule();
  return {emitter.builder().buffer(schedule.contraction->vectors.buffer).dtype, schedule.lanes};
}

TileEmitter::TileEmitter(const StageEmitter& emitter, std::span<const int> registers,
                         std::span<const Point> rows, std::span<const Point> columns)
    : emitter_(emitter),
      builder_(emitter.builder()),
      plan_(*emitter.schedule().contraction),
      registers_(registers),
      rows_(rows),
      columns_(columns) {}

void TileEmitter::PrefetchSums(const Point& corner) const {
  if (!plan_.prefetches_sums || !IsWhole()) return;
  ForEachSum(corner, [&](int /*place*/, const Point& point) {
    builder_.Prefetch(plan_.sums.buffer, point.Locate(plan_.sums.offset).Substitute(ir::kLane, 0));
  });
}

void TileEmitter::AddRun(const Point& run) const {
  if (plan_.overlaps_ends && IsWhole()) {
    AddOverlappedRun(run);
  } else {
    AddPlainRun(run);
  }
}

bool TileEmitter::SpansPlanes() const {
  return plan_.edge_planes > 1 &&
         rows_.front().coordinates[plan_.plane_axis] != rows_.back().coordinates[plan_.plane_axis];
}

bool TileEmitter::IsWhole() const {
  return rows_.size() * columns_.size() == registers_.size() && !SpansPlanes();
}

bool TileEmitter::IsAlwaysZero(const Point& term) const {
  return std::ranges::any_of(plan_.static_conditions, [&](const Index& condition) {
    return term.Locate(condition).range().min >= 0;
  });
}

Point TileEmitter::AtRow(Point point, size_t row) const {
  for (const fusion::Axis& axis : plan_.rows) {
    point.coordinates[axis.id] = rows_[row].coordinates[axis.id];
  }
  return point;
}

Point TileEmitter::AtColumn(const Point& point, size_t column) const {
  const int axis = emitter_.schedule().vector_axis;
  Point moved = point.With(axis, columns_[column].coordinates[axis]);
  moved.active = columns_[column].active;
  return moved;
}

int TileEmitter::Register(size_t row, size_t column) const {
  return registers_[row * columns_.size() + column];
}

void TileEmitter::AddPlainRun(const Point& run) const {
  const ir::Value zero = builder_.Constant(RegisterType(emitter_), 0);
  ForEachSum(run, [&](int place, const Point& /*point*/) { builder_.Assign(place, zero); });
  std::vector<Index> tests = plan_.tested_conditions;
  if (SpansPlanes()) {
    std::erase_if(tests, [&](const Index& test) { return test.DependsOn(plan_.plane_axis); });
  }
  ForEach(builder_, run, plan_.tested, schedule::kNoAxis, [&](const Point& part) {
    IfAllNegative(builder_, tests, part, [&] { AddDepth(part); });
  });
  EndRun(run, [&](bool adds) {
    ForEachSum(run,
               [&](int place, const Point& point) { StoreSum(builder_.Read(place), point, adds); });
  });
}

void TileEmitter::AddOverlappedRun(const Point& run) const {
  const fusion::Axis& axis = plan_.depth.front();
  const Point first = run.With(axis.id, 0);
  LookAhead(first);
  SetToProducts(first);
  const auto add_steps = [&](std::vector<Point> steps) {
    for (Point& step : steps) step.coordinates[axis.id] = step.coordinates[axis.id] + 1;
    LookAhead(steps.front());
    for (const Point& step : steps) AddProducts({&step, 1});
  };
  Sweep(builder_, run, {axis.id, axis.extent - 2}, 1, plan_.depth_unroll, add_steps);
  EndRun(run, [&](bool adds) { StoreWithProducts(run.With(axis.id, axis.extent - 1), adds); });
}

void TileEmitter::AddDepth(const Point& part) const {
  const fusion::Axis& deepest = plan_.depth.back();
  const int unroll = IsWhole() || plan_.unrolls_edges ? plan_.depth_unroll : 1;
  ForEach(builder_, part, plan_.depth, deepest.id, [&](const Point& plane) {
    Sweep(builder_, plane, deepest, 1, unroll, [&](std::span<const Point> steps) {
      if (IsWhole()) LookAhead(steps.front());
      const size_t together = plan_.shares_scalars ? steps.size() : 1;
      for (size_t step = 0; step < steps.size(); step += together) {
        AddProducts(steps.subspan(step, together));
      }
    });
  });
}

// Loads each scalar once, in the order of memory. Every sum still meets its terms in order.
void TileEmitter::AddProducts(std::span<const Point> steps) const {
  struct Use {
    size_t row;
    size_t step;
  };
  std::vector<std::vector<ir::Value>> vectors;
  std::map<Index, std::vector<Use>> uses;
  for (size_t step = 0; step < steps.size(); ++step) {
    vectors.push_back(LoadVectors(steps[step]));
    for (size_t row = 0; row < rows_.size(); ++row) {
      const Point point = AtRow(steps[step], row);
      if (!IsAlwaysZero(point)) uses[point.Locate(plan_.scalars.offset)].push_back({row, step});
    }
  }
  for (const auto& [offset, users] : uses) {
    const ir::Value scalar = LoadScalar(offset);
    for (const auto& [row, step] : users) {
      for (size_t column = 0; column < columns_.size(); ++column) {
        const int place = Register(row, column);
        builder_.Assign(place, MulAdd(scalar, vectors[step][column], builder_.Read(place)));
      }
    }
  }
}

// Each scalar is loaded straight into the register of its sum. Adding 0 turns -0 into 0.
void TileEmitter::SetToProducts(const Point& step) const {
  const ir::Value zero = builder_.Constant(RegisterType(emitter_), 0);
  const std::vector<ir::Value> vectors = LoadVectors(step);
  for (size_t row = 0; row < rows_.size(); ++row) {
    const Index offset = AtRow(step, row).Locate(plan_.scalars.offset);
    for (size_t column = 0; column < columns_.size(); ++column) {
      builder_.Assign(Register(row, column), MulAdd(LoadScalar(offset), vectors[column], zero));
    }
  }
}

void TileEmitter::StoreWithProducts(const Point& step, bool adds) const {
  const std::vector<ir::Value> vectors = LoadVectors(step);
  for (size_t row = 0; row < rows_.size(); ++row) {
    const Point point = AtRow(step, row);
    const ir::Value scalar = LoadScalar(point.Locate(plan_.scalars.offset));
    for (size_t column = 0; column < columns_.size(); ++column) {
      const ir::Value sum = MulAdd(scalar, vectors[column], builder_.Read(Register(row, column)));
      StoreSum(sum, AtColumn(point, column), adds);
    }
  }
}

void TileEmitter::EndRun(const Point& run, const std::function<void(bool adds)>& store) const {
  const Index earlier =
      run.Locate(fusion::PointNumber(plan_.blocks) + fusion::PointNumber(plan_.runs));
  builder_.If(earlier, 0, [&] { store(false); });
  builder_.IfNegative(earlier * -1, [&] { store(true); });
}

void TileEmitter::LookAhead(const Point& step) const {
  for (const fusion::Access& line : plan_.lookahead) {
    builder_.Prefetch(line.buffer, step.Locate(line.offset).Substitute(ir::kLane, 0));
  }
}

std::vector<ir::Value> TileEmitter::LoadVectors(const Point& step) const {
  std::vector<ir::Value> vectors;
  vectors.reserve(columns_.size());
  for (size_t column = 0; column < columns_.size(); ++column) {
    vectors.push_back(Load(builder_, plan_.vectors, AtColumn(step, column), emitter_.cpu()));
  }
  return vectors;
}

ir::Value TileEmitter::LoadScalar(const Index& offset) const {
  const ir::Value scalar = builder_.Load({plan_.scalars.buffer, offset}, 1);
  return builder_.Splat(scalar, emitter_.schedule().lanes);
}

void TileEmitter::StoreSum(ir::Value sum, const Point& point, bool adds) const {
  sum = sum.Cast(builder_.buffer(plan_.sums.buffer).dtype);
  if (adds) sum = sum + Load(builder_, plan_.sums, point, emitter_.cpu());
  Store(builder_, plan_.sums, point, sum, emitter_.cpu());
}

void TileEmitter::ForEachSum(const Point& corner,
                             const std::function<void(int place, const Point&)>& visit) const {
  for (size_t row = 0; row < rows_.size(); ++row) {
    for (size_t column = 0; column < columns_.size(); ++column) {
      visit(Register(row, column), AtRow(AtColumn(corner, column), row));
    }
  }
}

}  // namespace cinn::lower
