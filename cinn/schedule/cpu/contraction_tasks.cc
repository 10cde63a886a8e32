#include "cinn/schedule/cpu/contraction_tasks.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <set>

#include "cinn/common/arithmetic.h"
#include "cinn/fusion/axes.h"
#include "cinn/schedule/cpu/contraction_model.h"
#include "cinn/schedule/cpu/cutoffs.h"
#include "cinn/schedule/cpu/machine_model.h"
#include "cinn/schedule/long_reductions.h"
#include "cinn/schedule/pieces.h"

namespace cinn::schedule {
namespace {

using fusion::Axis;
using fusion::ClosedKernel;
using fusion::NumPoints;
using fusion::Stage;

// The numbers of rows, and of columns, that are tried for a task.
constexpr int64_t kSides[] = {16, 32, 64, 128, 192, 256, 384, 512, 1024};

// A slightly slower cut is preferred if it would also keep many more cores busy.
constexpr double kManyCores = 64;
constexpr double kWeightOfManyCores = 0.15;
// A task this long reuses all it can, so making it longer only leaves cores idle.
constexpr double kLongTaskCycles = 4e6;

constexpr double kRunStartCycles = 32;
// From a row's last vectors until their lanes are combined.
constexpr double kRowEndCycles = 64;
// A product and an addition with no reuse in registers.
constexpr double kPlainCyclesPerVector = 3;

constexpr int64_t kMinSplitPiece = 1024;
constexpr int64_t kMaxSplitPieces = 32;
constexpr double kTolerableOverhead = 1.5;

// The length of equal pieces of at most about `longest`, in whole tiles where it is that long.
int64_t PieceLength(int64_t extent, int64_t longest, const CpuInfo& cpu) {
  const int64_t length = EvenPiece(extent, longest);
  const auto granule =
      std::min<int64_t>(cpu.vector_bytes, static_cast<int64_t>(std::bit_floor<uint64_t>(longest)));
  return std::min(extent, longest >= kSides[0] ? RoundUp(length, granule) : length);
}

struct Blocking {
  TaskExtents task;
  TileLayout layout;
  BlockedCost cost;
  double rank = 0;  // The lowest is best.
};

// The time stays the lesser of the two, since a better rank means that the rest is misjudged.
Blocking Better(Blocking first, Blocking second) {
  const double time = std::min(first.cost.time, second.cost.time);
  Blocking& better = second.rank < first.rank ? second : first;
  better.cost.time = time;
  return std::move(better);
}

class Search {
 public:
  Search(const ClosedKernel& kernel, TileLayout layout, const CpuInfo& cpu)
      : kernel_(kernel), layout_(layout), cpu_(cpu) {
    for (const Stage& stage : kernel.stages) {
      for (const Axis& axis : stage.inner) least_[axis.id] = axis.extent;
      if (stage.is_contraction) contractions_.emplace_back(kernel, stage, layout);
    }
    for (const Axis& axis : kernel.outer) least_[axis.id] = 1;
  }

  Blocking Best() const {
    std::set<TaskExtents> options;
    const auto& [left, right] = contractions_.front().factors;
    for (const int64_t rows : kSides) {
      for (const int64_t columns : kSides) {
        TaskExtents task = least_;
        Widen(task, left.axes, rows);
        Widen(task, right.axes, columns);
        options.insert(std::move(task));
      }
    }
    std::optional<Blocking> best;
    const double first_reads = FirstReadCycles();
    for (const TaskExtents& task : options) {
      const double cycles = TaskCycles(task) * WholeTasks(task) + first_reads;
      const double waiting = WaitingCycles(task) * WholeTasks(task);
      const double rank = Time((cycles + waiting) * ShareBeforeCutoffs(kernel_, task), task);
      const Blocking option{task, layout_, {cycles, Time(cycles, task)}, rank};
      best = best ? Better(*std::move(best), option) : option;
    }
    return *std::move(best);
  }

  // What passes between the stages will be a tile, unless another kernel needs it too.
  double FirstReadCycles() const {
    double bytes = 0;
    for (fusion::BufferId id = 0; id < kernel_.buffers.size(); ++id) {
      if (kernel_.ResultIn(id) != nullptr && kernel_.Loads(id)) continue;
      bytes += Real(BytesOf(kernel_.buffers[id]));
    }
    return bytes / kBytesPerCycle;
  }

 private:
  // Takes about `points` of the outer ones among `axes`, from the innermost outwards.
  void Widen(TaskExtents& task, const std::vector<Axis>& axes, int64_t points) const {
    for (auto axis = axes.rbegin(); axis != axes.rend() && points > 1; ++axis) {
      if (fusion::FindAxis(kernel_.outer, axis->id) != nullptr) {
        if (!CanMoveInward(kernel_, axis->id)) continue;
        task[axis->id] = PieceLength(axis->extent, points, cpu_);
      }
      points /= task[axis->id];
    }
  }

