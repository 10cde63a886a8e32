// Convolutions and their gradients.
#include "cinn/ops/families.h"

namespace cinn::ops {

std::span<const OpDef> ConvolutionOps() { return {}; }

}  // namespace cinn::ops
