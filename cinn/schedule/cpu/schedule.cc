#include "cinn/schedule/cpu/schedule.h"

#include <algorithm>

#include "cinn/fusion/axes.h"
#include "cinn/schedule/cpu/cache_hints.h"
#include "cinn/schedule/cpu/contraction.h"
#include "cinn/schedule/cpu/contraction_model.h"
#include "cinn/schedule/cpu/contraction_tasks.h"
#include "cinn/schedule/cpu/cutoffs.h"
#include "cinn/schedule/cpu/demand.h"
#include "cinn/schedule/cpu/filter_tasks.h"
#include "cinn/schedule/cpu/machine_model.h"
#include "cinn/schedule/cpu/short_reductions.h"
#include "cinn/schedule/cpu/tile_reuse.h"
#include "cinn/schedule/cpu/tiling.h"
#include "cinn/schedule/cpu/traffic.h"
#include "cinn/schedule/cpu/transpose.h"
#include "cinn/schedule/cpu/vectorize.h"
#include "cinn/schedule/long_reductions.h"

namespace cinn::schedule {
namespace {

using fusion::ClosedKernel;
using fusion::NumPoints;

constexpr double kInstructionsPerCycle = 2;
constexpr double kClearGain = 0.95;

// Work below this gains nothing from being cut up for the threads' sake.
constexpr double kMinSharedCycles = 8 * kForkCycles;

// Pieces of a split reduction.
constexpr double kPieceCycles = 32000;
constexpr int64_t kMaxPieces = 256;

// Fusing kernels with less scalar work than this always pays.
constexpr double kNegligibleWork = 4000;

// A plain sum of products takes at least this many times as long as one in register tiles.
constexpr double kPlainSumSlowdown = 6;
constexpr double kArithmeticLeftOut = 0.7;

// A tiled and vectorised kernel, with what the model makes of it.
struct Candidate {
  Schedule schedule;
  bool is_scattered = false;
  Traffic traffic;

