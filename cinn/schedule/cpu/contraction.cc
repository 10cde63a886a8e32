#include "cinn/schedule/cpu/contraction.h"

#include <algorithm>
#include <ranges>

#include "cinn/common/arithmetic.h"
#include "cinn/fusion/axes.h"
#include "cinn/fusion/cone.h"
#include "cinn/schedule/cpu/contraction_depth.h"
#include "cinn/schedule/cpu/contraction_model.h"
#include "cinn/schedule/cpu/machine_model.h"
#include "cinn/schedule/cpu/tile_reuse.h"

namespace cinn::schedule {
namespace {

using fusion::Access;
using fusion::Axis;
using fusion::ClosedKernel;
using fusion::FindAxis;
using fusion::Joined;
using fusion::NumPoints;
using fusion::PointNumber;
using fusion::Stage;
using fusion::Without;

// More tiles than this wait for a block's first read for too small a share of their time.
constexpr int64_t kMaxTilesToLookAhead = 128;
constexpr int64_t kStepsToLookAhead = 4;
constexpr int64_t kChannelsToLookAhead = 2;
constexpr int64_t kMaxStepsToOverlapEnds = 128;
constexpr int64_t kMinTilesToHoldVectors = 4;
constexpr int64_t kRowsPerCostlyEdgeRow = 8;

int DepthUnroll(const Axis& axis) {
  for (const int unroll : {2, 3}) {
    if (axis.extent % unroll == 0 && axis.count.range().min % unroll == 0) return unroll;
  }
  return 1;
}

class Planner {
 public:
  Planner(ClosedKernel& kernel, size_t position, const RegisterTile& tile, const CpuInfo& cpu)
      : kernel_(kernel),
        stage_(kernel.stages[position]),
        idle_tiles_(IdleTiles(kernel, position)),
        tile_(tile),
        cpu_(cpu) {}

  StageSchedule Plan(const Contraction& contraction) && {
    const Factor& scalars = contraction.factors[1 - tile_.vector_factor];
    const Factor& vectors = contraction.factors[tile_.vector_factor];
    plan_.batch = InTask(contraction.batch);
    plan_.rows = InTask(scalars.axes);
    plan_.columns = InTask(vectors.axes);
    CutWideColumns();
    plan_.row_axis = tile_.row_axis;
    plan_.tile_rows = tile_.rows;
    PlanEdge();
    plan_.holds_vectors = GainsFromHoldingVectors();
    PlanDepth(std::min(RunDepth(contraction), LongestRun(contraction.dtype)));
    PlanConditions();
    plan_.overlaps_ends = GainsFromOverlappingEnds();
    PlanScalars(scalars);
    PlanVectors(vectors);
    PlanSums(SumType(contraction));
    return {.pattern = StageSchedule::Pattern::kContraction,
            .vector_axis = tile_.column_axis,
            .lanes = tile_.lanes,
            .unroll = tile_.vectors,
            .contraction = std::make_shared<const ContractionSchedule>(std::move(plan_))};
  }

 private:
  std::vector<Axis> InTask(std::vector<Axis> axes) const {
    std::erase_if(axes,
                  [&](const Axis& axis) { return FindAxis(stage_.inner, axis.id) == nullptr; });
    return axes;
  }

  // Takes an idle tile if there is one, since its memory is in the cache.
  Access AddTile(DType dtype, int64_t size, Index offset) {
    std::vector<fusion::KernelBuffer>& buffers = kernel_.buffers;
    const auto idle =
        std::ranges::find(idle_tiles_, dtype, [&](int id) { return buffers[id].dtype; });
    if (idle == idle_tiles_.end()) {
      buffers.push_back({fusion::KernelBuffer::Role::kTile, dtype, size});
      return {static_cast<int>(buffers.size() - 1), std::move(offset)};
    }
    const int id = *idle;
    idle_tiles_.erase(idle);
    buffers[id].size = std::max(buffers[id].size, size);
    return {id, std::move(offset)};
  }

