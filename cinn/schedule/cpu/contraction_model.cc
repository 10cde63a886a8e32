#include "cinn/schedule/cpu/contraction_model.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <ranges>

#include "cinn/common/arithmetic.h"
#include "cinn/fusion/cone.h"
#include "cinn/schedule/cpu/machine_model.h"
#include "cinn/schedule/long_reductions.h"

namespace cinn::schedule {
namespace {

using fusion::Axis;
using fusion::NumPoints;

// The model's core.
constexpr double kLoadsPerCycle = 2;
constexpr double kInstructionsPerCycle = 4;
constexpr double kLoopInstructions = 3;
// A core that also runs another thread has no slots to spare, so every instruction takes time.
constexpr double kSharedCoreCycles = 0.25;
// Of the time to fetch scalars that are read in place. Arithmetic goes on during the rest.
constexpr double kUnhiddenShare = 0.08;
// The same, for vectors that are fetched a block ahead.
constexpr double kUnhiddenShareOfStreams = 0.25;
constexpr double kSlowdownOfMemory = 2;
constexpr double kShareThatHidesMemory = 0.25;
constexpr double kRunStartCycles = 24;
constexpr int kUsableL1Ways = 7;

constexpr double kTileStartCycles = 30;
constexpr double kCopyCyclesPerVector = 3;
constexpr double kTransposeCyclesPerVector = 6;
constexpr double kScatteredCycles = 1.5;
// A load that no prefetcher foresees waits for memory, though a few do so together.
constexpr double kUnforeseenLoadCycles = 20;
// More rows than this use a block so often that packing it pays, whatever the prefetcher does.
constexpr int64_t kMaxThinRows = 16;
constexpr int64_t kMinLongStrideBytes = 2048;
constexpr int64_t kMinBlockDepth = 64;
constexpr int64_t kMinDepthOfTallBlocks = 256;
constexpr int64_t kMaxBlockDepth = 1024;
constexpr int64_t kMaxBlockWidth = 1024;
constexpr int64_t kRunDepth = 384;
// In a long sum, this is about as accurate as adding pairwise.
constexpr int64_t kRunDepthOfLongSums = 64;
constexpr int64_t kLongPiece = 2048;
constexpr int kMaxVectors = 6;
constexpr int kMaxRows = 14;
constexpr int kFewTaps = 3;
constexpr int kMaxTaps = 7;
constexpr int64_t kMaxStepsThatShareLines = 49;
constexpr double kCostOfShape = 0.005;

// Each outer point has tiles of its own. Shows that in the offsets, as they will be in a task.
fusion::Stage WithTilesOfAllPoints(const fusion::ClosedKernel& kernel, fusion::Stage stage,
                                   TileLayout layout) {
  const std::span<const Axis> outer = kernel.outer;
  stage.ForEachAccess([&](fusion::Access& access) {
    if (!kernel.IsTile(access.buffer)) return;
    const auto interleaved = outer.last(IsInterleaved(kernel, access.buffer, layout) ? 1 : 0);
    const auto stacked = outer.first(outer.size() - interleaved.size());
    const Index place =
        fusion::PointNumber(stacked) * kernel.buffers[access.buffer].size + access.offset;
    access.offset = place * NumPoints(interleaved) + fusion::PointNumber(interleaved);
  });
  return stage;
}

Factor Describe(const fusion::ClosedKernel& kernel, const fusion::Stage& stage, int value) {
  const fusion::Stage cone = fusion::ConeOf(stage, value);
  Factor factor{.value = value, .cost = cone.cost()};
  for (const fusion::Access& load : cone.loads()) {
    const int64_t bytes = BytesOf(kernel.buffers[load.buffer]);
    if (bytes <= factor.source_bytes) continue;
    factor.source = load;
    factor.source_bytes = bytes;
    factor.is_constant = kernel.buffers[load.buffer].is_constant;
    factor.is_tile = kernel.IsTile(load.buffer);
  }
  factor.is_source = std::holds_alternative<fusion::Access>(stage.values[value].kind);
  // What this kernel wrote is still in the cache.
  if (factor.source && kernel.ResultIn(factor.source->buffer) != nullptr) factor.source_bytes = 0;
  return factor;
}

// One choice of the row and the column axis.
class Option {
 public:
  Option(const Contraction& contraction, const TaskExtents& task, int vector_factor,
         const Axis& row, const Axis& column, const CpuInfo& cpu)
      : contraction_(contraction),
        task_(task),
        scalars_(contraction.factors[1 - vector_factor]),
        vectors_(contraction.factors[vector_factor]),
        cpu_(cpu),
        element_bytes_(SizeOf(contraction.dtype)),
        depth_(NumPoints(contraction.reduced)),
        rows_(PointsInTask(scalars_.axes)),
        columns_(PointsInTask(vectors_.axes)),
        tile_{.vector_factor = vector_factor, .row_axis = row.id, .column_axis = column.id} {
    const auto fitting = static_cast<int64_t>(std::bit_ceil<uint64_t>(task.at(column.id)));
    tile_.lanes = static_cast<int>(std::min(cpu.vector_bytes / element_bytes_, fitting));
    tile_.block_width = std::min(task.at(column.id), kMaxBlockWidth);
    // Deep blocks read the scalars in long runs, and revisit the sums less often.
    const int64_t held =
        tile_.block_width +
        (CanReadDirectly(scalars_) && DepthPitchBytes(scalars_) <= kCacheLineBytes ? 0 : rows_);
    // The sums of a few rows are cheap to revisit, and a small block is packed more quickly.
    const int64_t least = std::clamp(rows_, kMinBlockDepth, kMinDepthOfTallBlocks);
    const int64_t room = cpu.l2_bytes / (rows_ < kMinDepthOfTallBlocks ? 8 : 4);
    const int64_t deepest = std::clamp(room / (held * element_bytes_), least, kMaxBlockDepth);
    tile_.block_depth = std::min(depth_, PrefetcherFollowsVectors() ? kMinBlockDepth : deepest);
  }

