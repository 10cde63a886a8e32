#include "cinn/schedule/cpu/filter_tasks.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "cinn/common/arithmetic.h"
#include "cinn/fusion/axes.h"
#include "cinn/fusion/filters.h"
#include "cinn/schedule/cpu/machine_model.h"
#include "cinn/schedule/pieces.h"

namespace cinn::schedule {
namespace {

using fusion::Axis;
using fusion::ClosedKernel;
using fusion::NumPoints;
using fusion::Stage;

// The rows, columns and channels of an image.
constexpr size_t kMaxSides = 3;
constexpr int64_t kShortestSide = 8;
constexpr int64_t kLongestSide = 2048;
// The side along which the vectors go is a multiple of this.
constexpr int64_t kWholeVectors = 16;
// What a gap between runs costs, in bytes. The next task usually reads it, so prefetches count.
constexpr double kGapBytes = 128;
// For a task's cells and results. In a larger box, fewer cells are still in the first-level cache.
constexpr double kShareOfL2 = 0.15;

// An outer axis, of which a task has `length` points.
struct Side {
  Axis axis;
  std::optional<fusion::Overlap> overlap;
  int64_t taps = 1;
  int64_t length = 1;

  int64_t cells() const { return overlap ? overlap->Span(length, taps) : length; }
};

const Stage* FilterOf(const ClosedKernel& kernel) {
  const auto filter = std::ranges::find_if(kernel.stages, &Stage::is_filter);
  return filter == kernel.stages.end() ? nullptr : &*filter;
}

// The last outer axes, from the first along which the windows slide.
std::vector<Side> SidesOf(const ClosedKernel& kernel) {
  const Stage* filter = FilterOf(kernel);
  if (filter == nullptr) return {};
  const Index cells = fusion::CellsOf(*filter).offset;
  std::vector<Side> sides;
  for (const Axis& axis : std::span(kernel.outer).last(std::min(kMaxSides, kernel.outer.size()))) {
    if (!CanMoveInward(kernel, axis.id)) return {};
    Side side{axis};
    for (const Axis& taps : filter->reduced) {
      const auto overlap = fusion::OverlapOf(cells, axis, taps);
      if (overlap && !side.overlap) side = {axis, overlap, taps.extent};
    }
    if (side.overlap || !sides.empty()) sides.push_back(side);
  }
  return sides;
}

// Whether the cells lie closer along the last outer axis than along any inner one.
bool HasVectorsAlongLastSide(const ClosedKernel& kernel) {
  const Stage& filter = *FilterOf(kernel);
  const Index cells = fusion::CellsOf(filter).offset;
  return std::ranges::all_of(filter.inner, [&](const Axis& axis) {
    return std::abs(cells.Stride(axis.id)) > std::abs(cells.Stride(kernel.outer.back().id));
  });
}

class Search {
 public:
  Search(const ClosedKernel& kernel, const CpuInfo& cpu)
      : kernel_(kernel), cpu_(cpu), sides_(SidesOf(kernel)) {
    const Stage& filter = *FilterOf(kernel);
    point_bytes_ = Real(NumPoints(filter.inner) * SizeOf(filter.results.front().dtype));
    last_granule_ = HasVectorsAlongLastSide(kernel) ? kWholeVectors : 1;
    terms_ = Real(NumPoints(filter.reduced));
  }

  std::vector<Side> Best() && {
    TryLengths(0);
    return std::move(best_);
  }

 private:
  void TryLengths(size_t position) {
    if (position == sides_.size()) {
      Consider();
      return;
    }
    Side& side = sides_[position];
    const int64_t extent = side.axis.extent;
    const int64_t granule = position + 1 == sides_.size() ? last_granule_ : 1;
    for (int64_t longest = std::max(kShortestSide, granule); longest <= kLongestSide;
         longest *= 2) {
      side.length = std::min(extent, RoundUp(EvenPiece(extent, longest), granule));
      TryLengths(position + 1);
      if (side.length == extent) break;
    }
  }

  void Consider() {
    double results = point_bytes_;
    double cells = point_bytes_;
    double run = point_bytes_;
    bool is_whole = true;
    double tasks = Real(NumPoints(kernel_.outer));
    for (const Side& side : std::views::reverse(sides_)) {
      results *= Real(side.length);
      cells *= Real(side.cells());
      if (is_whole) run *= Real(side.length);
      is_whole = is_whole && side.length == side.axis.extent;
      tasks *= Real(CeilDiv(side.axis.extent, side.length)) / Real(side.axis.extent);
    }
    const double moving = (cells / results + 1) * (1 + kGapBytes / run) / kBytesPerCycle;
    const double arithmetic = terms_ / kMulAddsPerCycle / cpu_.vector_bytes;
    const double crowding = std::max(1.0, (cells + results) / (kShareOfL2 * Real(cpu_.l2_bytes)));
    // With few tasks, the last ones leave cores idle.
    const double idling = 1 + std::max(0.0, kCores * (1 / tasks - 1 / Real(kEnoughTasks)));
    const double cost = (moving + arithmetic) * crowding * idling;
    if (cost >= least_cost_) return;
    least_cost_ = cost;
    best_ = sides_;
  }

  const ClosedKernel& kernel_;
  const CpuInfo& cpu_;
  std::vector<Side> sides_;
  double point_bytes_;
  int64_t last_granule_;
  double terms_;
  double least_cost_ = std::numeric_limits<double>::infinity();
  std::vector<Side> best_;
};

}  // namespace

bool CanBlockForFilter(const ClosedKernel& kernel) { return !SidesOf(kernel).empty(); }

void BlockForFilter(ClosedKernel& kernel, const CpuInfo& cpu) {
  const std::vector<Side> sides = Search(kernel, cpu).Best();
  auto layout = HasVectorsAlongLastSide(kernel) ? TileLayout::kInterleaved : TileLayout::kStacked;
  for (const Side& side : std::views::reverse(sides)) {
    MovePiecesInward(kernel, side.axis.id, side.length, layout);
    layout = TileLayout::kStacked;
  }
}

}  // namespace cinn::schedule
