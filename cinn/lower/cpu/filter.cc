#include <map>

#include "cinn/fusion/cone.h"
#include "cinn/fusion/filters.h"
#include "cinn/lower/cpu/patterns.h"

namespace cinn::lower {
namespace {

using fusion::Axis;
using Points = std::vector<Point>;

class FilterEmitter {
 public:
  explicit FilterEmitter(const StageEmitter& emitter)
      : emitter_(emitter),
        builder_(emitter.builder()),
        stage_(emitter.stage()),
        tile_(emitter.schedule().filter),
        cells_(fusion::ConeOf(stage_, fusion::FactorsOf(stage_).cells)),
        weights_(fusion::ConeOf(stage_, fusion::FactorsOf(stage_).weights)),
        cell_offset_(fusion::CellsOf(stage_).offset),
        type_{cells_.values.back().dtype, emitter.schedule().lanes},
        registers_(static_cast<size_t>(tile_.rows) * emitter.schedule().unroll) {
    for (int& place : registers_) place = builder_.AddRegister(type_);
  }

  void Emit(const Point& task) const {
    const schedule::StageSchedule& schedule = emitter_.schedule();
    const std::vector<Axis> others = fusion::Without(stage_.inner, schedule.vector_axis);
    ForEach(builder_, task, others, tile_.row_axis, [&](const Point& plane) {
      ForEachBand(plane, [&](const Points& rows) {
        Sweep(builder_, plane, emitter_.vector_axis(), schedule.lanes, schedule.unroll,
              [&](const Points& columns) { EmitTile(SumsOf(rows, columns), columns.size()); });
      });
    });
  }

 private:
  void ForEachBand(const Point& plane, const GroupBody& body) const {
    if (const Axis* row = fusion::FindAxis(stage_.inner, tile_.row_axis)) {
      Sweep(builder_, plane, *row, 1, tile_.rows, body);
    } else {
      body({plane});
    }
  }

  // Row by row.
  Points SumsOf(const Points& rows, const Points& columns) const {
    if (tile_.row_axis == schedule::kNoAxis) return columns;
    Points sums;
    for (const Point& row : rows) {
      for (const Point& column : columns) {
        sums.push_back(column.With(tile_.row_axis, row.coordinates[tile_.row_axis]));
      }
    }
    return sums;
  }

  void EmitTile(const Points& sums, size_t columns) const {
    const ir::Value zero = builder_.Constant(type_, 0);
    for (size_t sum = 0; sum < sums.size(); ++sum) builder_.Assign(registers_[sum], zero);
    ForEach(builder_, sums.front(), stage_.reduced, tile_.tap_axis, [&](const Point& part) {
      Sweep(builder_, part, *fusion::FindAxis(stage_.reduced, tile_.tap_axis), 1, tile_.taps,
            [&](const Points& taps) { AddProducts(sums, columns, taps); });
    });
    for (size_t sum = 0; sum < sums.size(); ++sum) {
      emitter_.StoreResult(stage_.results.front(), sums[sum], builder_.Read(registers_[sum]));
    }
  }

  // Loads each cell once, in the order of memory.
  void AddProducts(const Points& sums, size_t columns, const Points& taps) const {
    struct Use {
      Point term;
      int place;
      ir::Value weight;
    };
    const bool has_scalar_weights =
        !stage_.Varies(fusion::FactorsOf(stage_).weights, emitter_.schedule().vector_axis);
    std::map<Index, std::vector<Use>> uses;
    for (const Point& tap : taps) {
      std::vector<ir::Value> weights;
      for (size_t sum = 0; sum < sums.size(); ++sum) {
        const Point term = TermOf(sums[sum], tap);
        if (sum < (has_scalar_weights ? 1 : columns)) weights.push_back(Evaluate(weights_, term));
        uses[term.Locate(cell_offset_)].push_back(
            {term, registers_[sum], weights[sum % weights.size()]});
      }
    }
    for (const auto& [offset, users] : uses) {
      const ir::Value cell = Evaluate(cells_, users.front().term);
      for (const Use& use : users) {
        builder_.Assign(use.place, MulAdd(cell, use.weight, builder_.Read(use.place)));
      }
    }
  }

  Point TermOf(Point sum, const Point& tap) const {
    for (const Axis& axis : stage_.reduced) sum.coordinates[axis.id] = tap.coordinates[axis.id];
    return sum;
  }

  ir::Value Evaluate(const fusion::Stage& factor, const Point& term) const {
    return builder_.Splat(emitter_.Evaluate(factor, term).back(), type_.lanes);
  }

  const StageEmitter& emitter_;
  ir::Builder& builder_;
  const fusion::Stage& stage_;
  const schedule::FilterTile& tile_;
  fusion::Stage cells_;
  fusion::Stage weights_;
  Index cell_offset_;
  ir::Type type_;
  std::vector<int> registers_;
};

}  // namespace

void LowerFilter(const StageEmitter& emitter, const Point& task) {
  FilterEmitter(emitter).Emit(task);
}

}  // namespace cinn::lower
