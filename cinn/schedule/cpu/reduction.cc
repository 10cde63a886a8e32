#include "cinn/schedule/cpu/reduction.h"

#include <algorithm>
#include <bit>

#include "cinn/common/arithmetic.h"
#include "cinn/schedule/cpu/unrolling.h"
#include "cinn/schedule/long_reductions.h"

namespace cinn::schedule {
namespace {

using fusion::Axis;
using fusion::NumPoints;
using fusion::Stage;
using Pattern = StageSchedule::Pattern;

// So few rows are as many streams, which the prefetchers can follow.
constexpr int64_t kMaxRowsInRegisters = 16;

// Bounds the accumulators of kOuterReductionByRows to what the cache holds.
constexpr int64_t kMaxRowLength = 8192;

constexpr int kMaxUnrolledRows = 8;

constexpr int kNarrowIterations = 16;

// An iteration of a long reduction adds to float64. After a math function, that would lengthen a
// chain of steps which already waits on latency.
void PlanAccumulators(const Stage& stage, int64_t rows, int64_t iterations_in_row,
                      StageSchedule& schedule) {
  schedule.has_wide_accumulators = !stage.is_ordered && rows * iterations_in_row > kMaxNarrowSteps;
  if (schedule.has_wide_accumulators && iterations_in_row >= kNarrowIterations &&
      HasMathFunction(stage)) {
    schedule.narrow_iterations = kNarrowIterations;
  }
}

void PlanOuterReduction(const Stage& stage, const Axis& row, StageSchedule& schedule,
                        const CpuInfo& cpu) {
  const int64_t rows = stage.reduced.back().extent;
  const int most_rows = MaxRowUnroll(stage, cpu);
  const bool has_few_rows = NumPoints(stage.reduced) <= kMaxRowsInRegisters;
  const bool is_by_rows =
      !has_few_rows && row.extent > schedule.lanes && row.extent <= kMaxRowLength;
  schedule.pattern = is_by_rows ? Pattern::kOuterReductionByRows : Pattern::kOuterReduction;
  schedule.unroll =
      has_few_rows && rows <= most_rows
          ? static_cast<int>(rows)
          : static_cast<int>(std::bit_floor<unsigned>(std::min(most_rows, kMaxUnrolledRows)));
  // A loop over only two vectors keeps too few of a math function's chains in flight.
  if (is_by_rows && row.extent <= 2 * schedule.lanes && schedule.unroll == 4 &&
      HasMathFunction(stage)) {
    schedule.vectors_in_row = 2;
    schedule.unroll = 3;
  }
}

}  // namespace

double PlanReduction(const Stage& stage, StageSchedule& schedule, const CpuInfo& cpu) {
  const auto results =
      static_cast<double>(NumPoints(stage.inner)) *
      static_cast<double>(std::ranges::count_if(
          stage.results, [](const auto& result) { return result.combiner.has_value(); }));
  const int64_t length = NumPoints(stage.reduced);
  if (const Axis* axis = fusion::FindAxis(stage.reduced, schedule.vector_axis)) {
    schedule.pattern = Pattern::kInnerReduction;
    const int64_t steps = CeilDiv(axis->extent, int64_t{schedule.lanes} * schedule.unroll);
    PlanAccumulators(stage, length / axis->extent, steps, schedule);
    // Each halving of the lanes is a shuffle and a combination, which wait for each other.
    return results * 4 * std::countr_zero<unsigned>(schedule.lanes);
  }
  const Axis& row = *fusion::FindAxis(stage.inner, schedule.vector_axis);
  PlanOuterReduction(stage, row, schedule, cpu);
  const int64_t rows = stage.reduced.back().extent;
  PlanAccumulators(stage, length / rows, CeilDiv(rows, schedule.unroll), schedule);
  return 0;
}

}  // namespace cinn::schedule
