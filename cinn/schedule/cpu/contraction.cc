#include "cinn/schedule/cpu/contraction.h"

#include <algorithm>

#include "cinn/common/arithmetic.h"
#include "cinn/fusion/axes.h"
#include "cinn/fusion/cone.h"
#include "cinn/schedule/cpu/contraction_model.h"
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

constexpr int kMaxBlockSide = 16;
// Below this, shuffles of whole rows do better than a transposition.
constexpr int64_t kMinTransposedExtent = 6;
// An iteration with fewer products than this would notice the loop's own instructions.
constexpr int kProductsPerIteration = 24;
// An innermost loop as short as a filter's row is unrolled whole.
constexpr int64_t kMaxUnrolledDepth = 3;

// The length of equal pieces of at most `longest`. Only one piece in all may be shorter, so it must
// divide an axis that is itself a piece.
int64_t BlockLength(const Axis& axis, int64_t longest) {
  if (axis.count == axis.extent) {
    const int64_t length = CeilDiv(axis.extent, CeilDiv(axis.extent, longest));
    return std::min(longest, length > kMaxBlockSide ? RoundUp(length, kMaxBlockSide) : length);
  }
  while (axis.extent % longest != 0) --longest;
  return longest;
}

// Returns the axes that count the blocks, and leaves the stage reducing over one block.
std::vector<Axis> CutIntoBlocks(ClosedKernel& kernel, Stage& stage) {
  int64_t room = kMaxBlockDepth;
  auto whole = stage.reduced.end();
  while (whole != stage.reduced.begin() && std::prev(whole)->extent <= room)
    room /= (--whole)->extent;
  std::vector<Axis> blocks(stage.reduced.begin(), whole);
  stage.reduced.erase(stage.reduced.begin(), whole);
  const int64_t length = blocks.empty() ? 1 : BlockLength(blocks.back(), room);
  if (length == 1 && !stage.reduced.empty()) return blocks;

  const Axis cut = blocks.back();
  auto [pieces, within] = fusion::CutIntoPieces(kernel, {&stage, 1}, cut, length);
  if (cut.count != cut.extent) {
    pieces.count = (cut.count + length - 1) / length;
    const int64_t shortest = (cut.count.range().min - 1) % length + 1;
    const Index whole_blocks_left = cut.count / length - pieces.variable();
    within.count = Min(Min(whole_blocks_left * -1, 0) * -1, 1) * (length - shortest) + shortest;
  }
  blocks.back() = pieces;
  stage.reduced.insert(stage.reduced.begin(), within);
  return blocks;
}

