// The names of types in a routine's source.
#pragma once

#include <string>
#include <string_view>

#include "cinn/common/check.h"
#include "cinn/common/dtype.h"

namespace cinn::cuda_backend {

inline std::string_view UnsignedType(int bytes) {
  switch (bytes) {
    case 1: return "unsigned char";
    case 2: return "unsigned short";
    case 4: return "unsigned";
    default: return "unsigned long long";
  }
}

// The type that adds as the dtype does. Integers wrap.
inline std::string_view AddendType(DType dtype) {
  if (dtype == kFloat32) return "float";
  if (dtype == kFloat64) return "double";
  Check(IsInteger(dtype), "a routine cannot add ", dtype);
  return UnsignedType(SizeOf(dtype));
}

// What sums of the dtype accumulate in. A long float32 sum would drift, and a warp cannot exchange
// less than 32 bits.
inline DType SumDType(DType dtype) {
  if (IsFloat(dtype)) return kFloat64;
  return SizeOf(dtype) == 8 ? kUInt64 : kUInt32;
}

inline std::string Alias(std::string_view name, std::string_view type) {
  return Cat("using ", name, " = ", type, ";\n");
}

}  // namespace cinn::cuda_backend
