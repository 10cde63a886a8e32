// The positions that the attributes axes, starts, ends and strides pick.
#pragma once

#include <vector>

#include "cinn/graph/op_call.h"

namespace cinn::ops {

// The positions first, first + stride... along one axis.
struct Run {
  int64_t first;
  int64_t stride;
  int64_t count;
};

// One run for each axis of the first operand.
std::vector<Run> ReadSlice(const OpCall& op);

Shape ShapeOf(const std::vector<Run>& runs);

}  // namespace cinn::ops