  RegisterTile Evaluate() && {
    const double arithmetic = ChooseShape();
    const double packing = PlanVectors(arithmetic) + PlanScalars(arithmetic);
    tile_.cycles = (arithmetic + packing + PlanSums()) * Real(PointsInTask(contraction_.batch));
    return tile_;
  }

 private:
  int64_t PointsInTask(const std::vector<Axis>& axes) const {
    int64_t points = 1;
    for (const Axis& axis : axes) points *= task_.at(axis.id);
    return points;
  }

  // How many steps of the last reduced axis bring the scalars of one row to the next; 0 if none do.
  int64_t WindowStride() const {
    const Axis& taps = contraction_.reduced.back();
    // With few registers the taps leave room for one vector a row, so wider tiles do better.
    if (cpu_.has_few_registers() && task_.at(tile_.column_axis) > tile_.lanes) return 0;
    if (!CanReadDirectly(scalars_) || taps.count != taps.extent || taps.extent > kMaxTaps) return 0;
    const int64_t tap = *scalars_.Stride(taps.id);
    const int64_t row = scalars_.Stride(tile_.row_axis).value_or(0);
    return tap > 0 && row > 0 && row % tap == 0 && row / tap < taps.extent ? row / tap : 0;
  }

  int64_t RowsThatFit(int64_t vectors, int taps) const {
    // The vectors and one scalar need registers too, and so does a product that is not fused.
    // With many taps, LLVM overlaps the uses of several scalars.
    const int spare = (cpu_.has_mul_add ? 1 : 2) + (taps > kFewTaps ? 2 : 0);
    return (cpu_.vector_registers - vectors * taps - spare) / vectors;
  }

  // One tile through all the depth. It has `rows` in each of `planes`.
  double TileCycles(int64_t planes, int64_t rows, int64_t vectors, int taps) const {
    const double products = Real(planes * rows * vectors);
    if (products == 0) return 0;
    const double scalars = taps > 1 ? Real((rows - 1) * window_stride_ + taps) / taps : Real(rows);
    const double loads = Real(planes) * scalars + Real(vectors);
    const double step =
        std::max({products / kMulAddsPerCycle, kMulAddLatency, loads / kLoadsPerCycle,
                  (products + loads + kLoopInstructions) / kInstructionsPerCycle,
                  Real(vectors) / kVectorsPerCycleFromL2});
    return (step + loads * kSharedCoreCycles) * Real(depth_) +
           (kTileStartCycles + products) * Real(CeilDiv(depth_, RunDepth(contraction_)));
  }

