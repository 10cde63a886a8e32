#include "cinn/schedule/cpu/transpose.h"

#include <algorithm>
#include <bit>

#include "cinn/common/arithmetic.h"
#include "cinn/schedule/cpu/tiling.h"
#include "cinn/schedule/cpu/traffic.h"

namespace cinn::schedule {
namespace {

using fusion::Access;
using fusion::Axis;
using fusion::ClosedKernel;
using fusion::Stage;

// A tile's sides: the runs in which the operand is read, and in which results are written.
constexpr int64_t kReadRunBytes = 1024;
constexpr int64_t kWriteRun = 256;

// A block takes this many registers.
constexpr int kMaxBlockSide = 16;

// Below this, shuffles of whole rows do better.
constexpr int64_t kMinExtent = 6;

// Whether `value` is a load that moves by one element along `along`, jumps along `across`, and
// stays put in the stage's own loops.
bool IsTransposed(const ClosedKernel& kernel, const Stage& stage, const fusion::Value& value,
                  int along, int across) {
  const auto* load = std::get_if<Access>(&value.kind);
  return load != nullptr &&
         kernel.buffers[load->buffer].role == fusion::KernelBuffer::Role::kInput &&
         load->offset.IsLinearIn(along) && load->offset.Stride(along) == 1 &&
         load->offset.DependsOn(across) && PointsTouched(load->offset, stage.loops()) == 1;
}

// A place in a kernel's stages.
struct Operand {
  size_t stage;
  size_t value;
};

std::vector<Operand> FindTransposed(const ClosedKernel& kernel, int along, int across) {
  std::vector<Operand> operands;
  for (size_t position = 0; position < kernel.stages.size(); ++position) {
    const Stage& stage = kernel.stages[position];
    for (size_t value = 0; value < stage.values.size(); ++value) {
      if (IsTransposed(kernel, stage, stage.values[value], along, across)) {
        operands.push_back({position, value});
      }
    }
  }
  return operands;
}

// Makes `load` read a new tile, and returns the stage that fills it.
Stage RedirectToTile(ClosedKernel& kernel, fusion::Value& load, const Axis& along,
                     const Axis& across) {
  // Whole blocks fit, and the extra line keeps the rows from sharing cache sets.
  const int64_t pitch =
      RoundUp(across.extent, kMaxBlockSide) + kCacheLineBytes / SizeOf(load.dtype);
  const Access tile{static_cast<int>(kernel.buffers.size()),
                    along.variable() * pitch + across.variable()};
  kernel.buffers.push_back({.role = fusion::KernelBuffer::Role::kTile,
                            .dtype = load.dtype,
                            .size = RoundUp(along.extent, kMaxBlockSide) * pitch});
  Stage copy{.inner = {along, across}, .values = {load}, .results = {{0, tile, load.dtype}}};
  load.kind = tile;
  return copy;
}

VectorizedStage ScheduleCopy(const Stage& copy, const CpuInfo& cpu) {
  const int side = std::min(kMaxBlockSide, cpu.vector_bytes / SizeOf(copy.values.front().dtype));
  const int64_t blocks = CeilDiv(copy.inner[0].extent, side) * CeilDiv(copy.inner[1].extent, side);
  const int rounds = std::countr_zero<unsigned>(side);
  return {.schedule = {.pattern = StageSchedule::Pattern::kTranspose,
                       .vector_axis = copy.inner[1].id,
                       .lanes = side},
          .instructions = static_cast<double>(blocks * side * (2 * rounds + 3))};
}

// Equal pieces of at most `longest`, in whole blocks. The model counts a short last piece in full.
int64_t PieceLength(const ClosedKernel& kernel, int id, int64_t longest) {
  const int64_t extent = fusion::FindAxis(kernel.outer, id)->extent;
  return RoundUp(CeilDiv(extent, CeilDiv(extent, longest)), kMaxBlockSide);
}

std::vector<VectorizedStage> StageAll(ClosedKernel& kernel, const std::vector<Operand>& operands,
                                      int along_id, int across_id, const CpuInfo& cpu) {
  const auto value_at = [&](const Operand& operand) -> fusion::Value& {
    return kernel.stages[operand.stage].values[operand.value];
  };
  const int64_t longest_read = kReadRunBytes / SizeOf(value_at(operands.front()).dtype);
  const int64_t read_run = PieceLength(kernel, along_id, longest_read);
  const int64_t write_run = PieceLength(kernel, across_id, kWriteRun);
  const Axis across = MovePiecesInward(kernel, across_id, write_run, TileLayout::kInterleaved);
  const Axis along = MovePiecesInward(kernel, along_id, read_run, TileLayout::kStacked);
  std::vector<Stage> copies;
  std::vector<VectorizedStage> schedules;
  for (const Operand& operand : operands) {
    copies.push_back(RedirectToTile(kernel, value_at(operand), along, across));
    schedules.push_back(ScheduleCopy(copies.back(), cpu));
  }
  kernel.stages.insert(kernel.stages.begin(), copies.begin(), copies.end());
  return schedules;
}

}  // namespace

std::vector<VectorizedStage> StageTransposedOperands(ClosedKernel& kernel, int vector_axis,
                                                     const CpuInfo& cpu) {
  if (fusion::FindAxis(kernel.outer, vector_axis)->extent < kMinExtent) return {};
  for (const Axis& along : kernel.outer) {
    if (along.id == vector_axis || along.extent < kMinExtent || !CanMoveInward(kernel, along.id)) {
      continue;
    }
    const std::vector<Operand> operands = FindTransposed(kernel, along.id, vector_axis);
    if (!operands.empty()) return StageAll(kernel, operands, along.id, vector_axis, cpu);
  }
  return {};
}

}  // namespace cinn::schedule
