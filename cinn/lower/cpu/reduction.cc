#include "cinn/common/arithmetic.h"
#include "cinn/lower/cpu/patterns.h"
#include "cinn/lower/regions.h"
#include "cinn/lower/values.h"

namespace cinn::lower {
namespace {

using fusion::Axis;
using fusion::Result;

// The running value of one reduced result: a register, or a row of them in a scratch buffer.
class Accumulator {
 public:
  Accumulator(const StageEmitter& emitter, const Result& result, DType dtype)
      : emitter_(emitter),
        builder_(emitter.builder()),
        result_(result),
        combiner_(result.combiner.value()) {
    const schedule::StageSchedule& schedule = emitter.schedule();
    type_ = {dtype, schedule.lanes};
    is_row_ = schedule.pattern == schedule::StageSchedule::Pattern::kOuterReductionByRows;
    place_ = is_row_ ? builder_.AddBuffer({ir::Buffer::Role::kScratch, type_.dtype,
                                           RoundUp(emitter.vector_axis().extent, type_.lanes)})
                     : builder_.AddRegister(type_);
  }

  void Reset(const Point& point) const {
    Write(point, builder_.Constant(type_, Identity(combiner_, type_.dtype)));
  }

  // Combining a group's values pairwise first leaves one step that waits for the running value.
  void Add(std::span<const Point> group, std::span<const StageEmitter::Values> values) const {
    std::vector<ir::Value> terms;
    terms.reserve(group.size());
    for (size_t member = 0; member < group.size(); ++member) {
      terms.push_back(WithoutIdleLanes(values[member][result_.value], group[member].active));
    }
    if (!emitter_.stage().is_ordered) terms = {CombinePairwise(combiner_, terms).Cast(type_.dtype)};
    Write(group.front(), CombineInOrder(combiner_, Read(group.front()), terms));
  }

  // Adds what `part` holds, which then starts afresh.
  void Absorb(const Accumulator& part, const Point& point) const {
    Write(point, ir::Value::Apply(combiner_, {Read(point), part.Read(point).Cast(type_.dtype)}));
    part.Reset(point);
  }

  void StoreEachLane(const Point& point) const {
    emitter_.StoreResult(result_, point, Read(point));
  }

  void StoreCombinedLanes(const Point& point) const {
    emitter_.StoreResult(result_, point, CombineLanes(builder_, combiner_, Read(point)));
  }

 private:
  // Idle lanes matter only where the lanes are combined with each other.
  ir::Value WithoutIdleLanes(ir::Value value, int active) const {
    value = builder_.Splat(value, type_.lanes);
    const bool is_inner =
        emitter_.schedule().pattern == schedule::StageSchedule::Pattern::kInnerReduction;
    if (!is_inner || active == type_.lanes) return value;
    std::vector<int> lanes(type_.lanes);
    for (int lane = 0; lane < type_.lanes; ++lane) {
      lanes[lane] = lane < active ? lane : type_.lanes + lane;
    }
    const ir::Value identity = value.Like(Identity(combiner_, value.type().dtype));
    return builder_.Shuffle(value, identity, std::move(lanes));
  }

  // The row is padded to whole vectors.
  ir::Address InRow(const Point& point) const {
    const Index start = point.coordinates[emitter_.schedule().vector_axis].Substitute(ir::kLane, 0);
    return {place_, start + Index::Variable(ir::kLane, type_.lanes), ir::FirstLanes(type_.lanes)};
  }

  ir::Value Read(const Point& point) const {
    return is_row_ ? builder_.Load(InRow(point), type_.lanes) : builder_.Read(place_);
  }

  void Write(const Point& point, ir::Value value) const {
    if (is_row_) {
      builder_.Store(InRow(point), value);
    } else {
      builder_.Assign(place_, value);
    }
  }

  const StageEmitter& emitter_;
  ir::Builder& builder_;
  const Result& result_;
  ScalarOp combiner_;
  ir::Type type_;
  bool is_row_;
  int place_;
};

// The accumulators of all reduced results of a stage.
class Accumulators {
 public:
  explicit Accumulators(const StageEmitter& emitter) : emitter_(emitter) {
    const schedule::StageSchedule& schedule = emitter.schedule();
    for (const Result& result : emitter.stage().results) {
      if (!result.combiner) continue;
      const DType own = emitter.stage().values[result.value].dtype;
      const DType wide =
          schedule.has_wide_accumulators ? fusion::WideAccumulatorType(*result.combiner, own) : own;
      Running& running = all_.emplace_back(Accumulator(emitter, result, wide));
      // A part of a product could overflow where the whole does not.
      if (wide != own && schedule.narrow_iterations > 1 && result.combiner == ScalarOp::kAdd) {
        running.part.emplace(emitter, result, own);
      }
    }
  }

  void Reset(const Point& point) const {
    for (const auto& [total, part] : all_) {
      total.Reset(point);
      if (part) part->Reset(point);
    }
  }

  // The group has an equal run of points for each of `columns` vectors of results.
  void Add(const std::vector<Point>& group, size_t columns = 1) const {
    const std::vector<StageEmitter::Values> values = emitter_.Emit(group);
    const size_t run = group.size() / columns;
    for (size_t first = 0; first < group.size(); first += run) {
      for (const auto& [total, part] : all_) {
        (part ? *part : total).Add({&group[first], run}, {&values[first], run});
      }
    }
  }

