#include "cinn/schedule/cpu/tiling.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "cinn/common/arithmetic.h"
#include "cinn/fusion/axes.h"
#include "cinn/schedule/cpu/traffic.h"

namespace cinn::schedule {
namespace {

using fusion::Axis;
using fusion::ClosedKernel;

// Lengths of a run along the vector axis, in elements.
constexpr int64_t kLongestRun = 2048;
constexpr int64_t kStreamingRun = 256;  // Long enough for the prefetchers to take up.
constexpr int64_t kShortestRun = 16;

// The length of equal pieces near `wanted`, in whole vectors where it is that long.
int64_t EvenLength(int64_t extent, int64_t wanted) {
  const int64_t pieces = std::max<int64_t>(1, (extent + wanted / 2) / wanted);
  const int64_t length = CeilDiv(extent, pieces);
  const int64_t granule = length >= 256 ? 64 : length >= 16 ? 16 : 1;
  return std::min(extent, RoundUp(length, granule));
}

bool IsContiguousSomewhere(const ClosedKernel& kernel, int id) {
  return std::ranges::any_of(kernel.stages, [&](const fusion::Stage& stage) {
    return std::ranges::any_of(stage.loads(), [&](const fusion::Access& load) {
      return !kernel.IsTile(load.buffer) && load.offset.Stride(id) == 1 &&
             PointsTouched(load.offset, stage.loops()) > 1;
    });
  });
}

}  // namespace

void TileForVectors(ClosedKernel& kernel, int id, int64_t min_tasks, const CpuInfo& cpu) {
  const int64_t extent = fusion::FindAxis(kernel.outer, id)->extent;
  const int64_t point_bytes = BytesPerPoint(kernel, id);
  const int64_t in_l1 = cpu.l1_bytes / 2 / point_bytes;
  int64_t length = kLongestRun;
  if (!IsContiguousSomewhere(kernel, id)) {
    length = kernel.stages.front().loops().empty() && kernel.stages.size() == 1 ? length : in_l1;
  } else if (std::ranges::count_if(kernel.stages,
                                   [](const auto& stage) { return !stage.loops().empty(); }) > 1) {
    // Later stages should find in the cache what earlier ones read, but rows must not get short.
    length = std::max(in_l1, std::min(kStreamingRun, cpu.l2_bytes / 2 / point_bytes));
  }
  const int64_t other_tasks = fusion::NumPoints(kernel.outer) / extent;
  length = std::min(length, extent / CeilDiv(min_tasks, other_tasks));
  length = EvenLength(extent, std::clamp(length, kShortestRun, kLongestRun));
  MovePiecesInward(kernel, id, length, TileLayout::kInterleaved);
}

void BatchTasks(ClosedKernel& kernel, int first_tiled_axis, const CpuInfo& cpu) {
  while (!kernel.outer.empty()) {
    const Axis axis = kernel.outer.back();
    if (axis.id >= first_tiled_axis || !CanMoveInward(kernel, axis.id)) return;
    const int64_t fitting = cpu.l1_bytes / 2 / BytesPerPoint(kernel, axis.id);
    if (fitting < 2) return;
    const auto wanted = static_cast<int64_t>(std::bit_floor<uint64_t>(fitting));
    MovePiecesInward(kernel, axis.id, EvenLength(axis.extent, wanted), TileLayout::kStacked);
  }
}

}  // namespace cinn::schedule
