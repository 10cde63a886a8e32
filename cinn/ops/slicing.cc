#include "cinn/ops/slicing.h"

#include <algorithm>
#include <numeric>

#include "cinn/common/arithmetic.h"

namespace cinn::ops {
namespace {

// Python's start:end:stride on a sequence of `extent` items.
Run ResolveSlice(int64_t start, int64_t end, int64_t stride, int64_t extent) {
  const bool ascends = stride > 0;
  const auto resolve = [&](int64_t position) {
    if (position < 0) position += extent;
    return ascends ? std::clamp<int64_t>(position, 0, extent)
                   : std::clamp<int64_t>(position, -1, extent - 1);
  };
  // A longer stride picks the same single item, and could overflow.
  stride = std::clamp(stride, -extent - 1, extent + 1);
  const int64_t distance = ascends ? resolve(end) - resolve(start) : resolve(start) - resolve(end);
  return {resolve(start), stride, CeilDiv(std::max<int64_t>(distance, 0), std::abs(stride))};
}

}  // namespace

std::vector<Run> ReadSlice(const OpCall& op) {
  const TensorType& x = op.Type(0);
  const std::vector<int64_t>& starts = op.Ints("starts");
  const std::vector<int64_t>& ends = op.Ints("ends");
  Axes axes = op.DistinctAxesOf("axes", x.shape);
  if (axes.empty()) {
    if (starts.size() > x.shape.size()) {
      throw op.Error("starts", ToString(starts), " has more entries than ", x, " has axes");
    }
    axes.resize(starts.size());
    std::iota(axes.begin(), axes.end(), 0);
  }
  std::vector<int64_t> strides = op.Ints("strides");
  if (strides.empty()) strides.assign(axes.size(), 1);

  const auto check_length = [&](std::string_view key, const std::vector<int64_t>& list) {
    if (list.size() == axes.size()) return;
    throw op.Error(key, "needs one entry for each of the axes ", ToString(axes), ", got ",
                   ToString(list));
  };
  check_length("starts", starts);
  check_length("ends", ends);
  check_length("strides", strides);
  if (std::ranges::count(strides, 0) > 0)
    throw op.Error("strides", "holds a 0: ", ToString(strides));

  std::vector<Run> runs;
  for (const int64_t extent : x.shape) runs.push_back({0, 1, extent});
  for (size_t i = 0; i < axes.size(); ++i) {
    runs[axes[i]] = ResolveSlice(starts[i], ends[i], strides[i], x.shape[axes[i]]);
  }
  return runs;
}

Shape ShapeOf(const std::vector<Run>& runs) {
  Shape shape;
  for (const Run& run : runs) shape.push_back(run.count);
  return shape;
}

}  // namespace cinn::ops
