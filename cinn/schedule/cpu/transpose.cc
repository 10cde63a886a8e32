#include "cinn/schedule/cpu/transpose.h"

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

#include "cinn/common/arithmetic.h"
#include "cinn/fusion/axes.h"
#include "cinn/schedule/cpu/machine_model.h"
#include "cinn/schedule/cpu/tiling.h"
#include "cinn/schedule/transposed_operands.h"

namespace cinn::schedule {
namespace {

using fusion::Axis;
using fusion::ClosedKernel;
using fusion::Stage;

// A tile's sides: the runs in which the operand is read, and in which results are written.
constexpr int64_t kReadRunBytes = 1024;
constexpr int64_t kWriteRun = 256;

// Longer rows fill the vectors themselves, unless their terms must be added in order.
constexpr int64_t kMaxShortRow = 32;
constexpr int64_t kMaxOrderedRow = 4096;

VectorizedStage ScheduleCopy(const Stage& copy, const CpuInfo& cpu) {
  const int side = std::min(kMaxBlockSide, cpu.vector_bytes / SizeOf(copy.values.front().dtype));
  const int64_t blocks = CeilDiv(copy.inner[0].extent, side) * CeilDiv(copy.inner[1].extent, side);
  const int rounds = std::countr_zero<unsigned>(side);
  return {.schedule = {.pattern = StageSchedule::Pattern::kTranspose,
                       .vector_axis = copy.inner[1].id,
                       .lanes = side,
                       .has_padded_destination = true},
          .instructions = static_cast<double>(blocks * side * (2 * rounds + 3))};
}

// Equal pieces of at most `longest`, in whole blocks. The model counts a short last piece in full.
int64_t PieceLength(const ClosedKernel& kernel, int id, int64_t longest) {
  const int64_t extent = fusion::FindAxis(kernel.outer, id)->extent;
  return RoundUp(EvenPiece(extent, longest), kMaxBlockSide);
}

std::vector<VectorizedStage> StageAll(ClosedKernel& kernel, const std::vector<Operand>& operands,
                                      int along_id, int across_id, const CpuInfo& cpu) {
  const int64_t longest_read = kReadRunBytes / SizeOf(operands.front().dtype);
  const int64_t read_run = PieceLength(kernel, along_id, longest_read);
  const int64_t write_run = PieceLength(kernel, across_id, kWriteRun);
  const Axis across = MovePiecesInward(kernel, across_id, write_run, TileLayout::kInterleaved);
  const Axis along = MovePiecesInward(kernel, along_id, read_run, TileLayout::kStacked);
  std::vector<Stage> copies;
  std::vector<VectorizedStage> schedules;
  for (const Operand& operand : operands) {
    // Whole blocks fit, and the extra line keeps the rows from sharing cache sets.
    const int64_t pitch =
        RoundUp(across.extent, kMaxBlockSide) + kCacheLineBytes / SizeOf(operand.dtype);
    const int64_t rows = RoundUp(along.extent, kMaxBlockSide);
    copies.push_back(RedirectToTile(kernel, operand, along, across, {rows, pitch}));
    schedules.push_back(ScheduleCopy(copies.back(), cpu));
  }
  kernel.stages.insert(kernel.stages.begin(), copies.begin(), copies.end());
  return schedules;
}

bool HasShortRows(const Stage& stage) {
  if (stage.reduced.size() != 1 || stage.inner.size() != 1) return false;
  const Axis& row = stage.reduced.front();
  return row.count == row.extent && row.extent >= kMinTransposedExtent &&
         row.extent <= (stage.is_ordered ? kMaxOrderedRow : kMaxShortRow);
}

}  // namespace

bool StageShortRows(ClosedKernel& kernel) {
  std::vector<Stage> copies;
  std::map<std::tuple<fusion::BufferId, Index, int64_t>, fusion::BufferId> tiles;
  for (size_t position = 0; position < kernel.stages.size(); ++position) {
    Stage& stage = kernel.stages[position];
    if (!HasShortRows(stage)) continue;
    const Axis& along = stage.reduced.front();
    const Axis& across = stage.inner.front();
    for (size_t value = 0; value < stage.values.size(); ++value) {
      auto* load = std::get_if<fusion::Access>(&stage.values[value].kind);
      if (load == nullptr ||
          kernel.buffers[load->buffer].role != fusion::KernelBuffer::Role::kInput ||
          !load->offset.IsLinearIn(along.id) || load->offset.Stride(along.id) != 1 ||
          load->offset.Stride(across.id) < along.extent) {
        continue;
      }
      const auto [tile, is_new] = tiles.try_emplace(
          {load->buffer, load->offset - along.variable(), along.extent}, kernel.buffers.size());
      if (is_new) {
        const Operand operand{position, value, stage.values[value].dtype};
        copies.push_back(
            RedirectToTile(kernel, operand, along, across, {along.extent, across.extent}));
      } else {
        *load = {tile->second, along.variable() * across.extent + across.variable()};
      }
    }
  }
  kernel.stages.insert(kernel.stages.begin(), copies.begin(), copies.end());
  return !copies.empty();
}

std::vector<VectorizedStage> StageTransposedOperands(ClosedKernel& kernel, int vector_axis,
                                                     const CpuInfo& cpu) {
  if (fusion::FindAxis(kernel.outer, vector_axis)->extent < kMinTransposedExtent) return {};
  for (const Axis& along : kernel.outer) {
    if (along.id == vector_axis || along.extent < kMinTransposedExtent ||
        !CanMoveInward(kernel, along.id)) {
      continue;
    }
    const std::vector<Operand> operands = FindTransposed(kernel, along.id, vector_axis);
    if (!operands.empty()) return StageAll(kernel, operands, along.id, vector_axis, cpu);
  }
  return {};
}

}  // namespace cinn::schedule
