// Pooling and its gradient.
#include "cinn/ops/families.h"

namespace cinn::ops {

std::span<const OpDef> PoolingOps() { return {}; }

}  // namespace cinn::ops
