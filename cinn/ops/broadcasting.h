// How the two operands of a binary op line up.
#pragma once

#include "cinn/graph/op_call.h"

namespace cinn::ops {

// The operands' shapes padded with 1s to the rank of the result.
struct Alignment {
  Shape x;
  Shape y;
  Shape result;
};

// Lines up operands `x` and `y` of the call: at their ends if `axis` is -1, and otherwise with the
// shorter starting at `axis`. Throws InvalidArgument if they do not broadcast.
Alignment Align(const OpCall& op, int x, int y, int64_t axis = -1);

}  // namespace cinn::ops
