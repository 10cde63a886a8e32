// Matrix products.
#include "cinn/ops/families.h"

namespace cinn::ops {

std::span<const OpDef> MatmulOps() { return {}; }

}  // namespace cinn::ops
