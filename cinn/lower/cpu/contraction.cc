#include "cinn/schedule/cpu/contraction.h"

#include "cinn/lower/cpu/patterns.h"
#include "cinn/lower/cpu/tile_emitter.h"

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
        type_(RegisterType(emitter)),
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
        const TileEmitter tile(emitter_, registers_, rows, columns);
        tile.PrefetchSums(columns.front());
        ForEach(builder_, columns.front(), plan_.runs, kNoAxis,
                [&](const Point& run) { tile.AddRun(run); });
      });
    });
  }

  void AddByColumns(const Point& point) {
    SweepColumns(point, [&](const std::vector<Point>& columns) {
      ForEach(builder_, columns.front(), plan_.runs, kNoAxis, [&](const Point& run) {
        SweepRows(run, [&](const std::vector<Point>& rows) {
          const TileEmitter tile(emitter_, registers_, rows, columns);
          tile.PrefetchSums(rows.front());
          tile.AddRun(rows.front());
        });
      });
    });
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
