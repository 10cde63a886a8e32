// Ops that put tensors together or take them apart.
#include "cinn/ops/families.h"

namespace cinn::ops {

std::span<const OpDef> AssemblyOps() { return {}; }

}  // namespace cinn::ops
