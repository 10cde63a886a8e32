// Sorting, selection and running sums.
#include "cinn/ops/families.h"

namespace cinn::ops {

std::span<const OpDef> OrderingOps() { return {}; }

}  // namespace cinn::ops
