#include "cinn/lower/gpu/lower.h"

#include "cinn/lower/gpu/memory.h"
#include "cinn/lower/values.h"

namespace cinn::lower::gpu {
namespace {

using fusion::Result;
using Values = std::vector<ir::Value>;

constexpr int kNoAxis = -1;

class StageLowering {
 public:
  StageLowering(Thread& thread, Memory& memory, size_t position)
      : thread_(thread),
        memory_(memory),
        builder_(thread.builder()),
        stage_(thread.schedule().kernel.stages[position]),
        plan_(thread.schedule().stages[position]) {
    const int lanes = thread.schedule().layout.lanes * (plan_.shares_reduced ? 1 : plan_.lanes);
    for (const Result& result : stage_.results) {
      if (!result.combiner) continue;
      const ir::Type type{thread.schedule().AccumulatorType(position, result), lanes};
      accumulators_.push_back({result, *result.combiner, type, builder_.AddRegister(type)});
    }
  }

  void Lower() {
    memory_.BeginStage(stage_);
    const Point& outer = thread_.outer().point;
    if (stage_.loops().empty()) {
      LowerSinglePoint(outer);
    } else if (stage_.reduced.empty()) {
      thread_.Share(outer, stage_.inner, plan_.lanes, plan_.unroll, /*is_top_level=*/true,
                    [&](const std::vector<Piece>& pieces) { Emit(pieces); });
    } else if (plan_.shares_reduced) {
      ForEach(builder_, outer, stage_.inner, kNoAxis,
              [&](const Point& point) { ReduceTogether(point); });
    } else if (stage_.inner.empty()) {
      // Every member computes the result, and the first stores it.
      ReduceAlone({outer, {thread_.member() - 1}});
    } else {
      thread_.Share(outer, stage_.inner, plan_.lanes, 1, /*is_top_level=*/false,
                    [&](const std::vector<Piece>& pieces) { ReduceAlone(pieces.front()); });
    }
  }

 private:
  struct Accumulator {
    const Result& result;
    ScalarOp combiner;
    ir::Type type;
    int place;
  };

  Values ValuesAt(const Piece& piece) {
    const auto load = [&](const fusion::Access& access) { return memory_.Load(access, piece); };
    return EmitValues(builder_, stage_, piece.point, load, MathFeatures());
  }

  // All loads come before any store, so that they are in flight together.
  std::vector<Values> Emit(const std::vector<Piece>& pieces) {
    std::vector<Values> values;
    values.reserve(pieces.size());
    for (const Piece& piece : pieces) values.push_back(ValuesAt(piece));
    for (size_t step = 0; step < pieces.size(); ++step) {
      for (const Result& result : stage_.results) {
        if (!result.combiner)
          memory_.Store(result.destination, pieces[step], values[step][result.value]);
      }
    }
    return values;
  }

  // Every member computes it, which is quicker than waiting for one.
  void LowerSinglePoint(const Point& point) {
    const Values values = ValuesAt({point});
    for (const Result& result : stage_.results) {
      memory_.StoreOnce(result.destination, point, values[result.value]);
    }
  }

  void Reset() {
    for (const Accumulator& sum : accumulators_) {
      builder_.Assign(sum.place,
                      builder_.Constant(sum.type, Identity(sum.combiner, sum.type.dtype)));
    }
  }

  // What a piece adds to a reduction that the members share.
  ir::Value SharedTerm(const Accumulator& sum, const Piece& piece, ir::Value value) {
    if (piece.point.lanes > sum.type.lanes) {
      value = CombineLanes(builder_, sum.combiner, builder_.Splat(value, piece.point.lanes));
    }
    for (const Index& excess : piece.excesses) {
      value = Select(builder_.IndexValue(excess, 1) < 0, value,
                     Identity(sum.combiner, value.type().dtype));
    }
    return value;
  }

  void Accumulate(const std::vector<Piece>& pieces) {
    const std::vector<Values> values = Emit(pieces);
    for (const Accumulator& sum : accumulators_) {
      Values terms;
      for (size_t step = 0; step < pieces.size(); ++step) {
        const ir::Value value = values[step][sum.result.value];
        terms.push_back(plan_.shares_reduced ? SharedTerm(sum, pieces[step], value) : value);
      }
      if (!stage_.is_ordered) terms = {CombinePairwise(sum.combiner, terms).Cast(sum.type.dtype)};
      builder_.Assign(sum.place, CombineInOrder(sum.combiner, builder_.Read(sum.place), terms));
    }
  }

  void ReduceTogether(const Point& point) {
    Reset();
    thread_.Share(point, stage_.reduced, plan_.lanes, plan_.unroll, stage_.inner.empty(),
                  [&](const std::vector<Piece>& pieces) { Accumulate(pieces); });
    for (const Accumulator& sum : accumulators_) {
      const ir::Value total = memory_.CombineMembers(sum.combiner, builder_.Read(sum.place));
      memory_.StoreOnce(sum.result.destination, point, total.Cast(sum.result.dtype));
    }
  }

  // Each member has results of its own.
  void ReduceAlone(const Piece& results) {
    const auto accumulate = [&](const std::vector<Point>& rows) {
      std::vector<Piece> pieces;
      pieces.reserve(rows.size());
      for (const Point& row : rows) pieces.push_back({row, results.excesses});
      Accumulate(pieces);
    };
    Reset();
    const fusion::Axis& last = stage_.reduced.back();
    ForEach(builder_, results.point, stage_.reduced, last.id,
            [&](const Point& plane) { Sweep(builder_, plane, last, 1, plan_.unroll, accumulate); });
    for (const Accumulator& sum : accumulators_) {
      memory_.Store(sum.result.destination, results,
                    builder_.Read(sum.place).Cast(sum.result.dtype));
    }
  }

  Thread& thread_;
  Memory& memory_;
  ir::Builder& builder_;
  const fusion::Stage& stage_;
  const schedule::gpu::StageSchedule& plan_;
  std::vector<Accumulator> accumulators_;
};

}  // namespace

ir::Function LowerKernel(const schedule::gpu::Schedule& schedule) {
  ir::Builder builder;
  ir::Function function = builder.Finish(schedule.blocks(), [&](const Index& block) {
    Thread thread(builder, schedule, block);
    Memory memory(thread);
    for (size_t position = 0; position < schedule.stages.size(); ++position) {
      StageLowering(thread, memory, position).Lower();
    }
    memory.EndTask();
  });
  function.threads = schedule.layout.threads();
  function.cycles = schedule.cycles;
  return function;
}

}  // namespace cinn::lower::gpu
