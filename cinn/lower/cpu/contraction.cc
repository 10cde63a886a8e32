#include "cinn/schedule/cpu/contraction.h"

#include <algorithm>
#include <map>

#include "cinn/lower/cpu/memory.h"
#include "cinn/lower/cpu/patterns.h"

namespace cinn::lower {
namespace {

using schedule::kNoAxis;

class ContractionLowering {
 public:
  explicit ContractionLowering(const StageEmitter& emitter)
      : emitter_(emitter),
        builder_(emitter.builder()),
        plan_(*emitter.schedule().contraction),
        row_axis_(*fusion::FindAxis(plan_.rows, plan_.row_axis)),
        column_axis_(*fusion::FindAxis(plan_.columns, emitter.schedule().vector_axis)),
        type_{builder_.buffer(plan_.vectors.buffer).dtype, emitter.schedule().lanes},
        registers_(static_cast<size_t>(plan_.tile_rows) * emitter.schedule().unroll) {
    for (int& place : registers_) place = builder_.AddRegister(type_);
  }

  void Lower(const Point& task) {
    ForEach(builder_, task, plan_.batch, kNoAxis, [&](const Point& matrix) {
      ForEach(builder_, matrix, plan_.blocks, kNoAxis,
              [&](const Point& block) { AddBlock(block); });
      Run(plan_.write_out, matrix);
    });
  }

 private:
  // The points of a register tile: its rows, and the vectors of its first row.
  struct Tile {
    const std::vector<Point>& rows;
    const std::vector<Point>& columns;
  };

  void Run(const std::optional<schedule::Copy>& copy, const Point& point) const {
    if (copy) LowerStage(StageEmitter(emitter_, copy->stage, copy->schedule), point);
  }

  void AddBlock(const Point& block) {
    Run(plan_.pack_scalars, block);
    ForEach(builder_, block, plan_.columns, column_axis_.id, [&](const Point& columns) {
      Run(plan_.pack_vectors, columns);
      if (plan_.holds_vectors) {
        AddByColumns(columns);
      } else {
        AddByRows(columns);
      }
    });
  }

  void SweepRows(const Point& point, const GroupBody& body) {
    const int64_t edge = plan_.edge_planes > 1 ? row_axis_.extent % plan_.tile_rows : 0;
    fusion::Axis swept = row_axis_;
    swept.count = swept.count - edge;
    ForEach(builder_, point, plan_.rows, row_axis_.id,
            [&](const Point& plane) { Sweep(builder_, plane, swept, 1, plan_.tile_rows, body); });
    if (edge > 0) SweepEdges(point, edge, body);
  }

  // The last `edge` rows of several planes make one tile.
  void SweepEdges(const Point& point, int64_t edge, const GroupBody& body) {
    const auto gather = [&](const std::vector<Point>& planes) {
      std::vector<Point> rows;
      for (const Point& plane : planes) {
        for (int64_t row = row_axis_.extent - edge; row < row_axis_.extent; ++row) {
          rows.push_back(plane.With(row_axis_.id, row));
        }
      }
      body(rows);
    };
    const fusion::Axis& plane_axis = *fusion::FindAxis(plan_.rows, plan_.plane_axis);
    ForEach(builder_, point, fusion::Without(plan_.rows, row_axis_.id), plane_axis.id,
            [&](const Point& stack) {
              Sweep(builder_, stack, plane_axis, 1, plan_.edge_planes, gather);
            });
  }

  void SweepColumns(const Point& point, const GroupBody& body) {
    Sweep(builder_, point, column_axis_, type_.lanes, emitter_.schedule().unroll, body);
  }

  void AddByRows(const Point& point) {
    SweepRows(point, [&](const std::vector<Point>& rows) {
      SweepColumns(rows.front(), [&](const std::vector<Point>& columns) {
        PrefetchSums({rows, columns}, columns.front());
        ForEach(builder_, columns.front(), plan_.runs, kNoAxis,
                [&](const Point& run) { AddRun({rows, columns}, run); });
      });
    });
  }

  void AddByColumns(const Point& point) {
    SweepColumns(point, [&](const std::vector<Point>& columns) {
      ForEach(builder_, columns.front(), plan_.runs, kNoAxis, [&](const Point& run) {
        SweepRows(run, [&](const std::vector<Point>& rows) {
          PrefetchSums({rows, columns}, rows.front());
          AddRun({rows, columns}, rows.front());
        });
      });
    });
  }

  bool SpansPlanes(const Tile& tile) const {
    return plan_.edge_planes > 1 && tile.rows.front().coordinates[plan_.plane_axis] !=
                                        tile.rows.back().coordinates[plan_.plane_axis];
  }

  bool IsWhole(const Tile& tile) const {
    return tile.rows.size() * tile.columns.size() == registers_.size() && !SpansPlanes(tile);
  }

  void PrefetchSums(const Tile& tile, const Point& corner) {
    if (!plan_.prefetches_sums || !IsWhole(tile)) return;
    ForEachSum(tile, corner, [&](int /*place*/, const Point& point) {
      builder_.Prefetch(plan_.sums.buffer,
                        point.Locate(plan_.sums.offset).Substitute(ir::kLane, 0));
    });
  }

