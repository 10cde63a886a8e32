// Each family of ops is one file, which holds their type rules and decompositions.
#pragma once

#include <span>

#include "cinn/graph/op_def.h"

namespace cinn::ops {

std::span<const OpDef> ActivationOps();
std::span<const OpDef> AssemblyOps();
std::span<const OpDef> BinaryOps();
std::span<const OpDef> CastOps();
std::span<const OpDef> ConstantOps();
std::span<const OpDef> ConvolutionOps();
std::span<const OpDef> DerivativeOps();
std::span<const OpDef> DropoutOps();
std::span<const OpDef> ElementwiseOps();
std::span<const OpDef> ExtremumOps();
std::span<const OpDef> GatherOps();
std::span<const OpDef> LinearSystemOps();
std::span<const OpDef> MatmulOps();
std::span<const OpDef> NormalizationOps();
std::span<const OpDef> OrderingOps();
std::span<const OpDef> PoolingOps();
std::span<const OpDef> QuantizedOps();
std::span<const OpDef> RandomOps();
std::span<const OpDef> ReductionOps();
std::span<const OpDef> ResizeOps();
std::span<const OpDef> ScatterOps();
std::span<const OpDef> UnaryOps();
std::span<const OpDef> ViewOps();

}  // namespace cinn::ops
