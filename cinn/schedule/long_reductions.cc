#include "cinn/schedule/long_reductions.h"

#include <algorithm>
#include <bit>

#include "cinn/common/arithmetic.h"

namespace cinn::schedule {
namespace {

using fusion::Axis;
using fusion::NumPoints;
using fusion::Stage;

// Keeps the partial results a small fraction of the input.
constexpr int64_t kMinPieceLength = 128;

// Overlapping windows read an element many times, so long pieces alone do not ensure that.
int64_t MostPartialResults(const Stage& stage) {
  int64_t most = int64_t{1} << 16;
  for (const fusion::Access& load : stage.loads()) {
    const Range range = load.offset.range();
    most = std::max(most, (range.max - range.min) / 8);
  }
  return most;
}

}  // namespace

bool CanSplit(const fusion::Kernel& kernel) {
  const Stage& first = kernel.stages.front();
  const int64_t points = NumPoints(first.loops());
  return !first.reduced.empty() && !first.is_ordered &&
         std::all_of(kernel.stages.begin() + 1, kernel.stages.end(), [&](const Stage& stage) {
           return NumPoints(stage.loops()) * kMinPieceLength <= points;
         });
}

std::optional<fusion::Split> SplitInto(const fusion::Kernel& kernel, int64_t pieces) {
  const Stage& first = kernel.stages.front();
  const std::vector<Axis>& reduced = first.reduced;
  pieces = std::min(pieces, NumPoints(reduced) / kMinPieceLength);
  const int64_t results = NumPoints(kernel.outer) * NumPoints(first.inner);
  // The schedules of contractions weigh the partial results themselves.
  if (!first.is_contraction) pieces = std::min(pieces, MostPartialResults(first) / results);
  if (pieces < 2) return std::nullopt;
  // Cutting the outermost axis that is long enough leaves the longest runs in memory.
  auto axis = std::ranges::find_if(reduced, [&](const Axis& one) { return one.extent >= pieces; });
  if (axis == reduced.end()) axis = std::ranges::max_element(reduced, {}, &Axis::extent);
  const int64_t length = CeilDiv(axis->extent, pieces);
  // Whole unrolled iterations in all pieces but the last.
  const auto granule = std::min<uint64_t>(256, std::bit_floor<uint64_t>(CeilDiv(length, 8)));
  return fusion::Split{axis->id, RoundUp(length, static_cast<int64_t>(granule))};
}

}  // namespace cinn::schedule