  // A short last piece counts for its share.
  double WholeTasks(const TaskExtents& task) const {
    double tasks = 1;
    for (const Axis& axis : kernel_.outer) tasks *= Real(axis.extent) / Real(task.at(axis.id));
    return tasks;
  }

  double Time(double cycles, const TaskExtents& task) const {
    int64_t tasks = 1;
    for (const Axis& axis : kernel_.outer) tasks *= CeilDiv(axis.extent, task.at(axis.id));
    const double each = cycles / WholeTasks(task);
    const double on_few =
        std::min(each * Real(CeilDiv(tasks, int64_t{kCores})), cycles / kCores + each / 3);
    const double on_many = std::max(each, cycles / kManyCores);
    const double too_long = std::max(0.0, each - std::max(kLongTaskCycles, cycles / kManyCores));
    return std::min(cycles, on_few + kWeightOfManyCores * (on_many + 3 * too_long) + kForkCycles);
  }

  int64_t OuterPointsIn(const TaskExtents& task) const {
    int64_t points = 1;
    for (const Axis& axis : kernel_.outer) points *= task.at(axis.id);
    return points;
  }

  // The results that a task writes without a gap.
  int64_t RunOfResults(const TaskExtents& task) const {
    int64_t run = NumPoints(kernel_.stages.back().inner);
    for (const Axis& axis : std::views::reverse(kernel_.outer)) {
      run *= task.at(axis.id);
      if (task.at(axis.id) < axis.extent) break;
    }
    return run;
  }

  // A contraction slows down once its blocks crowd the cache, through which other operands stream.
  double WithCrowding(const RegisterTile& tile, const Stage& stage, double result_bytes) const {
    const bool revisits_sums = tile.block_depth < NumPoints(stage.reduced);
    const double bytes = Real(tile.held_bytes) + (revisits_sums ? result_bytes : 0);
    const double excess = std::clamp(bytes / (0.5 * Real(cpu_.l2_bytes)) - 1, 0.0, 8.0);
    return tile.cycles * (1 + 0.15 * excess);
  }

  // What the reductions before a contraction take beyond their instructions: a tile that leaves
  // a level of the cache, and rows that end in steps which wait for each other. Other kernels are
  // not charged for these, so they only rank this one's blockings.
  double WaitingCycles(const TaskExtents& task) const {
    const int64_t points = OuterPointsIn(task);
    const bool has_rows_in_lanes = layout_ != TileLayout::kStacked && points >= kSides[0];
    double cycles = 0;
    for (const Stage& stage : BeforeLastProduct(kernel_)) {
      if (stage.is_contraction || stage.reduced.empty()) continue;
      const double bytes =
          Real(points) * Real(NumPoints(stage.loops()) * SizeOf(stage.results.front().dtype));
      const double spilled = std::max(0.0, bytes - Real(cpu_.l1_bytes / 4));
      cycles += spilled / cpu_.vector_bytes / kVectorsPerCycleFromL2;
      cycles += std::max(0.0, bytes - Real(cpu_.l2_bytes)) / kBytesPerCycle;
      if (!has_rows_in_lanes) cycles += Real(points * NumPoints(stage.inner)) * kRowEndCycles;
    }
    return cycles;
  }

  double TaskCycles(const TaskExtents& task) const {
    const double points = Real(OuterPointsIn(task));
    double cycles = 0;
    double passed_bytes = 0;  // From stage to stage, each of which overwrites the last.
    int64_t held_bytes = 0;
    auto contraction = contractions_.begin();
    for (const Stage& stage : kernel_.stages) {
      const int element_bytes = SizeOf(stage.results.front().dtype);
      const double vectors =
          points * Real(NumPoints(stage.loops()) * element_bytes) / cpu_.vector_bytes;
      const double result_bytes = points * Real(NumPoints(stage.inner) * element_bytes);
      if (&stage != &kernel_.stages.back()) passed_bytes = std::max(passed_bytes, result_bytes);
      if (!stage.is_contraction) {
        cycles += vectors * stage.cost() / 2;
      } else if (const auto tile = ChooseRegisterTile(*contraction++, task, cpu_)) {
        cycles += WithCrowding(*tile, stage, result_bytes);
        held_bytes = std::max(held_bytes, tile->held_bytes);
      } else {
        cycles += vectors * kPlainCyclesPerVector;
      }
    }
    // What does not fit goes out and comes back, as it would between kernels.
    const double spilled = passed_bytes + Real(held_bytes) - 0.5 * Real(cpu_.l2_bytes);
    const double results = points * Real(NumPoints(kernel_.stages.back().inner));
    return cycles + std::clamp(spilled, 0.0, passed_bytes) * 2 / kBytesPerCycle +
           results / Real(RunOfResults(task)) * kRunStartCycles;
  }

