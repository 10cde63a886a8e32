#include "cinn/schedule/cpu/contraction.h"

#include <algorithm>
#include <ranges>

#include "cinn/common/arithmetic.h"
#include "cinn/fusion/axes.h"
#include "cinn/fusion/cone.h"
#include "cinn/schedule/cpu/contraction_model.h"
#include "cinn/schedule/cpu/machine_model.h"
#include "cinn/schedule/cpu/tile_reuse.h"
#include "cinn/schedule/cpu/vectorize.h"

namespace cinn::schedule {
namespace {

using fusion::Access;
using fusion::Axis;
using fusion::ClosedKernel;
using fusion::FindAxis;
using fusion::NumPoints;
using fusion::PointNumber;
using fusion::Stage;

constexpr int64_t kPrefetchedElements = 1024;
// More tiles than this wait for a block's first read for too small a share of their time.
constexpr int64_t kMaxTilesToLookAhead = 128;
constexpr int64_t kMinTilesToHoldVectors = 4;

// The length of equal pieces of at most `longest`, and a divisor if one comes close. Only one piece
// in all may be shorter, so it must divide an axis that is itself a piece.
int64_t PieceLength(const Axis& axis, int64_t longest) {
  int64_t divisor = longest;
  while (axis.extent % divisor != 0) --divisor;
  if (axis.count == axis.extent && 3 * divisor < 2 * longest) {
    const int64_t length = CeilDiv(axis.extent, CeilDiv(axis.extent, longest));
    return std::min(longest, length > kMaxBlockSide ? RoundUp(length, kMaxBlockSide) : length);
  }
  return divisor;
}

// Lowering takes the ends of a count's range for its two values. After a second cut, the range
// would also cover pieces that do not exist.
Index AtLeast(const Index& count, int64_t shortest) { return Min(count * -1, -shortest) * -1; }

// Cuts the reduced axis at `position` into pieces, and puts the axis that counts them before it.
void CutAxis(ClosedKernel& kernel, Stage& stage, size_t position, int64_t length) {
  const std::vector<Axis> before = stage.reduced;
  const Axis& cut = before[position];
  auto [pieces, within] = fusion::CutIntoPieces(kernel, {&stage, 1}, cut, length);
  for (size_t other = 0; other < before.size(); ++other) {
    Index& count = stage.reduced[other].count;
    count = AtLeast(count, before[other].count.range().min);
  }
  pieces.count = (cut.count + length - 1) / length;
  within.count = AtLeast(Min(cut.count - pieces.variable() * length, length),
                         (cut.count.range().min - 1) % length + 1);
  stage.reduced[position] = within;
  stage.reduced.insert(stage.reduced.begin() + static_cast<ptrdiff_t>(position), pieces);
}

// Returns the position from which the reduced axes make at most `room` terms. It cuts an axis if
// that comes closer, but none of the last `kept`.
size_t TakeDepth(ClosedKernel& kernel, Stage& stage, int64_t room, size_t kept) {
  size_t first = stage.reduced.size() - kept;
  room /= NumPoints(std::span(stage.reduced).last(kept));
  while (first > 0 && stage.reduced[first - 1].extent <= room)
    room /= stage.reduced[--first].extent;
  if (first == 0 || room == 0) return first;
  const int64_t length = PieceLength(stage.reduced[first - 1], room);
  if (length > 1 || first == stage.reduced.size()) CutAxis(kernel, stage, first - 1, length);
  return first;
}

int DepthUnroll(const Axis& axis) {
  for (const int unroll : {2, 3}) {
    if (axis.extent % unroll == 0 && axis.count.range().min % unroll == 0) return unroll;
  }
  return 1;
}

std::vector<Axis> Joined(std::vector<Axis> axes, const std::vector<Axis>& more) {
  axes.insert(axes.end(), more.begin(), more.end());
  return axes;
}

std::vector<Axis> Without(std::vector<Axis> axes, int id) {
  std::erase_if(axes, [&](const Axis& axis) { return axis.id == id; });
  return axes;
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
    plan_.holds_vectors = GainsFromHoldingVectors();
    PlanDepth(std::min(RunDepth(contraction), LongestRun(contraction.dtype)));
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

  bool HasDistantSums() const {
    const Access& sums = stage_.results.front().destination;
    return tile_.stores_directly && BytesOf(sums) > cpu_.l2_bytes / 2;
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
    reduced = Joined(plan_.runs, plan_.depth);
  }

  void PlanScalars(const Factor& factor) {
    const fusion::Value& value = stage_.values[factor.value];
    if (!tile_.packs_scalars) {
      plan_.scalars = std::get<Access>(value.kind);
      return;
    }
    plan_.scalars = AddPaddedTile(value.dtype, plan_.rows, stage_.reduced);
    plan_.pack_scalars = MakeCopy(fusion::ConeOf(stage_, factor.value),
                                  Joined(plan_.rows, stage_.reduced), plan_.scalars);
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
    plan_.pack_vectors = MakeCopy(fusion::ConeOf(stage_, factor.value),
                                  Joined(stage_.reduced, {column}), plan_.vectors);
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
    const Index progress =
        Flatten(tile, tiles) * NumPoints(stage_.reduced) + PointNumber(stage_.reduced);
    const int64_t per_step = CeilDiv(column.extent, NumElements(tiles));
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
    plan_.write_out =
        MakeCopy({.values = {{plan_.sums, dtype}}}, Joined(others, {column}), result.destination);
  }

  // Stores the last value of `stage` at all points of `axes`.
  Copy MakeCopy(Stage stage, std::vector<Axis> axes, const Access& destination) {
    stage.inner = std::move(axes);
    const int value = static_cast<int>(stage.values.size() - 1);
    stage.results = {{value, destination, kernel_.buffers[destination.buffer].dtype}};
    fusion::JoinContiguousLoops(kernel_, stage);
    std::vector<Access> loads = stage.loads();
    const auto source =
        std::ranges::max_element(loads, {}, [&](const Access& load) { return BytesOf(load); });
    std::optional<StageSchedule> schedule;
    if (source != loads.end()) schedule = Transpose(stage, source->offset);
    if (!schedule) schedule = Vectorize(stage, kernel_.next_axis++, cpu_).schedule;
    PrefetchLaterRows(stage, *schedule);
    return {std::move(stage), *schedule};
  }

  int64_t BytesOf(const Access& access) const {
    return schedule::BytesOf(kernel_.buffers[access.buffer]);
  }

  // A block's rows are too short for the hardware's prefetchers.
  void PrefetchLaterRows(const Stage& stage, StageSchedule& schedule) const {
    if (stage.inner.size() < 2 || schedule.vector_axis != stage.inner.back().id) return;
    const bool transposes = schedule.pattern == StageSchedule::Pattern::kTranspose;
    const Axis& along = stage.inner.end()[transposes ? -2 : -1];
    const Axis& rows = stage.inner.end()[transposes ? -1 : -2];
    const int64_t ahead = transposes ? schedule.lanes : CeilDiv(kPrefetchedElements, along.extent);
    for (const Access& load : stage.loads()) {
      if (kernel_.IsTile(load.buffer) || BytesOf(load) <= cpu_.l2_bytes / 2) continue;
      if (load.offset.Stride(along.id) != 1) continue;
      schedule.prefetches.push_back(
          {load.buffer, load.offset + load.offset.Stride(rows.id) * ahead});
    }
  }

  // If the copy is contiguous along different loops on its two sides, moves those last.
  std::optional<StageSchedule> Transpose(Stage& stage, const Index& read) const {
    const Index& written = stage.results.front().destination.offset;
    const auto along = std::ranges::find_if(
        stage.inner, [&](const Axis& axis) { return read.Stride(axis.id) == 1; });
    // The columns of panels are contiguous, but not linear.
    const auto across = std::ranges::find_if(stage.inner, [&](const Axis& axis) {
      return written.Stride(axis.id) == 1 || !written.IsLinearIn(axis.id);
    });
    if (along == stage.inner.end() || across == stage.inner.end() || along == across ||
        std::min(along->extent, across->extent) < kMinTransposedExtent) {
      return std::nullopt;
    }
    const std::vector<Axis> last = {*along, *across};
    stage.inner = Joined(Without(Without(stage.inner, last[0].id), last[1].id), last);
    const int side = std::min(kMaxBlockSide, cpu_.vector_bytes / SizeOf(stage.values.back().dtype));
    return StageSchedule{
        .pattern = StageSchedule::Pattern::kTranspose, .vector_axis = last[1].id, .lanes = side};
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