  // Rows are an odd number of cache lines apart, so that they share no cache sets.
  Access AddPaddedTile(DType dtype, const std::vector<Axis>& major,
                       const std::vector<Axis>& minor) {
    const int64_t line = kCacheLineBytes / SizeOf(dtype);
    const int64_t pitch = (CeilDiv(NumPoints(minor), line) | 1) * line;
    return AddTile(dtype, NumPoints(major) * pitch,
                   PointNumber(major) * pitch + PointNumber(minor));
  }

  // A stage that has a whole long row in each task goes through it a block at a time.
  void CutWideColumns() {
    const auto column = std::ranges::find(plan_.columns, tile_.column_axis, &Axis::id);
    if (column->extent <= tile_.block_width || column->count != column->extent) return;
    const int64_t width = int64_t{tile_.vectors} * tile_.lanes;
    const auto [pieces, within] =
        fusion::CutIntoPieces(kernel_, {&stage_, 1}, *column, RoundDown(tile_.block_width, width));
    *column = within;
    plan_.columns.insert(column, pieces);
    tile_.column_axis = within.id;
  }

  void PlanEdge() {
    const Axis& row = *FindAxis(plan_.rows, tile_.row_axis);
    if (tile_.edge_planes == 1 || row.count != row.extent) return;
    plan_.edge_planes = tile_.edge_planes;
    plan_.plane_axis = tile_.plane_axis;
  }

  bool HasDistantSums() const {
    const Access& sums = stage_.results.front().destination;
    return tile_.stores_directly && BytesOf(kernel_.buffers[sums.buffer]) > cpu_.l2_bytes / 2;
  }

  // Its short runs revisit the sums often, and pay only if many rows use the vectors.
  bool GainsFromHoldingVectors() const {
    return !HasDistantSums() && NumPoints(plan_.rows) >= kMinTilesToHoldVectors * tile_.rows;
  }

  int64_t LongestRun(DType dtype) const {
    if (!plan_.holds_vectors) return INT64_MAX;
    // The rest of the cache is for the scalars and the sums.
    return cpu_.l1_bytes * 5 / 8 / (int64_t{tile_.vectors} * tile_.lanes * SizeOf(dtype));
  }

  // Leaves the stage reducing over one block.
  void PlanDepth(int64_t run_depth) {
    std::vector<Axis>& reduced = stage_.reduced;
    const size_t first_in_run =
        TakeDepth(kernel_, stage_, std::min(run_depth, tile_.block_depth), 0);
    const auto in_run = std::ssize(reduced) - static_cast<ptrdiff_t>(first_in_run);
    // A block may be a little deeper than planned, since runs come out a little long.
    const auto first_in_block =
        static_cast<ptrdiff_t>(TakeDepth(kernel_, stage_, tile_.block_depth * 9 / 8, in_run));
    plan_.blocks.assign(reduced.begin(), reduced.begin() + first_in_block);
    plan_.runs.assign(reduced.begin() + first_in_block, reduced.end() - in_run);
    plan_.depth.assign(reduced.end() - in_run, reduced.end());
    plan_.shares_scalars = tile_.taps > 1;
    plan_.depth_unroll = plan_.shares_scalars ? tile_.taps : DepthUnroll(plan_.depth.back());
    plan_.unrolls_edges = plan_.shares_scalars || HasCostlyEdge();
    reduced = Joined(plan_.runs, plan_.depth);
  }

  // Usually the tiles at the edges take too little of the time to repay more code. With few
  // registers, their steps are so short that a loop around each one shows.
  bool HasCostlyEdge() const {
    const int64_t height = FindAxis(plan_.rows, tile_.row_axis)->extent;
    return cpu_.has_few_registers() && height % tile_.rows * kRowsPerCostlyEdgeRow >= height;
  }

  // Clearing and storing a tile takes as long as four steps, which shows in short runs.
  bool GainsFromOverlappingEnds() const {
    const Axis& steps = plan_.depth.back();
    const bool is_plain = plan_.depth.size() == 1 && steps.count == steps.extent &&
                          stage_.term_conditions.empty() && plan_.depth_unroll == 2;
    return is_plain && cpu_.has_few_registers() && cpu_.has_mul_add && steps.extent >= 4 &&
           steps.extent <= kMaxStepsToOverlapEnds;
  }

