// The positions of maxima and minima.
#include "cinn/ops/families.h"

namespace cinn::ops {

std::span<const OpDef> ExtremumOps() { return {}; }

}  // namespace cinn::ops