  // Rows that are a multiple of a cache way apart evict each other.
  int MaxRows() const {
    if (!scalars_.is_source) return kMaxRows;
    return RowPitchBytes() % kL1WayBytes == 0 ? kUsableL1Ways : kMaxRows;
  }

  // The innermost of the scalars' other axes of which a task has several points.
  void FindPlanes() {
    // With more registers, some shape of tile leaves edges that are large enough alone.
    if (!cpu_.has_few_registers()) return;
    for (const Axis& axis : scalars_.axes) {
      if (axis.id == tile_.row_axis || task_.at(axis.id) == 1 || axis.is_ragged) continue;
      tile_.plane_axis = axis.id;
      planes_ = task_.at(axis.id);
    }
  }

  // Of all the planes, if a tile has that shape.
  double ShapeCycles(int64_t rows, int64_t vectors, int taps, int64_t edge_planes) const {
    const int64_t height = task_.at(tile_.row_axis);
    const int64_t width = CeilDiv(task_.at(tile_.column_axis), tile_.lanes);
    const auto band = [&](int64_t planes, int64_t count) {
      return Real(width / vectors) * TileCycles(planes, count, vectors, taps) +
             TileCycles(planes, count, width % vectors, taps);
    };
    const int64_t edge = height % rows;
    const double cycles = Real(planes_ * (height / rows)) * band(1, rows) +
                          Real(planes_ / edge_planes) * band(edge_planes, edge) +
                          band(planes_ % edge_planes, edge);
    // Each further shape of tile is more code to compile.
    const int heights = 1 + (edge == 0 ? 0 : 1) + (planes_ % edge_planes == 0 ? 0 : 1);
    return cycles * (1 + kCostOfShape * (heights * (width % vectors == 0 ? 1 : 2) - 1));
  }

  // Lowers `best` to the cycles of all the planes, if some shape with `taps` can.
  void TryShapes(int taps, double& best) {
    const int64_t height = task_.at(tile_.row_axis);
    const int64_t width = CeilDiv(task_.at(tile_.column_axis), tile_.lanes);
    for (int vectors = 1; vectors <= std::min<int64_t>(kMaxVectors, width); ++vectors) {
      const int64_t most = std::min<int64_t>({RowsThatFit(vectors, taps), MaxRows(), height});
      for (int64_t rows = most; rows > 0 && 2 * rows >= most; --rows) {
        // Lower tiles hide less latency, which their stacked edges do not make up for.
        const int64_t room = rows < most || height % rows == 0 ? 1 : rows / (height % rows);
        const int64_t edge_planes = EvenPiece(planes_, room);
        const double cycles = ShapeCycles(rows, vectors, taps, edge_planes);
        if (cycles >= best) continue;
        best = cycles;
        tile_.rows = static_cast<int>(rows);
        tile_.vectors = vectors;
        tile_.taps = taps;
        tile_.edge_planes = static_cast<int>(edge_planes);
      }
    }
  }

  double ChooseShape() {
    FindPlanes();
    double best = std::numeric_limits<double>::infinity();
    TryShapes(1, best);
    window_stride_ = WindowStride();
    if (window_stride_ > 0) TryShapes(static_cast<int>(contraction_.reduced.back().extent), best);
    return best * Real(rows_ / task_.at(tile_.row_axis) / planes_) *
           Real(columns_ / task_.at(tile_.column_axis));
  }

  bool CanReadDirectly(const Factor& factor) const {
    return factor.is_source && std::ranges::all_of(contraction_.reduced, [&](const Axis& axis) {
             return factor.Stride(axis.id).has_value();
           });
  }

  int64_t PitchBytes(const Factor& factor, int axis) const {
    return std::abs(factor.Stride(axis).value_or(1)) * element_bytes_;
  }
  int64_t RowPitchBytes() const { return PitchBytes(scalars_, tile_.row_axis); }
  // The least among the last few reduced axes: a line is still there after a filter's taps.
  int64_t DepthPitchBytes(const Factor& factor) const {
    int64_t pitch = INT64_MAX;
    int64_t steps = 1;
    for (const Axis& axis : std::views::reverse(contraction_.reduced)) {
      if (steps > kMaxStepsThatShareLines) break;
      pitch = std::min(pitch, PitchBytes(factor, axis.id));
      steps *= axis.extent;
    }
    return pitch;
  }