  const ClosedKernel& kernel_;
  TileLayout layout_;
  const CpuInfo& cpu_;
  std::vector<Contraction> contractions_;
  TaskExtents least_;
};

// Tiles follow the order of the largest result, as far as the last outer axis decides it.
TileLayout LayoutOfResults(const ClosedKernel& kernel) {
  int64_t largest = 0;
  bool is_contiguous = false;
  for (const Stage& stage : kernel.stages) {
    for (const fusion::Result& result : stage.results) {
      const auto& [buffer, offset] = result.destination;
      if (kernel.IsTile(buffer) || kernel.buffers[buffer].size < largest) continue;
      largest = kernel.buffers[buffer].size;
      is_contiguous = offset.Stride(kernel.outer.back().id) == 1;
    }
  }
  return is_contiguous ? TileLayout::kInterleaved : TileLayout::kStacked;
}

// Whether the stages that do not contract could all have their vectors along the last outer axis.
bool CanInterleave(const ClosedKernel& kernel, std::span<const Stage> stages) {
  const int last = kernel.outer.back().id;
  const auto is_suitable = [&](const fusion::TypedAccess& access) {
    return !access.is_gathered && access.offset.IsLinearIn(last) &&
           std::abs(access.offset.Stride(last)) <= 1;
  };
  return std::ranges::all_of(stages, [&](const Stage& stage) {
    return stage.is_contraction || std::ranges::all_of(stage.accesses(), is_suitable);
  });
}

// The layouts of tiles along the last outer axis that are worth a search.
std::vector<TileLayout> LayoutsOf(const ClosedKernel& kernel) {
  if (kernel.outer.empty()) return {TileLayout::kStacked};
  const TileLayout layout = LayoutOfResults(kernel);
  const bool is_chain = std::ranges::count_if(kernel.stages, &Stage::is_contraction) > 1;
  if (layout == TileLayout::kInterleaved || !is_chain) return {layout};
  if (CanInterleave(kernel, kernel.stages)) return {layout, TileLayout::kInterleaved};
  if (!CanInterleave(kernel, BeforeLastProduct(kernel))) return {layout};
  return {layout, TileLayout::kInterleavedUntilLastProduct};
}

// Whether its blocks keep all cores busy, with little beyond the work that no cut avoids.
bool SharesWellWhole(const ClosedKernel& kernel, const CpuInfo& cpu) {
  const Search search(kernel, LayoutsOf(kernel).front(), cpu);
  const double least = ArithmeticCycles(kernel, kernel.stages.front(), cpu) * kTolerableOverhead;
  return search.Best().cost.time <= (least + search.FirstReadCycles()) / kCores;
}

}  // namespace

BlockedCost BlockForContractions(ClosedKernel& kernel, const CpuInfo& cpu) {
  std::optional<Blocking> best;
  for (const TileLayout layout : LayoutsOf(kernel)) {
    const Blocking blocking = Search(kernel, layout, cpu).Best();
    best = best ? Better(*std::move(best), blocking) : blocking;
  }
  auto [task, layout, cost, rank] = std::move(*best);
  const std::vector<Axis> outer = kernel.outer;
  for (const Axis& axis : std::views::reverse(outer)) {
    const int64_t length = task.at(axis.id);
    if (length > 1) MovePiecesInward(kernel, axis.id, length, layout);
    layout = TileLayout::kStacked;
  }
  return cost;
}

std::optional<fusion::Split> SplitContraction(const ClosedKernel& kernel, const CpuInfo& cpu) {
  const Stage& first = kernel.stages.front();
  const int64_t results = NumPoints(kernel.outer) * NumPoints(first.inner);
  const int64_t pieces = std::min(NumPoints(first.reduced) / kMinSplitPiece, kMaxSplitPieces);
  const bool has_few_results = results * SizeOf(kFloat64) <= cpu.l2_bytes / 2;
  if (!has_few_results || pieces < kCores || !CanSplit(kernel)) return std::nullopt;
  if (SharesWellWhole(kernel, cpu)) return std::nullopt;
  std::optional<fusion::Split> split = SplitInto(kernel, pieces);
  // A piece is cut again into runs, which must divide it.
  if (split) split->length = static_cast<int64_t>(std::bit_floor<uint64_t>(split->length));
  return split;
}

}  // namespace cinn::schedule
