#include "cinn/ops/reduced_axes.h"

#include <algorithm>
#include <numeric>

namespace cinn::ops {

Axes ReducedAxes(const OpCall& op, std::string_view key) {
  const Shape& shape = op.Type(0).shape;
  const Axes& listed = op.Ints(key);
  if (shape.empty() && (listed == Axes{0} || listed == Axes{-1})) return {};
  if (!listed.empty()) return op.DistinctAxesOf(key, shape);
  Axes all(shape.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Shape DropAxes(const Shape& shape, const Axes& axes) {
  Shape kept;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (std::ranges::count(axes, axis) == 0) kept.push_back(shape[axis]);
  }
  return kept.empty() ? Shape{1} : kept;
}

}  // namespace cinn::ops
