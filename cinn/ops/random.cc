// Random tensors.
#include "cinn/ops/families.h"

namespace cinn::ops {

std::span<const OpDef> RandomOps() { return {}; }

}  // namespace cinn::ops
