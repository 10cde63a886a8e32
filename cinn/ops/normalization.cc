// Layer, RMS and batch normalisation.
#include "cinn/ops/families.h"

namespace cinn::ops {

std::span<const OpDef> NormalizationOps() { return {}; }

}  // namespace cinn::ops
