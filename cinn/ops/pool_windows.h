// The windows of a pooling, as views. One form serves sliding windows, the cells of an adaptive
// pooling, and the results that depend on each element, which a gradient sums.
#pragma once

#include <array>

#include "cinn/ops/windows.h"
#include "cinn/prim/builder.h"

namespace cinn::ops {

// `count` runs of positions along an axis. Run i goes from (i * step + begin) / divisor up to
// (i * step + end) / divisor, both rounded down. Only what lies in [0, extent) is part of it.
struct Spans {
  int64_t extent;
  int64_t count;
  int64_t step;
  int64_t begin;
  int64_t end;
  int64_t divisor = 1;

  static Spans Sliding(const Windows& windows);
  static Spans Adaptive(int64_t extent, int64_t count);

  // For each position, the runs that hold it. The extent must not be 0.
  Spans Inverse() const;

  // No run is longer.
  int64_t longest() const;

  // The length of run i, as if the axis went from `least` up to `limit`. Negative if it lies
  // outside.
  Index Length(const Index& i, int64_t least, int64_t limit) const;
};

// Spans along the height and the width of images.
struct PoolWindows {
  ImageLayout layout;
  std::array<Spans, 2> spans;

  PoolWindows Inverse() const { return {layout, {spans[0].Inverse(), spans[1].Inverse()}}; }

  // `images` with one element for each window.
  Shape ResultShape(Shape images) const;

  // A view with two more axes, for the cells of each window. Where a window has fewer cells, the
  // others hold `filler` or another element: only Combine can tell.
  prim::Value Cells(prim::Value images, Scalar filler) const;

  // Reduces each window of `terms`, which come from Cells. What comes from a filler must be the
  // combiner's identity. A sum of fewer than 100,000 cells is taken in row-major order.
  prim::Value Combine(ScalarOp combiner, prim::Value terms) const;
};

// An int64 tensor that holds `index` of its own coordinates. The index's range is not negative.
prim::Value Tabulate(prim::Builder& b, const Shape& shape, const Index& index);

}  // namespace cinn::ops
