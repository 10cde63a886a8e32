// Indices that come from data: their checks, and the loads at them.
#pragma once

#include "cinn/lower/loops.h"

namespace cinn::lower {

// `index` is the value of the check's operand.
ir::Value EmitCheck(ir::Builder& builder, const fusion::CheckedIndex& check, ir::Value index,
                    const Point& point);

// A scalar if all active lanes read one element.
ir::Value EmitGather(ir::Builder& builder, const fusion::Gather& gather, ir::Value index,
                     const Point& point);

}  // namespace cinn::lower
