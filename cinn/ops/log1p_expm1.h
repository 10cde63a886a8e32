// Functions that keep their relative accuracy where log(1 + x) and exp(x) - 1 cancel. They
// are built from other scalar ops, so they vectorise on every target. `x` is float32 or float64.
#pragma once

#include "cinn/prim/builder.h"

namespace cinn::ops {

prim::Value Log1p(prim::Value x);
// Quicker, for x in [0, 1] or NaN.
prim::Value Log1pOfFraction(prim::Value x);
prim::Value Expm1(prim::Value x);

}  // namespace cinn::ops
