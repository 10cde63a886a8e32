// Loops over a stage's axes, in whole vectors and then a masked tail.
#pragma once

#include "cinn/fusion/kernel.h"
#include "cinn/ir/builder.h"

namespace cinn::lower {

// A vector of points in a kernel's axes.
struct Point {
  std::vector<Index> coordinates;  // By axis id, in the IR's variables.
  int lanes = 1;
  int active = 1;  // The first so many lanes take part.
  // The stage at whose conditions loops are cut, if any, and how often that has copied its code.
  const fusion::Stage* cutting_stage = nullptr;
  int64_t copies = 1;

  // Rewrites an index of the kernel in the IR's variables.
  Index Locate(const Index& index) const;
  Point With(int axis, Index coordinate) const;
  // Moves to the point of `axes` that has this number in row-major order.
  Point At(std::span<const fusion::Axis> axes, const Index& number) const;
};

using PointBody = std::function<void(const Point&)>;
using GroupBody = std::function<void(const std::vector<Point>&)>;

// Nests a loop for each of `axes` but `skipped`.
void ForEach(ir::Builder& builder, const Point& point, std::span<const fusion::Axis> axes,
             int skipped, const PointBody& body);

// Goes along `axis` in groups of `unroll` vectors of `lanes` points. The last group may have fewer
// vectors, and its last vector fewer active lanes. With one lane, the points keep those of `point`.
void Sweep(ir::Builder& builder, const Point& point, const fusion::Axis& axis, int lanes,
           int unroll, const GroupBody& body);

}  // namespace cinn::lower
