#include <algorithm>
#include <bit>

#include "cinn/common/arithmetic.h"
#include "cinn/schedule/gpu/patterns.h"
#include "cinn/schedule/gpu/stages.h"
#include "cinn/schedule/pieces.h"
#include "cinn/schedule/transposed_operands.h"

namespace cinn::schedule::gpu {
namespace {

using fusion::Axis;
using fusion::ClosedKernel;

constexpr int64_t kMaxTileElements = 4096;
// A smaller tile leaves most of a block's threads idle.
constexpr int64_t kMinTileElements = 512;
constexpr int kBankBytes = 4;

int64_t BitFloor(int64_t count) { return static_cast<int64_t>(std::bit_floor<uint64_t>(count)); }

// As square as the extents allow.
TileShape ShapeOfTile(int64_t elements, int64_t along, int64_t across) {
  const int64_t side = int64_t{1} << (std::bit_width<uint64_t>(elements) / 2);
  const int64_t rows = std::min(along, BitFloor(elements / std::min(across, side)));
  return {rows, std::min(across, BitFloor(elements / rows))};
}

// An odd number of banks, so that a column's elements are in different ones.
int64_t Padded(int64_t length, DType dtype) {
  const int64_t per_bank = std::max(1, kBankBytes / SizeOf(dtype));
  return (CeilDiv(length, per_bank) | 1) * per_bank;
}

std::optional<Schedule> StageThroughTiles(ClosedKernel kernel, const std::vector<Operand>& operands,
                                          const Axis& whole_along, const Axis& whole_across,
                                          const GpuInfo& gpu) {
  int64_t point_bytes = 0;
  for (const Operand& operand : operands) point_bytes += SizeOf(operand.dtype);
  const int64_t elements = std::min(kMaxTileElements, BitFloor(MaxTileBytes(gpu) / point_bytes));
  const TileShape shape = ShapeOfTile(elements, whole_along.extent, whole_across.extent);
  if (shape.rows * shape.pitch < kMinTileElements) return std::nullopt;

  const Axis across =
      MovePiecesInward(kernel, whole_across.id, shape.pitch, TileLayout::kInterleaved);
  const Axis along = MovePiecesInward(kernel, whole_along.id, shape.rows, TileLayout::kStacked);
  std::vector<fusion::Stage> copies;
  for (const Operand& operand : operands) {
    const TileShape padded{along.extent, Padded(across.extent, operand.dtype)};
    copies.push_back(RedirectToTile(kernel, operand, along, across, padded));
    copies.back().inner = {across, along};
  }
  kernel.stages.insert(kernel.stages.begin(), copies.begin(), copies.end());

  Schedule schedule = ChooseSharedAxes(std::move(kernel), /*is_by_columns=*/false);
  schedule.layout.members = kBlockThreads;
  PlanThreads(schedule);
  if (SharedBytes(schedule) > gpu.max_shared_bytes) return std::nullopt;
  return schedule;
}

}  // namespace

std::optional<Schedule> ScheduleTranspose(const ClosedKernel& kernel, const GpuInfo& gpu) {
  for (size_t position = 0; position + 1 < kernel.outer.size(); ++position) {
    const Axis& along = kernel.outer[position];
    const Axis& across = kernel.outer.back();
    const std::vector<Operand> operands = FindTransposed(kernel, along.id, across.id);
    if (!operands.empty()) return StageThroughTiles(kernel, operands, along, across, gpu);
  }
  return std::nullopt;
}

}  // namespace cinn::schedule::gpu