  // Whether a thin product's matrix arrives in time if it is read in place, in shallow blocks.
  // Packing it would take as long as the arithmetic, and could not overlap with it.
  bool PrefetcherFollowsVectors() const {
    return cpu_.follows_long_strides && NumPoints(scalars_.axes) <= kMaxThinRows &&
           contraction_.reduced.size() == 1 && CanReadDirectly(vectors_) &&
           vectors_.Stride(tile_.column_axis) == 1 &&
           DepthPitchBytes(vectors_) >= kMinLongStrideBytes;
  }

  // What reading a factor where it is adds to the arithmetic, if each step of the depth needs
  // `step_bytes` of it and a task has `elements` in all.
  double DirectLoss(const Factor& factor, int64_t step_bytes, int64_t elements,
                    double arithmetic) const {
    const int64_t pitch = DepthPitchBytes(factor);
    if (pitch <= 2 * step_bytes) return 0;
    const double slowdown = SharesCacheSets(pitch) ? 0.15 : 0.04;
    if (pitch * tile_.block_depth <= cpu_.l2_bytes / 4) return arithmetic * slowdown;
    const double lines = Real(elements * element_bytes_) / kCacheLineBytes;
    return 3 * arithmetic * slowdown + lines * kUnforeseenLoadCycles;
  }

  // For each element, if the tile is written along `axis`.
  double PackCycles(const Factor& factor, int axis, int64_t run) const {
    const double lanes = Real(std::min(run, cpu_.vector_bytes / element_bytes_));
    const double computing = kCopyCyclesPerVector + factor.cost / 3.0;
    const int64_t stride = std::abs(factor.Stride(axis).value_or(cpu_.vector_bytes));
    if (stride <= 4) return (computing + Real(stride)) / lanes;
    const auto is_contiguous = [&](const Axis& one) { return factor.Stride(one.id) == 1; };
    const bool can_transpose = std::ranges::any_of(contraction_.reduced, is_contiguous) ||
                               std::ranges::any_of(factor.axes, is_contiguous);
    return can_transpose ? (computing + kTransposeCyclesPerVector) / lanes : kScatteredCycles;
  }

  // What a task pays because others read the same elements from beyond the core's caches, and
  // because it reads them in short runs.
  double FetchCycles(const Factor& factor, const Factor& other) const {
    if (factor.source_bytes <= cpu_.l2_bytes / 4) return 0;
    const double share = Real(PointsInTask(factor.axes)) / Real(NumPoints(factor.axes));
    const double bytes = Real(factor.source_bytes) / Real(NumPoints(contraction_.batch)) * share;
    // Consecutive tasks that read the same small matrix find it in the cache.
    const bool is_whole_matrix = PointsInTask(factor.axes) == NumPoints(factor.axes);
    if (is_whole_matrix && bytes <= Real(cpu_.l2_bytes / 4)) return 0;
    const double first_reads = Real(PointsInTask(other.axes)) / Real(NumPoints(other.axes));
    int64_t run = tile_.block_depth;
    for (const Axis& axis : factor.axes) {
      if (factor.Stride(axis.id) == 1)
        run = task_.at(axis.id) < axis.extent ? task_.at(axis.id) : run;
    }
    return bytes * (1 - first_reads) / kBytesPerCycle +
           bytes / Real(run * element_bytes_) * kRunStartCycles;
  }

  double PlanVectors(double arithmetic) {
    const int64_t width = task_.at(tile_.column_axis);
    const double packing = PackCycles(vectors_, tile_.column_axis, width) * Real(columns_ * depth_);
    const int64_t step_bytes = int64_t{tile_.vectors} * cpu_.vector_bytes;
    const int64_t pitch = DepthPitchBytes(vectors_);
    // Vectors that are not packed may straddle cache lines.
    const bool is_aligned =
        (vectors_.is_constant || (vectors_.is_tile && pitch <= 2 * step_bytes)) &&
        pitch % cpu_.vector_bytes == 0;
    double loss = is_aligned ? 0 : 0.1 * arithmetic;
    if (!PrefetcherFollowsVectors()) {
      loss += DirectLoss(vectors_, step_bytes, columns_ * depth_, arithmetic);
    }
    tile_.packs_vectors =
        !CanReadDirectly(vectors_) || vectors_.Stride(tile_.column_axis) != 1 || packing < loss;
    tile_.held_bytes += tile_.block_width * tile_.block_depth * element_bytes_;
    const double fetching = FetchCycles(vectors_, scalars_);
    tile_.streams_vectors =
        !tile_.packs_vectors && is_aligned && fetching > 0 && pitch == width * element_bytes_;
    if (tile_.streams_vectors)
      return std::max(kUnhiddenShareOfStreams * fetching, fetching - arithmetic);
    return (tile_.packs_vectors ? packing : loss) + fetching;
  }