int DepthUnroll(const Axis& axis, const RegisterTile& tile) {
  if (axis.count == axis.extent && axis.extent <= kMaxUnrolledDepth)
    return static_cast<int>(axis.extent);
  int unroll = 1;
  const auto divides_counts = [&](int step) {
    return axis.extent % step == 0 && axis.count.range().min % step == 0;
  };
  while (unroll < 4 && unroll * tile.rows * tile.vectors < kProductsPerIteration &&
         divides_counts(2 * unroll)) {
    unroll *= 2;
  }
  return unroll;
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
  Planner(ClosedKernel& kernel, const Stage& stage, const RegisterTile& tile, const CpuInfo& cpu)
      : kernel_(kernel), stage_(stage), tile_(tile), cpu_(cpu) {}

  ContractionSchedule Plan(const Contraction& contraction) && {
    const Factor& scalars = contraction.factors[1 - tile_.vector_factor];
    const Factor& vectors = contraction.factors[tile_.vector_factor];
    plan_.batch = InTask(contraction.batch);
    plan_.rows = InTask(scalars.axes);
    plan_.columns = InTask(vectors.axes);
    plan_.row_axis = tile_.row_axis;
    plan_.tile_rows = tile_.rows;
    plan_.blocks = CutIntoBlocks(kernel_, stage_);
    plan_.depth = stage_.reduced;
    plan_.depth_unroll = DepthUnroll(plan_.depth.back(), tile_);
    PlanScalars(scalars);
    PlanVectors(vectors);
    PlanSums(SumType(contraction));
    return std::move(plan_);
  }

 private:
  std::vector<Axis> InTask(std::vector<Axis> axes) const {
    std::erase_if(axes,
                  [&](const Axis& axis) { return FindAxis(stage_.inner, axis.id) == nullptr; });
    return axes;
  }

  Access AddTile(DType dtype, int64_t size, Index offset) {
    kernel_.buffers.push_back({fusion::KernelBuffer::Role::kTile, dtype, size});
    return {static_cast<int>(kernel_.buffers.size() - 1), std::move(offset)};
  }

  // Rows are an odd number of cache lines apart, so that they share no cache sets.
  Access AddPaddedTile(DType dtype, const std::vector<Axis>& major,
                       const std::vector<Axis>& minor) {
    const int64_t line = kCacheLineBytes / SizeOf(dtype);
    const int64_t pitch = (CeilDiv(NumPoints(minor), line) | 1) * line;
    return AddTile(dtype, NumPoints(major) * pitch,
                   PointNumber(major) * pitch + PointNumber(minor));
  }

  void PlanScalars(const Factor& factor) {
    const fusion::Value& value = stage_.values[factor.value];
    if (!tile_.packs_scalars) {
      plan_.scalars = std::get<Access>(value.kind);
      return;
    }
    // The tile keeps the source's order.
    const bool is_by_rows = factor.Stride(tile_.row_axis) == 1;
    const std::vector<Axis>& major = is_by_rows ? plan_.depth : plan_.rows;
    const std::vector<Axis>& minor = is_by_rows ? plan_.rows : plan_.depth;
    plan_.scalars = AddPaddedTile(value.dtype, major, minor);
    plan_.pack_scalars =
        MakeCopy(fusion::ConeOf(stage_, factor.value), Joined(major, minor), plan_.scalars);
  }

  // The tile is a panel for each register tile's columns, which is read from start to end.
  void PlanVectors(const Factor& factor) {
    const fusion::Value& value = stage_.values[factor.value];
    if (!tile_.packs_vectors) {
      plan_.vectors = std::get<Access>(value.kind);
      return;
    }
    const Axis& column = *FindAxis(plan_.columns, tile_.column_axis);
    const int64_t width = int64_t{tile_.vectors} * tile_.lanes;
    const int64_t panel = NumPoints(plan_.depth) * width;
    plan_.vectors = AddTile(value.dtype, CeilDiv(column.extent, width) * panel,
                            column.variable() / width * panel + PointNumber(plan_.depth) * width +
                                column.variable() % width);
    plan_.pack_vectors = MakeCopy(fusion::ConeOf(stage_, factor.value),
                                  Joined(plan_.depth, {column}), plan_.vectors);
    StageSchedule& packing = plan_.pack_vectors->schedule;
    if (packing.vector_axis == column.id && packing.lanes == tile_.lanes)
      packing.unroll = tile_.vectors;
  }

  void PlanSums(DType dtype) {
    const fusion::Result& result = stage_.results.front();
    if (tile_.stores_directly) {
      plan_.sums = result.destination;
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
    if (const auto schedule = Transpose(stage)) return {std::move(stage), *schedule};
    const StageSchedule schedule = Vectorize(stage, kernel_.next_axis++, cpu_).schedule;
    return {std::move(stage), schedule};
  }

  // If the copy is contiguous along different loops on its two sides, moves those last.
  std::optional<StageSchedule> Transpose(Stage& stage) const {
    const std::vector<Access> loads = stage.loads();
    const Index& written = stage.results.front().destination.offset;
    const auto along = std::ranges::find_if(stage.inner, [&](const Axis& axis) {
      return std::ranges::any_of(
          loads, [&](const Access& load) { return load.offset.Stride(axis.id) == 1; });
    });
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
  const RegisterTile& tile_;
  const CpuInfo& cpu_;
  ContractionSchedule plan_;
};

}  // namespace

std::optional<StageSchedule> ScheduleContraction(ClosedKernel& kernel, size_t position,
                                                 const CpuInfo& cpu) {
  const Stage& stage = kernel.stages[position];
  TaskExtents task;
  for (const Axis& axis : kernel.outer) task[axis.id] = 1;
  for (const Axis& axis : stage.inner) task[axis.id] = axis.extent;
  const Contraction contraction(kernel, stage);
  const std::optional<RegisterTile> tile = ChooseRegisterTile(contraction, task, cpu);
  if (!tile) return std::nullopt;
  return StageSchedule{.pattern = StageSchedule::Pattern::kContraction,
                       .vector_axis = tile->column_axis,
                       .lanes = tile->lanes,
                       .unroll = tile->vectors,
                       .contraction = std::make_shared<const ContractionSchedule>(
                           Planner(kernel, stage, *tile, cpu).Plan(contraction))};
}

}  // namespace cinn::schedule
