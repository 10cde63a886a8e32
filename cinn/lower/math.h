// Inline polynomials for the float32 functions that models use most, and for float64 exp. They
// vectorise, need no call, and give the same bits in every lane and at every width.
#pragma once

#include <optional>

#include "cinn/ir/builder.h"

namespace cinn::lower {

struct MathFeatures {
  bool has_scale_by_power_of_two = false;  // ScalarOp::kScaleByPowerOfTwo may be used.
};

// Emits `op` of `x`, or nothing if the function is left to the backend's math library.
std::optional<ir::Value> EmitInlineMath(ScalarOp op, ir::Value x, MathFeatures features);

ir::Value EmitScaledExp(ir::Value x, double gain, double scale);

}  // namespace cinn::lower