  // If neither the rows nor the steps of a tile share cache lines, each scalar misses the cache.
  double ScatteredScalarLoss() const {
    const int64_t pitch = DepthPitchBytes(scalars_);
    if (2 * RowPitchBytes() < kCacheLineBytes) return 0;
    const int64_t sweeps = CeilDiv(columns_, int64_t{tile_.vectors} * tile_.lanes);
    const double loss = Real(rows_ * depth_) * Real(sweeps) / kVectorsPerCycleFromL2;
    if (2 * pitch >= kCacheLineBytes) return loss;
    // Only the few taps in a row of a dilated filter share a line.
    const bool is_dilated = contraction_.reduced.size() > 1 && pitch > element_bytes_;
    return is_dilated ? loss / Real(contraction_.reduced.back().extent) : 0;
  }

  double PlanScalars(double arithmetic) {
    const Axis& deepest = contraction_.reduced.back();
    const double packing = PackCycles(scalars_, deepest.id, deepest.extent) * Real(rows_ * depth_);
    const double loss =
        DirectLoss(scalars_, kCacheLineBytes, rows_ * depth_, arithmetic) + ScatteredScalarLoss();
    tile_.packs_scalars = !CanReadDirectly(scalars_) || !scalars_.Stride(tile_.row_axis) ||
                          (tile_.taps == 1 && packing < loss);
    if (tile_.packs_scalars) tile_.held_bytes += rows_ * tile_.block_depth * element_bytes_;
    const double fetching = FetchCycles(scalars_, vectors_);
    if (tile_.packs_scalars) return packing + fetching;
    // No prefetcher follows a few columns down a panel, or a window from channel to channel.
    const bool is_strided = scalars_.is_constant && DepthPitchBytes(scalars_) > kCacheLineBytes;
    const bool is_window = contraction_.reduced.size() > 1;
    const double unhidden = (is_strided || is_window ? 1 : kUnhiddenShare) * fetching;
    return loss + std::max(unhidden, WaitingForMemory(fetching, arithmetic));
  }

  // A matrix that other tasks have read comes from memory again if it is this large, as the keys
  // of a long attention are. Only many columns hide that.
  double WaitingForMemory(double fetching, double arithmetic) const {
    const int64_t matrix_bytes = scalars_.source_bytes / NumPoints(contraction_.batch);
    if (matrix_bytes < cpu_.last_level_bytes / 4) return 0;
    return kSlowdownOfMemory * fetching - kShareThatHidesMemory * arithmetic;
  }

  // Whether the sums could be written out through transpositions.
  bool HasLongRunsOfResults() const {
    const Index& offset = contraction_.result.destination.offset;
    int64_t run = 1;
    for (const Axis& axis : std::views::reverse(scalars_.axes)) {
      if (offset.Stride(axis.id) == run) run *= task_.at(axis.id);
    }
    return run >= kMinTransposedExtent;
  }

  double PlanSums() {
    const DType sum_type = SumType(contraction_);
    const bool is_along_columns =
        contraction_.result.destination.offset.Stride(tile_.column_axis) == 1;
    const bool holds_sums = SizeOf(contraction_.result.dtype) >= SizeOf(sum_type);
    tile_.stores_directly = is_along_columns && holds_sums;
    if (tile_.stores_directly) return 0;
    tile_.held_bytes += rows_ * columns_ * SizeOf(sum_type);
    if (!is_along_columns && !HasLongRunsOfResults())
      return Real(rows_ * columns_) * kScatteredCycles;
    return Real(rows_ * columns_) * (is_along_columns ? 2 : kTransposeCyclesPerVector + 2) /
           tile_.lanes;
  }

