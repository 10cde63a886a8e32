#include "cinn/lower/loops.h"

#include <algorithm>
#include <set>

#include "cinn/common/check.h"
#include "cinn/lower/regions.h"

namespace cinn::lower {
namespace {

// Locating a count can loosen its range, whose ends decide the tails of this loop and inner ones.
Index CountAt(const Point& point, const fusion::Axis& axis) {
  const Range range = axis.count.range();
  return Max(Min(point.Locate(axis.count), range.max), range.min);
}

// A loop for each region. `body` gets the point as it was, but for its count of copies.
void ForEachStep(ir::Builder& builder, Point point, int axis, int64_t step, const Index& count,
                 bool is_vector_loop, const std::function<void(const Point&, const Index&)>& body) {
  const std::vector<Region> regions =
      FindRegions(point, axis, step, count.range().max, is_vector_loop);
  point.copies *= std::ssize(regions);
  for (const Region& region : regions) {
    builder.For(Min(count, region.end) - region.begin,
                [&](const Index& iteration) { body(point, (iteration + region.begin) * step); });
  }
}

}  // namespace

Index Point::Locate(const Index& index) const {
  return index.Substitute([&](const Atom& variable) { return coordinates[variable.variable]; });
}

Point Point::With(int axis, Index coordinate) const {
  Point moved = *this;
  moved.coordinates[axis] = std::move(coordinate);
  return moved;
}

Point Point::At(std::span<const fusion::Axis> axes, const Index& number) const {
  std::vector<int64_t> extents(axes.size());
  std::ranges::transform(axes, extents.begin(), &fusion::Axis::extent);
  const std::vector<Index> digits = Unflatten(number, extents);
  Point moved = *this;
  for (size_t position = 0; position < axes.size(); ++position) {
    moved.coordinates[axes[position].id] = digits[position];
  }
  return moved;
}

void ForEach(ir::Builder& builder, const Point& point, std::span<const fusion::Axis> axes,
             int skipped, const PointBody& body) {
  if (axes.empty()) {
    body(point);
  } else if (axes.front().id == skipped) {
    ForEach(builder, point, axes.subspan(1), skipped, body);
  } else {
    const fusion::Axis& axis = axes.front();
    const auto nest = [&](const Point& outside, const Index& coordinate) {
      ForEach(builder, outside.With(axis.id, coordinate), axes.subspan(1), skipped, body);
    };
    ForEachStep(builder, point, axis.id, 1, CountAt(point, axis), /*is_vector_loop=*/false, nest);
  }
}

void Sweep(ir::Builder& builder, const Point& point, const fusion::Axis& axis, int lanes,
           int unroll, const GroupBody& body) {
  const auto emit_group = [&](const Point& outside, const Index& start, int64_t length) {
    std::vector<Point> group;
    for (int64_t done = 0; done < length; done += lanes) {
      const auto active = static_cast<int>(std::min<int64_t>(lanes, length - done));
      group.push_back(outside.With(axis.id, start + done + Index::Variable(ir::kLane, active)));
      if (lanes == 1) continue;
      group.back().lanes = lanes;
      group.back().active = active;
    }
    body(group);
  };
  const int64_t step = int64_t{lanes} * unroll;
  Check(step == 1 || !axis.is_ragged, "a ragged loop is unrolled or vectorised");
  const Index count = CountAt(point, axis);
  ForEachStep(builder, point, axis.id, step, count / step, lanes > 1,
              [&](const Point& outside, const Index& start) { emit_group(outside, start, step); });

  // A count takes at most two values, so each tail has a mask that is known now.
  for (const int64_t value : std::set{count.range().min, count.range().max}) {
    const int64_t rest = value % step;
    if (rest > 0) builder.If(count, value, [&] { emit_group(point, value - rest, rest); });
  }
}

}  // namespace cinn::lower