  void AddRun(const Tile& tile, const Point& run) {
    const ir::Value zero = builder_.Constant(type_, 0);
    ForEachSum(tile, run, [&](int place, const Point& /*point*/) { builder_.Assign(place, zero); });
    std::vector<Index> tests = plan_.tested_conditions;
    if (SpansPlanes(tile)) {
      std::erase_if(tests, [&](const Index& test) { return test.DependsOn(plan_.plane_axis); });
    }
    ForEach(builder_, run, plan_.tested, kNoAxis,
            [&](const Point& part) { IfAllNegative(tests, part, [&] { AddDepth(tile, part); }); });
    const Index earlier =
        run.Locate(fusion::PointNumber(plan_.blocks) + fusion::PointNumber(plan_.runs));
    builder_.If(earlier, 0, [&] { StoreSums(tile, run, /*adds=*/false); });
    builder_.IfNegative(earlier * -1, [&] { StoreSums(tile, run, /*adds=*/true); });
  }

  void AddDepth(const Tile& tile, const Point& part) {
    const fusion::Axis& deepest = plan_.depth.back();
    const int unroll = IsWhole(tile) || plan_.unrolls_edges ? plan_.depth_unroll : 1;
    ForEach(builder_, part, plan_.depth, deepest.id, [&](const Point& plane) {
      Sweep(builder_, plane, deepest, 1, unroll, [&](std::span<const Point> steps) {
        if (IsWhole(tile)) LookAhead(steps.front());
        const size_t together = plan_.shares_scalars ? steps.size() : 1;
        for (size_t step = 0; step < steps.size(); step += together) {
          AddProducts(tile, steps.subspan(step, together));
        }
      });
    });
  }

  void IfAllNegative(std::span<const Index> conditions, const Point& point,
                     const std::function<void()>& body) const {
    if (conditions.empty()) {
      body();
      return;
    }
    builder_.IfNegative(point.Locate(conditions.front()),
                        [&] { IfAllNegative(conditions.subspan(1), point, body); });
  }

  bool IsAlwaysZero(const Point& term) const {
    return std::ranges::any_of(plan_.static_conditions, [&](const Index& condition) {
      return term.Locate(condition).range().min >= 0;
    });
  }

  void LookAhead(const Point& step) const {
    for (const fusion::Access& line : plan_.lookahead) {
      builder_.Prefetch(line.buffer, step.Locate(line.offset).Substitute(ir::kLane, 0));
    }
  }

  // Loads each scalar once, in the order of memory. Every sum still meets its terms in order.
  void AddProducts(const Tile& tile, std::span<const Point> steps) {
    struct Use {
      size_t row;
      size_t step;
    };
    std::vector<std::vector<ir::Value>> vectors(steps.size());
    std::map<Index, std::vector<Use>> uses;
    for (size_t step = 0; step < steps.size(); ++step) {
      for (const Point& column : tile.columns) {
        vectors[step].push_back(
            Load(builder_, plan_.vectors, AtColumn(steps[step], column), emitter_.cpu()));
      }
      for (size_t row = 0; row < tile.rows.size(); ++row) {
        const Point point = AtRow(steps[step], tile.rows[row]);
        if (!IsAlwaysZero(point)) uses[point.Locate(plan_.scalars.offset)].push_back({row, step});
      }
    }
    for (const auto& [offset, users] : uses) {
      const ir::Value scalar =
          builder_.Splat(builder_.Load({plan_.scalars.buffer, offset}, 1), type_.lanes);
      for (const auto& [row, step] : users) {
        for (size_t column = 0; column < tile.columns.size(); ++column) {
          const int place = registers_[row * tile.columns.size() + column];
          builder_.Assign(place, MulAdd(scalar, vectors[step][column], builder_.Read(place)));
        }
      }
    }
  }

  Point AtRow(Point point, const Point& row) const {
    for (const fusion::Axis& axis : plan_.rows)
      point.coordinates[axis.id] = row.coordinates[axis.id];
    return point;
  }

  Point AtColumn(const Point& point, const Point& column) const {
    Point moved = point.With(column_axis_.id, column.coordinates[column_axis_.id]);
    moved.active = column.active;
    return moved;
  }

  void StoreSums(const Tile& tile, const Point& corner, bool adds) {
    const DType dtype = builder_.buffer(plan_.sums.buffer).dtype;
    ForEachSum(tile, corner, [&](int place, const Point& point) {
      ir::Value sum = builder_.Read(place).Cast(dtype);
      if (adds) sum = sum + Load(builder_, plan_.sums, point, emitter_.cpu());
      Store(builder_, plan_.sums, point, sum);
    });
  }

  void ForEachSum(const Tile& tile, const Point& corner,
                  const std::function<void(int place, const Point&)>& visit) const {
    auto place = registers_.begin();
    for (const Point& row : tile.rows) {
      for (const Point& column : tile.columns) {
        visit(*place++, AtRow(AtColumn(corner, column), row));
      }
    }
  }

  const StageEmitter& emitter_;
  ir::Builder& builder_;
  const schedule::ContractionSchedule& plan_;
  const fusion::Axis& row_axis_;
  const fusion::Axis& column_axis_;
  ir::Type type_;
  std::vector<int> registers_;
};

}  // namespace

void LowerContraction(const StageEmitter& emitter, const Point& task) {
  ContractionLowering(emitter).Lower(task);
}

}  // namespace cinn::lower