  void PlanConditions() {
    for (const Index& condition : stage_.term_conditions) {
      if (condition.DependsOn(tile_.column_axis)) continue;
      const bool varies =
          condition.DependsOn(tile_.row_axis) || condition.DependsOn(plan_.depth.back().id);
      (varies ? plan_.static_conditions : plan_.tested_conditions).push_back(condition);
    }
    // A test in the innermost loop would slow it by a twentieth.
    const auto is_tested = [&](const Axis& axis) {
      return std::ranges::any_of(plan_.tested_conditions,
                                 [&](const Index& one) { return one.DependsOn(axis.id); });
    };
    std::ranges::copy_if(plan_.depth, std::back_inserter(plan_.tested), is_tested);
    std::erase_if(plan_.depth, is_tested);
  }

  void PlanScalars(const Factor& factor) {
    const fusion::Value& value = stage_.values[factor.value];
    if (!tile_.packs_scalars) {
      plan_.scalars = std::get<Access>(value.kind);
      PrefetchStridedScalars(value.dtype);
      PrefetchDilatedWindows();
      return;
    }
    plan_.scalars = AddPaddedTile(value.dtype, plan_.rows, stage_.reduced);
    plan_.pack_scalars = MakeCopy(kernel_, fusion::ConeOf(stage_, factor.value),
                                  Joined(plan_.rows, stage_.reduced), plan_.scalars, cpu_);
  }

  // Steps that lie far apart share few cache sets, so the next tile finds their lines gone.
  void PrefetchStridedScalars(DType dtype) {
    const Index& offset = plan_.scalars.offset;
    const Axis& steps = plan_.depth.back();
    const int64_t pitch = offset.Stride(steps.id);
    const int64_t span = std::abs(pitch) * SizeOf(dtype) * steps.extent;
    if (offset.Stride(plan_.row_axis) != 1 || span < cpu_.l1_bytes) return;
    const Index last_row = offset + plan_.tile_rows - 1;
    for (int step = 0; step < plan_.depth_unroll; ++step) {
      plan_.lookahead.push_back(
          {plan_.scalars.buffer, last_row + (kStepsToLookAhead + step) * pitch});
    }
  }

  // Each row of a dilated filter reads lines of its own, so the next tile finds too many gone.
  void PrefetchDilatedWindows() {
    const Index& offset = plan_.scalars.offset;
    const Axis& taps = plan_.depth.back();
    if (plan_.depth.size() == 1 || taps.extent != plan_.depth_unroll ||
        offset.Stride(plan_.row_axis) != 1 || offset.Stride(taps.id) <= 1) {
      return;
    }
    const Index last = offset + offset.Stride(taps.id) * (taps.extent - 1) + plan_.tile_rows - 1;
    const int64_t ahead = kChannelsToLookAhead * offset.Stride(plan_.depth.front().id);
    plan_.lookahead.push_back({plan_.scalars.buffer, last + ahead});
  }

  // The tile is a panel for each register tile's columns, which is read from start to end.
  void PlanVectors(const Factor& factor) {
    const fusion::Value& value = stage_.values[factor.value];
    if (!tile_.packs_vectors) {
      plan_.vectors = std::get<Access>(value.kind);
      if (tile_.streams_vectors) PlanLookahead(value.dtype);
      return;
    }
    const Axis& column = *FindAxis(plan_.columns, tile_.column_axis);
    const int64_t width = int64_t{tile_.vectors} * tile_.lanes;
    const int64_t panel = NumPoints(stage_.reduced) * width;
    plan_.vectors = AddTile(value.dtype, CeilDiv(column.extent, width) * panel,
                            column.variable() / width * panel +
                                PointNumber(stage_.reduced) * width + column.variable() % width);
    plan_.pack_vectors = MakeCopy(kernel_, fusion::ConeOf(stage_, factor.value),
                                  Joined(stage_.reduced, {column}), plan_.vectors, cpu_);
    StageSchedule& packing = plan_.pack_vectors->schedule;
    if (packing.vector_axis == column.id && packing.lanes == tile_.lanes)
      packing.unroll = tile_.vectors;
  }

