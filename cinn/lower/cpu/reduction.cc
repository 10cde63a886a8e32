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
  Accumulator(const StageEmitter& emitter, const Result& result)
      : emitter_(emitter),
        builder_(emitter.builder()),
        result_(result),
        combiner_(result.combiner.value()) {
    const schedule::StageSchedule& schedule = emitter.schedule();
    const DType dtype = emitter.stage().values[result.value].dtype;
    type_ = {schedule.has_wide_accumulators ? fusion::WideAccumulatorType(combiner_, dtype) : dtype,
             schedule.lanes};
    is_row_ = schedule.pattern == schedule::StageSchedule::Pattern::kOuterReductionByRows;
    place_ = is_row_ ? builder_.AddBuffer({ir::Buffer::Role::kScratch, type_.dtype,
                                           RoundUp(emitter.vector_axis().extent, type_.lanes)})
                     : builder_.AddRegister(type_);
  }

  void Reset(const Point& point) const {
    Write(point, builder_.Constant(type_, Identity(combiner_, type_.dtype)));
  }

  // Combining a group's values pairwise first leaves one step that waits for the running value.
  void Add(const std::vector<Point>& group, const std::vector<StageEmitter::Values>& values) const {
    std::vector<ir::Value> terms;
    terms.reserve(group.size());
    for (size_t member = 0; member < group.size(); ++member) {
      terms.push_back(WithoutIdleLanes(values[member][result_.value], group[member].active));
    }
    if (!emitter_.stage().is_ordered) terms = {CombinePairwise(combiner_, terms).Cast(type_.dtype)};
    Write(group.front(), CombineInOrder(combiner_, Read(group.front()), terms));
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
    for (const Result& result : emitter.stage().results) {
      if (result.combiner) all_.emplace_back(emitter, result);
    }
  }

  void Reset(const Point& point) const {
    for (const Accumulator& one : all_) one.Reset(point);
  }

  void Add(const std::vector<Point>& group) const {
    const std::vector<StageEmitter::Values> values = emitter_.Emit(group);
    for (const Accumulator& one : all_) one.Add(group, values);
  }

  void StoreEachLane(const Point& point) const {
    for (const Accumulator& one : all_) one.StoreEachLane(point);
  }

  void StoreCombinedLanes(const Point& point) const {
    for (const Accumulator& one : all_) one.StoreCombinedLanes(point);
  }

 private:
  const StageEmitter& emitter_;
  std::vector<Accumulator> all_;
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
            [&](const std::vector<Point>& group) { accumulators.Add(group); });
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
      ForEachRowGroup(emitter, results,
                      [&](const std::vector<Point>& group) { accumulators.Add(group); });
      accumulators.StoreEachLane(results);
    });
  });
}

void LowerOuterReductionByRows(const StageEmitter& emitter, const Point& task) {
  const Accumulators accumulators(emitter);
  const int vector_axis = emitter.schedule().vector_axis;
  const int row_axis = emitter.stage().reduced.back().id;
  const auto add_rows = [&](const std::vector<Point>& rows) {
    ForEachVector(emitter, rows.front(), [&](const Point& first) {
      std::vector<Point> group;
      group.reserve(rows.size());
      for (const Point& row : rows)
        group.push_back(first.With(row_axis, row.coordinates[row_axis]));
      accumulators.Add(group);
    });
  };
  ForEachInner(emitter.builder(), emitter.stage(), task, vector_axis, [&](const Point& row) {
    ForEachVector(emitter, row, [&](const Point& results) { accumulators.Reset(results); });
    ForEachRowGroup(emitter, row, add_rows);
    ForEachVector(emitter, row, [&](const Point& results) { accumulators.StoreEachLane(results); });
  });
}

}  // namespace cinn::lower
