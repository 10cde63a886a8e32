// Ops that write at positions given by a tensor.
#include "cinn/ops/families.h"

namespace cinn::ops {

std::span<const OpDef> ScatterOps() { return {}; }

}  // namespace cinn::ops
