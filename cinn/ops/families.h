// Each family of ops is one file, which holds their type rules and decompositions.
#pragma once

#include <span>

#include "cinn/graph/op_def.h"

namespace cinn::ops {

std::span<const OpDef> ActivationOps();
std::span<const OpDef> BinaryOps();
std::span<const OpDef> CastOps();
std::span<const OpDef> ConstantOps();
std::span<const OpDef> ElementwiseOps();
std::span<const OpDef> ReductionOps();
std::span<const OpDef> UnaryOps();
std::span<const OpDef> ViewOps();

}  // namespace cinn::ops