  // Runs `body` if narrow accumulators should join their totals before the iteration at `point`.
  void IfPartsAreDue(const Point& point, const std::function<void()>& body) const {
    const schedule::StageSchedule& schedule = emitter_.schedule();
    if (schedule.narrow_iterations == 1) return;
    const bool is_inner = schedule.pattern == schedule::StageSchedule::Pattern::kInnerReduction;
    const int axis = is_inner ? schedule.vector_axis : emitter_.stage().reduced.back().id;
    const Index start = point.coordinates[axis].Substitute(ir::kLane, 0);
    const Index iteration = start / (int64_t{schedule.unroll} * (is_inner ? schedule.lanes : 1));
    emitter_.builder().If(iteration % schedule.narrow_iterations, 0, body);
  }

  void AbsorbParts(const Point& point) const {
    for (const auto& [total, part] : all_) {
      if (part) total.Absorb(*part, point);
    }
  }

  // For accumulators in registers.
  void AbsorbIfDueAndAdd(const std::vector<Point>& group) const {
    IfPartsAreDue(group.front(), [&] { AbsorbParts(group.front()); });
    Add(group);
  }

  void StoreEachLane(const Point& point) const {
    AbsorbParts(point);
    for (const Running& running : all_) running.total.StoreEachLane(point);
  }

  void StoreCombinedLanes(const Point& point) const {
    AbsorbParts(point);
    for (const Running& running : all_) running.total.StoreCombinedLanes(point);
  }

 private:
  struct Running {
    Accumulator total;
    std::optional<Accumulator> part;  // What the latest iterations added, in the terms' own dtype.
  };

  const StageEmitter& emitter_;
  std::vector<Running> all_;
};

void ForEachVector(const StageEmitter& emitter, const Point& point, const PointBody& body) {
  Sweep(emitter.builder(), point, emitter.vector_axis(), emitter.schedule().lanes, 1,
        [&](const std::vector<Point>& group) { body(group.front()); });
}

// Goes through the reduced axes, several points of the last one at a time.
void ForEachRowGroup(const StageEmitter& emitter, const Point& point, const GroupBody& body) {
  const std::vector<Axis>& reduced = emitter.stage().reduced;
  ForEach(emitter.builder(), point, reduced, reduced.back().id, [&](const Point& plane) {
    Sweep(emitter.builder(), plane, reduced.back(), 1, emitter.schedule().unroll, body);
  });
}

}  // namespace

void LowerInnerReduction(const StageEmitter& emitter, const Point& task) {
  ir::Builder& builder = emitter.builder();
  const schedule::StageSchedule& schedule = emitter.schedule();
  const Accumulators accumulators(emitter);
  ForEachInner(builder, emitter.stage(), task, schedule::kNoAxis, [&](const Point& result) {
    accumulators.Reset(result);
    ForEach(builder, result, emitter.stage().reduced, schedule.vector_axis, [&](const Point& row) {
      Sweep(builder, row, emitter.vector_axis(), schedule.lanes, schedule.unroll,
            [&](const std::vector<Point>& group) { accumulators.AbsorbIfDueAndAdd(group); });
    });
    accumulators.StoreCombinedLanes(result);
  });
}

void LowerOuterReduction(const StageEmitter& emitter, const Point& task) {
  const Accumulators accumulators(emitter);
  const int vector_axis = emitter.schedule().vector_axis;
  ForEachInner(emitter.builder(), emitter.stage(), task, vector_axis, [&](const Point& row) {
    ForEachVector(emitter, row, [&](const Point& results) {
      accumulators.Reset(results);
      ForEachRowGroup(emitter, results, [&](const std::vector<Point>& group) {
        accumulators.AbsorbIfDueAndAdd(group);
      });
      accumulators.StoreEachLane(results);
    });
  });
}

void LowerOuterReductionByRows(const StageEmitter& emitter, const Point& task) {
  const Accumulators accumulators(emitter);
  const int vector_axis = emitter.schedule().vector_axis;
  const int row_axis = emitter.stage().reduced.back().id;
  const auto add_rows = [&](const std::vector<Point>& rows) {
    accumulators.IfPartsAreDue(rows.front(), [&] {
      ForEachVector(emitter, rows.front(), [&](const Point& at) { accumulators.AbsorbParts(at); });
    });
    const auto add_columns = [&](const std::vector<Point>& columns) {
      std::vector<Point> group;
      for (const Point& column : columns) {
        for (const Point& row : rows)
          group.push_back(column.With(row_axis, row.coordinates[row_axis]));
      }
      accumulators.Add(group, columns.size());
    };
    Sweep(emitter.builder(), rows.front(), emitter.vector_axis(), emitter.schedule().lanes,
          emitter.schedule().vectors_in_row, add_columns);
  };
  ForEachInner(emitter.builder(), emitter.stage(), task, vector_axis, [&](const Point& row) {
    ForEachVector(emitter, row, [&](const Point& results) { accumulators.Reset(results); });
    ForEachRowGroup(emitter, row, add_rows);
    ForEachVector(emitter, row, [&](const Point& results) { accumulators.StoreEachLane(results); });
  });
}

}  // namespace cinn::lower
