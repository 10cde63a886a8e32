#include "cinn/schedule/cpu/short_reductions.h"

#include <algorithm>
#include <utility>

#include "cinn/fusion/loop_fusion.h"
#include "cinn/schedule/cpu/vectorize.h"

namespace cinn::schedule {
namespace {

using fusion::Axis;
using fusion::NumPoints;
using fusion::Stage;
using Pattern = StageSchedule::Pattern;

// Bounds the code of all terms together.
constexpr int64_t kMaxWrittenCost = 160;

bool CanWriteOut(const Stage& stage, const StageSchedule& schedule) {
  const auto is_plain_result = [&](const fusion::Result& result) {
    return result.combiner && result.dtype == stage.values[result.value].dtype;
  };
  const auto is_whole = [](const Axis& axis) { return axis.count == axis.extent; };
  return schedule.pattern == Pattern::kOuterReduction && schedule.lanes > 1 &&
         NumPoints(stage.reduced) * stage.cost() <= kMaxWrittenCost &&
         stage.num_conditions() == 0 && std::ranges::all_of(stage.results, is_plain_result) &&
         std::ranges::all_of(stage.reduced, is_whole);
}

// Adds to `written` the stage's values at the reduced point `number`, and returns their positions.
std::vector<int> WriteTerm(Stage stage, int64_t number, Stage& written) {
  for (auto axis = stage.reduced.rbegin(); axis != stage.reduced.rend(); ++axis) {
    const int64_t coordinate = number % axis->extent;
    stage.ForEachIndex([&](Index& index) { index = index.Substitute(axis->id, coordinate); });
    number /= axis->extent;
  }
  return written.InternAll(std::move(stage.values));
}

Stage WriteOut(const Stage& stage) {
  Stage written{.inner = stage.inner};
  std::vector<std::vector<int>> terms(NumPoints(stage.reduced));
  for (int64_t number = 0; number < terms.size(); ++number) {
    terms[number] = WriteTerm(stage, number, written);
  }
  for (fusion::Result result : stage.results) {
    const ScalarOp combiner = *std::exchange(result.combiner, std::nullopt);
    // Starting from the identity gives a sum of negative zeros the sign that a loop would.
    int total = written.Intern({Identity(combiner, result.dtype), result.dtype});
    for (const std::vector<int>& term : terms) {
      total = written.Intern({fusion::Map{combiner, {term[result.value], total}}, result.dtype});
    }
    result.value = total;
    written.results.push_back(std::move(result));
  }
  return written;
}

bool CanShareLoopsWithNext(const Schedule& schedule, size_t position) {
  if (position + 1 == schedule.stages.size()) return false;
  const StageSchedule& plan = schedule.stages[position + 1];
  const Stage& next = schedule.kernel.stages[position + 1];
  // The next stage may overwrite a tile of which later points still need terms.
  const auto is_overwritten = [&](const fusion::Access& load) {
    return next.ResultIn(load.buffer) != nullptr;
  };
  return plan.pattern == Pattern::kPointwise &&
         plan.vector_axis == schedule.stages[position].vector_axis &&
         std::ranges::none_of(schedule.kernel.stages[position].loads(), is_overwritten);
}

}  // namespace

void WriteOutShortReductions(Schedule& schedule, const CpuInfo& cpu) {
  std::vector<Stage>& stages = schedule.kernel.stages;
  for (size_t position = 0; position < stages.size(); ++position) {
    if (!CanWriteOut(stages[position], schedule.stages[position])) continue;
    std::vector<Stage> joined = {WriteOut(stages[position])};
    const auto next = static_cast<ptrdiff_t>(position + 1);
    if (CanShareLoopsWithNext(schedule, position)) {
      joined.push_back(stages[next]);
      if (fusion::FuseLoops(joined, 1)) {
        stages.erase(stages.begin() + next);
        schedule.stages.erase(schedule.stages.begin() + next);
      }
    }
    stages[position] = std::move(joined.front());
    schedule.stages[position] =
        Vectorize(stages[position], schedule.kernel.next_axis++, cpu).schedule;
  }
}

}  // namespace cinn::schedule
