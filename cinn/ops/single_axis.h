// For ops that work along one axis.
#pragma once

#include "cinn/graph/op_call.h"

namespace cinn::ops {

// Attribute "axis" as one of `rank` axes, with a negative one counted from the end.
inline int64_t ReadAxis(const OpCall& op, int64_t rank) {
  const int64_t axis = op.Int("axis");
  if (axis < -rank || axis >= rank) {
    throw op.Error("axis", "is ", axis, ", which is out of range for ", op.Type(0));
  }
  return axis < 0 ? axis + rank : axis;
}

}  // namespace cinn::ops
