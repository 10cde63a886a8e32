// The rules that ops which reduce or drop dimensions share.
#pragma once

#include "cinn/graph/op_call.h"

namespace cinn::ops {

// The axes of the first operand that attribute `key` lists; all of them if it lists none. A 0-D
// operand has none, but accepts 0 and -1.
Axes ReducedAxes(const OpCall& op, std::string_view key);

// `shape` without `axes`. As in CINN, it is [1] if nothing is left.
Shape DropAxes(const Shape& shape, const Axes& axes);

}  // namespace cinn::ops
