// Factorisations and solvers.
#include "cinn/ops/families.h"

namespace cinn::ops {

std::span<const OpDef> LinearSystemOps() { return {}; }

}  // namespace cinn::ops
