// Ops that work along one axis see their operand as [outer, n, inner].
#pragma once

#include <algorithm>

#include "cinn/graph/op_call.h"

namespace cinn::ops {

struct AroundAxis {
  // Around the axis of the first operand that attribute "axis" names. A 0-D operand counts as [1].
  explicit AroundAxis(const OpCall& op) : axis(op.Int("axis")) {
    const TensorType& x = op.Type(0);
    const int rank = std::max(x.rank(), 1);
    if (axis < -rank || axis >= rank) {
      throw op.Error("axis", "is ", axis, ", which is out of range for ", x);
    }
    if (axis < 0) axis += rank;
    for (int i = 0; i < x.rank(); ++i) (i < axis ? outer : i > axis ? inner : n) *= x.shape[i];
  }

  int64_t axis;
  int64_t outer = 1;
  int64_t n = 1;
  int64_t inner = 1;
};

}  // namespace cinn::ops