  // The whole tiles of one block each fetch their share of the next.
  void PlanLookahead(DType dtype) {
    const Axis& row = *FindAxis(plan_.rows, tile_.row_axis);
    const Axis& column = *FindAxis(plan_.columns, tile_.column_axis);
    const int64_t width = int64_t{tile_.vectors} * tile_.lanes;
    const std::vector<Axis> planes = Without(plan_.rows, row.id);
    const Shape tiles = {NumPoints(planes), row.extent / tile_.rows, column.extent / width};
    if (NumElements(tiles) == 0 || NumElements(tiles) > kMaxTilesToLookAhead) return;
    const std::vector<Index> tile = {PointNumber(planes), row.variable() / tile_.rows,
                                     column.variable() / width};
    // Any point of the tested axes may be skipped, so each asks for the same lines.
    const std::vector<Axis> steps = Joined(plan_.runs, plan_.depth);
    const Index progress = Flatten(tile, tiles) * NumPoints(steps) + PointNumber(steps);
    const int64_t per_step = CeilDiv(column.extent * NumPoints(plan_.tested), NumElements(tiles));
    const Index first = StartOfNextBlock(column) + progress * per_step;
    const int64_t line = kCacheLineBytes / SizeOf(dtype);
    for (int64_t ahead = 0; ahead < per_step * plan_.depth_unroll; ahead += line) {
      plan_.lookahead.push_back({plan_.vectors.buffer, first + ahead});
    }
  }

  // After a task's last block, that is where the next task most likely starts.
  Index StartOfNextBlock(const Axis& column) const {
    Index start = plan_.vectors.offset.Substitute(column.id, 0);
    for (const Axis& axis : stage_.reduced) start = start.Substitute(axis.id, 0);
    const std::vector<Axis> loops = Joined(plan_.blocks, Without(plan_.columns, column.id));
    if (loops.empty()) return start + NumPoints(stage_.reduced) * column.extent;
    Index number = PointNumber(loops) + 1;
    for (const Axis& axis : std::views::reverse(loops)) {
      const Index next = axis.id == loops.front().id ? number : number % axis.extent;
      start = start + (next - axis.variable()) * plan_.vectors.offset.Stride(axis.id);
      number = number / axis.extent;
    }
    return start;
  }

  void PlanSums(DType dtype) {
    const fusion::Result& result = stage_.results.front();
    if (tile_.stores_directly) {
      plan_.sums = result.destination;
      plan_.prefetches_sums = HasDistantSums();
      return;
    }
    const Axis& column = *FindAxis(plan_.columns, tile_.column_axis);
    const std::vector<Axis> others = Joined(Without(plan_.columns, column.id), plan_.rows);
    plan_.sums = AddPaddedTile(dtype, others, {column});
    plan_.write_out = MakeCopy(kernel_, {.values = {{plan_.sums, dtype}}}, Joined(others, {column}),
                               result.destination, cpu_);
  }

  ClosedKernel& kernel_;
  Stage stage_;
  std::vector<fusion::BufferId> idle_tiles_;
  RegisterTile tile_;
  const CpuInfo& cpu_;
  ContractionSchedule plan_;
};

}  // namespace

std::optional<StageSchedule> ScheduleContraction(ClosedKernel& kernel, size_t position,
                                                 const CpuInfo& cpu) {
  Stage& stage = kernel.stages[position];
  // Another stage may have needed an axis in two parts.
  fusion::JoinContiguousLoops(kernel, stage);
  TaskExtents task;
  for (const Axis& axis : kernel.outer) task[axis.id] = 1;
  for (const Axis& axis : stage.inner) task[axis.id] = axis.extent;
  const Contraction contraction(kernel, stage, TileLayout::kStacked);
  const std::optional<RegisterTile> tile = ChooseRegisterTile(contraction, task, cpu);
  if (!tile) return std::nullopt;
  return Planner(kernel, position, *tile, cpu).Plan(contraction);
}

}  // namespace cinn::schedule