  int64_t tasks() const { return NumPoints(schedule.kernel.outer); }
  double TimeWith(int64_t tasks) const {
    const double cores = Real(std::min<int64_t>(kCores, tasks));
    return std::min(schedule.cycles, schedule.cycles / cores + kForkCycles);
  }
};

// `stages` holds the first stages' schedules, if they have one already.
Candidate Complete(ClosedKernel kernel, std::vector<VectorizedStage> stages, const CpuInfo& cpu) {
  Candidate candidate{.traffic = MeasureTraffic(kernel, cpu)};
  while (stages.size() < kernel.stages.size()) {
    stages.push_back(Vectorize(kernel.stages[stages.size()], kernel.next_axis++, cpu));
  }
  double instructions = 0;
  for (const VectorizedStage& stage : stages) {
    instructions += stage.instructions * static_cast<double>(NumPoints(kernel.outer));
    candidate.is_scattered = candidate.is_scattered || stage.is_scattered;
    candidate.schedule.stages.push_back(stage.schedule);
  }
  candidate.schedule.cycles = instructions / kInstructionsPerCycle + candidate.traffic.cycles;
  candidate.schedule.kernel = std::move(kernel);
  return candidate;
}

bool IsWorthVectorizing(const ClosedKernel& kernel, const fusion::Axis& axis) {
  if (!CanMoveInward(kernel, axis.id)) return false;
  if (axis.id == kernel.outer.back().id) return true;
  return std::ranges::any_of(kernel.stages, [&](const fusion::Stage& stage) {
    return std::ranges::any_of(stage.accesses(), [&](const fusion::Access& access) {
      return std::abs(access.offset.Stride(axis.id)) == 1;
    });
  });
}

std::vector<Candidate> Candidates(const ClosedKernel& kernel, int64_t min_tasks,
                                  const CpuInfo& cpu) {
  std::vector<Candidate> candidates;
  if (CanBlockForFilter(kernel)) {
    ClosedKernel blocked = kernel;
    BlockForFilter(blocked, cpu);
    candidates.push_back(Complete(std::move(blocked), {}, cpu));
  }

  // The stages' own loops fill the vectors.
  ClosedKernel batched = kernel;
  BatchTasks(batched, kernel.next_axis, cpu);
  candidates.push_back(Complete(std::move(batched), {}, cpu));

  // An outer axis fills them.
  for (const fusion::Axis& axis : kernel.outer) {
    if (!IsWorthVectorizing(kernel, axis)) continue;
    ClosedKernel tiled = kernel;
    TileForVectors(tiled, axis.id, min_tasks, cpu);
    BatchTasks(tiled, kernel.next_axis, cpu);
    candidates.push_back(Complete(tiled, {}, cpu));
    if (StageShortRows(tiled)) candidates.push_back(Complete(std::move(tiled), {}, cpu));

    ClosedKernel staged = kernel;
    std::vector<VectorizedStage> copies = StageTransposedOperands(staged, axis.id, cpu);
    if (!copies.empty()) candidates.push_back(Complete(std::move(staged), std::move(copies), cpu));
  }
  return candidates;
}

// Earlier candidates are simpler, so a later one must be clearly better.
template <typename Measure>
Candidate Best(std::vector<Candidate> candidates, Measure measure) {
  Candidate* best = &candidates.front();
  for (Candidate& candidate : candidates) {
    if (measure(candidate) < kClearGain * measure(*best)) best = &candidate;
  }
  return std::move(*best);
}

// The least work, however few tasks that leaves.
Candidate LeastWork(const ClosedKernel& kernel, const CpuInfo& cpu) {
  return Best(Candidates(kernel, 1, cpu), [](const Candidate& one) { return one.schedule.cycles; });
}

bool LacksTasks(const Candidate& candidate) {
  return candidate.tasks() < kEnoughTasks && candidate.schedule.cycles > kMinSharedCycles;
}

// Gives up long runs for more tasks where that is quicker.
Candidate Quickest(const ClosedKernel& kernel, Candidate least_work, const CpuInfo& cpu) {
  if (!LacksTasks(least_work)) return least_work;
  std::vector<Candidate> candidates = Candidates(kernel, kCores, cpu);
  candidates.push_back(std::move(least_work));
  return Best(std::move(candidates),
              [](const Candidate& one) { return one.TimeWith(one.tasks()); });
}

// The least that the kernel's contractions can take, however they are fused.
double ArithmeticCycles(const ClosedKernel& kernel, const CpuInfo& cpu) {
  double cycles = 0;
  for (const fusion::Stage& stage : kernel.stages) {
    if (stage.is_contraction) cycles += ArithmeticCycles(kernel, stage, cpu);
  }
  return cycles;
}

// Contractions of a few rows and columns may do better as plain sums, vectorised along a batch.
std::optional<Candidate> PlainSumsBelow(double cycles, const ClosedKernel& kernel,
                                        const CpuInfo& cpu) {
  if (cycles < kPlainSumSlowdown * ArithmeticCycles(kernel, cpu)) return std::nullopt;
  Candidate plain = LeastWork(kernel, cpu);
  if (plain.schedule.cycles >= cycles) return std::nullopt;
  return plain;
}

Candidate CompleteBlocks(ClosedKernel kernel, double cycles, const CpuInfo& cpu) {
  StopAtCutoffs(kernel);
  OverwriteSpentTiles(kernel);
  Candidate candidate{.schedule = {.cycles = cycles}, .traffic = MeasureTraffic(kernel, cpu)};
  for (size_t position = 0; position < kernel.stages.size(); ++position) {
    fusion::Stage& stage = kernel.stages[position];
    const auto tiled =
        stage.is_contraction ? ScheduleContraction(kernel, position, cpu) : std::nullopt;
    candidate.schedule.stages.push_back(tiled ? *tiled
                                              : Vectorize(stage, kernel.next_axis++, cpu).schedule);
  }
  candidate.schedule.kernel = std::move(kernel);
  return candidate;
}

Candidate OnDemand(const ClosedKernel& kernel, const CpuInfo& cpu) {
  ClosedKernel blocked = WithoutFirstStage(kernel);
  if (!blocked.has_contraction()) {
    BlockForFilter(blocked, cpu);
    PrependDemanded(kernel.stages.front(), blocked);
    return Complete(std::move(blocked), {}, cpu);
  }
  const double cycles = BlockForContractions(blocked, cpu).cycles;
  PrependDemanded(kernel.stages.front(), blocked);
  return CompleteBlocks(std::move(blocked), cycles, cpu);
}

Candidate BestCandidate(const ClosedKernel& kernel, const CpuInfo& cpu) {
  if (kernel.stages.front().is_on_demand) return OnDemand(kernel, cpu);
  if (!kernel.has_contraction()) return Quickest(kernel, LeastWork(kernel, cpu), cpu);
  ClosedKernel blocked = kernel;
  const double cycles = BlockForContractions(blocked, cpu).cycles;
  if (auto plain = PlainSumsBelow(cycles, kernel, cpu))
    return Quickest(kernel, std::move(*plain), cpu);
  return CompleteBlocks(std::move(blocked), cycles, cpu);
}

std::optional<fusion::Split> SplitFor(const ClosedKernel& kernel, const Candidate& least_work) {
  if (!LacksTasks(least_work) || !CanSplit(kernel)) return std::nullopt;
  const double task_cycles = least_work.schedule.cycles / static_cast<double>(least_work.tasks());
  const auto pieces =
      static_cast<int64_t>(std::min<double>(task_cycles / kPieceCycles, kMaxPieces));
  return SplitInto(kernel, std::max<int64_t>(pieces, 2));
}

std::string_view DrawbackOf(const Candidate& candidate, int64_t tasks) {
  if (tasks < kCores) return "have too few independent pieces for the threads";
  if (candidate.is_scattered) return "have operands that are contiguous along different axes";
  if (candidate.traffic.has_short_runs) return "go through memory in short runs";
  return "take longer than the two apart";
}

int64_t PiecesOf(const ClosedKernel& kernel, const std::optional<fusion::Split>& split) {
  if (!split) return 1;
  return fusion::FindAxis(kernel.stages.front().reduced, split->axis)->extent / split->length;
}

// Blocks are chosen as if the other stages used whole vectors. Returns what they take beyond that.
double ScatteringCycles(ClosedKernel blocked, const CpuInfo& cpu) {
  double instructions = 0;
  for (fusion::Stage& stage : blocked.stages) {
    if (stage.is_contraction) continue;
    const VectorizedStage vectorized = Vectorize(stage, blocked.next_axis++, cpu);
    if (vectorized.is_scattered) instructions += vectorized.instructions;
  }
  return instructions * static_cast<double>(NumPoints(blocked.outer)) / kInstructionsPerCycle;
}

// Leaves out most of the arithmetic itself, beside which a poor merge would seem to cost little.
fusion::Estimate EstimateContractions(const ClosedKernel& kernel, const CpuInfo& cpu) {
  ClosedKernel blocked = kernel;
  auto [cycles, time] = BlockForContractions(blocked, cpu);
  time += ScatteringCycles(std::move(blocked), cpu) / kCores;
  if (const auto plain = PlainSumsBelow(cycles, kernel, cpu)) {
    time = std::min(time, plain->TimeWith(plain->tasks()));
  }
  if (SplitContraction(kernel, cpu)) {
    // The split does not help the later stages, which become a kernel of their own.
    const double later =
        kernel.stages.size() > 1 ? EstimateKernel(WithoutFirstStage(kernel), cpu).cycles : 0;
    time = std::min(time, cycles / kCores + kForkCycles + later);
  }
  return {time - kArithmeticLeftOut * ArithmeticCycles(kernel, cpu) / kCores,
          "cut its products into blocks that reuse less or share worse among the threads"};
}

}  // namespace

Schedule ScheduleKernel(const ClosedKernel& kernel, const CpuInfo& cpu) {
  Candidate best = BestCandidate(kernel, cpu);
  WriteOutShortReductions(best.schedule, cpu);
  AddCacheHints(best.schedule, best.traffic, cpu);
  return std::move(best.schedule);
}

fusion::Estimate EstimateKernel(const ClosedKernel& kernel, const CpuInfo& actual_cpu) {
  if (kernel.work() <= kNegligibleWork) return {};
  // What passes between the stages is still in memory's order. As a tile, it will need no masks.
  CpuInfo cpu = actual_cpu;
  cpu.has_fast_masked_stores = true;
  if (kernel.has_contraction()) return EstimateContractions(kernel, cpu);
  Candidate best = LeastWork(kernel, cpu);
  const auto split = SplitFor(kernel, best);
  if (!split) best = Quickest(kernel, std::move(best), cpu);
  const int64_t tasks = best.tasks() * PiecesOf(kernel, split);
  return {best.TimeWith(tasks), DrawbackOf(best, tasks)};
}

bool GainsOnDemand(const ClosedKernel& kernel, const CpuInfo& cpu) {
  if (!DemandsBoxes(kernel)) return false;
  const ClosedKernel consumer = WithoutFirstStage(kernel);
  ClosedKernel blocked = consumer;
  if (consumer.has_contraction()) {
    if (PlainSumsBelow(BlockForContractions(blocked, cpu).cycles, consumer, cpu)) return false;
  } else {
    if (!CanBlockForFilter(consumer)) return false;
    BlockForFilter(blocked, cpu);
  }
  const fusion::Stage& producer = kernel.stages.front();
  PrependDemanded(producer, blocked);

  const fusion::BufferId passed = producer.results.front().destination.buffer;
  const double stored_bytes = Real(BytesOf(kernel.buffers[passed]));
  const double tile_bytes = Real(BytesOf(blocked.buffers[passed]));
  const double repeated_bytes = tile_bytes * Real(NumPoints(blocked.outer)) - stored_bytes;
  const double repeating =
      repeated_bytes / cpu.vector_bytes * producer.cost() / kInstructionsPerCycle;
  return tile_bytes <= Real(cpu.l2_bytes / 3) && repeating < 2 * stored_bytes / kBytesPerCycle;
}

std::optional<fusion::Split> ChooseSplit(const ClosedKernel& kernel, const CpuInfo& cpu) {
  if (!CanSplit(kernel) || kernel.work() <= kNegligibleWork) return std::nullopt;
  if (kernel.has_contraction()) return SplitContraction(kernel, cpu);
  return SplitFor(kernel, LeastWork(kernel, cpu));
}

}  // namespace cinn::schedule
