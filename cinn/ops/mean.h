// The mean along axes, for the ops that take one.
#pragma once

#include "cinn/prim/builder.h"

namespace cinn::ops {

// How many elements a reduction along `axes` combines into each result.
inline int64_t NumReduced(const Shape& shape, const Axes& axes) {
  int64_t count = 1;
  for (const int64_t axis : axes) count *= shape[axis];
  return count;
}

// Leaves each of `axes` with extent 1. The mean of no elements is NaN.
inline prim::Value MeanKeepingDims(prim::Value x, const Axes& axes) {
  return x.builder().ReduceKeepingDims(ScalarOp::kAdd, x, axes) / NumReduced(x.shape(), axes);
}

}  // namespace cinn::ops