  const Contraction& contraction_;
  const TaskExtents& task_;
  const Factor& scalars_;
  const Factor& vectors_;
  const CpuInfo& cpu_;
  int64_t element_bytes_;
  int64_t depth_;
  int64_t rows_;        // In a task, along all axes of the scalars.
  int64_t columns_;     // Likewise, of the vectors.
  int64_t planes_ = 1;  // In a task, along the tile's plane axis.
  int64_t window_stride_ = 0;
  RegisterTile tile_;
};

}  // namespace

std::optional<int64_t> Factor::Stride(int axis) const {
  if (!source || !source->offset.IsLinearIn(axis)) return std::nullopt;
  return source->offset.Stride(axis);
}

Contraction::Contraction(const fusion::ClosedKernel& kernel, const fusion::Stage& in_kernel,
                         TileLayout layout)
    : reduced(in_kernel.reduced) {
  const fusion::Stage stage = WithTilesOfAllPoints(kernel, in_kernel, layout);
  result = stage.results.front();
  dtype = stage.values[result.value].dtype;
  const std::vector<int>& operands =
      std::get<fusion::Map>(stage.values[result.value].kind).operands;
  factors = {Describe(kernel, stage, operands[0]), Describe(kernel, stage, operands[1])};
  for (const std::vector<Axis>* kept : {&kernel.outer, &stage.inner}) {
    for (const Axis& axis : *kept) {
      const bool is_left = stage.Varies(operands[0], axis.id);
      const bool is_right = stage.Varies(operands[1], axis.id);
      (is_left == is_right ? batch : factors[is_left ? 0 : 1].axes).push_back(axis);
    }
  }
}

std::optional<RegisterTile> ChooseRegisterTile(const Contraction& contraction,
                                               const TaskExtents& task, const CpuInfo& cpu) {
  std::optional<RegisterTile> best;
  for (const int vector_factor : {1, 0}) {
    for (const Axis& column : contraction.factors[vector_factor].axes) {
      for (const Axis& row : contraction.factors[1 - vector_factor].axes) {
        if (task.at(column.id) == 1 || task.at(row.id) == 1) continue;
        if (column.is_ragged || row.is_ragged) continue;
        const RegisterTile tile =
            Option(contraction, task, vector_factor, row, column, cpu).Evaluate();
        if (!best || tile.cycles <= best->cycles) best = tile;
      }
    }
  }
  return best;
}

int64_t PanelWidth(DType dtype, int64_t columns, bool has_taps, const CpuInfo& cpu) {
  constexpr int kWideTiles[] = {4, 3, 5, 2};
  constexpr int kNarrowTiles[] = {2, 3};
  std::span<const int> choices = kNarrowTiles;
  // A filter's taps take registers of their own.
  if (!cpu.has_few_registers() && !has_taps) choices = kWideTiles;
  for (const int vectors : choices) {
    const int64_t width = int64_t{vectors} * cpu.vector_bytes / SizeOf(dtype);
    if (columns % width == 0) return width;
  }
  // One panel of all the columns helps only if a tile spans it, and fills most of its lanes.
  const int64_t lanes = cpu.vector_bytes / SizeOf(dtype);
  const bool is_one_tile =
      columns <= kMaxVectors * lanes && 3 * columns >= 2 * RoundUp(columns, lanes);
  return is_one_tile || has_taps ? columns : 0;
}

double ArithmeticCycles(const fusion::Kernel& kernel, const fusion::Stage& stage,
                        const CpuInfo& cpu) {
  const int lanes = cpu.vector_bytes / SizeOf(stage.values[stage.results.front().value].dtype);
  return Real(NumPoints(kernel.outer)) * Real(NumPoints(stage.loops())) / lanes / kMulAddsPerCycle;
}

int64_t RunDepth(const Contraction& contraction) {
  const int64_t depth = NumPoints(contraction.reduced);
  const bool is_piece = contraction.result.dtype != contraction.dtype;
  const bool is_long = depth > (is_piece ? kLongPiece : kRunDepth * kMaxNarrowSteps);
  return is_long && contraction.dtype == kFloat32 ? kRunDepthOfLongSums : kRunDepth;
}

DType SumType(const Contraction& contraction) {
  return RunDepth(contraction) == kRunDepthOfLongSums ? kFloat64 : contraction.dtype;
}

}  // namespace cinn::schedule
