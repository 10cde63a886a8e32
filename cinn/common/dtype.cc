#include "cinn/common/dtype.h"

#include <bit>

#include "cinn/common/error.h"
#include "cinn/common/text.h"

namespace cinn {
namespace {

struct DTypeInfo {
  DType dtype;
  int bytes;
  std::string_view name;
  std::string_view alias;
};

// In the order of the enum.
constexpr DTypeInfo kDTypes[] = {
    {kBool, 1, "bool"},
    {kInt8, 1, "int8"},
    {kInt16, 2, "int16"},
    {kInt32, 4, "int32", "int"},
    {kInt64, 8, "int64"},
    {kUInt8, 1, "uint8"},
    {kUInt16, 2, "uint16"},
    {kUInt32, 4, "uint32", "uint"},
    {kUInt64, 8, "uint64"},
    {kFloat16, 2, "float16", "half"},
    {kBFloat16, 2, "bfloat16"},
    {kFloat32, 4, "float32", "float"},
    {kFloat64, 8, "float64", "double"},
};

DType Widen(DType one_byte, int bytes) {
  return kDTypes[static_cast<int>(one_byte) + std::countr_zero(static_cast<unsigned>(bytes))].dtype;
}

}  // namespace

int SizeOf(DType dtype) { return kDTypes[static_cast<int>(dtype)].bytes; }

DType SignedOfSize(int bytes) { return Widen(kInt8, bytes); }

DType UnsignedOfSize(int bytes) { return Widen(kUInt8, bytes); }

std::string_view Name(DType dtype) { return kDTypes[static_cast<int>(dtype)].name; }

DType ParseDType(std::string_view name) {
  for (const DTypeInfo& info : kDTypes) {
    if (name == info.name || (!name.empty() && name == info.alias)) return info.dtype;
  }
  const std::string known = Join(kDTypes, ", ", [](const DTypeInfo& info) { return info.name; });
  throw InvalidArgument(Cat("unknown dtype '", name, "'; expected one of ", known));
}

std::ostream& operator<<(std::ostream& out, DType dtype) { return out << Name(dtype); }

}  // namespace cinn
