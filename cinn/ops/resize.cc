// Image resampling.
#include "cinn/ops/families.h"

namespace cinn::ops {

std::span<const OpDef> ResizeOps() { return {}; }

}  // namespace cinn::ops
