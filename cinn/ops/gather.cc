// Ops that read at positions given by a tensor.
#include "cinn/ops/families.h"

namespace cinn::ops {

std::span<const OpDef> GatherOps() { return {}; }

}  // namespace cinn::ops
