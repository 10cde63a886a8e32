/// @file
/// Element types.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string_view>

namespace cinn {

/// The type of a tensor's elements. A bool takes one byte.
enum class DType : uint8_t {
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
};
using enum DType;

constexpr bool IsSigned(DType dtype) { return dtype >= kInt8 && dtype <= kInt64; }
constexpr bool IsUnsigned(DType dtype) { return dtype >= kUInt8 && dtype <= kUInt64; }
constexpr bool IsInteger(DType dtype) { return IsSigned(dtype) || IsUnsigned(dtype); }
constexpr bool IsFloat(DType dtype) { return dtype >= kFloat16; }
/// True for float16 and bfloat16.
constexpr bool IsHalf(DType dtype) { return dtype == kFloat16 || dtype == kBFloat16; }

/// Bytes in one element.
int SizeOf(DType dtype);

/// The integer type of `bytes` bytes: 1, 2, 4 or 8.
DType SignedOfSize(int bytes);
DType UnsignedOfSize(int bytes);

/// NumPy's name for the type, such as "float32".
std::string_view Name(DType dtype);

/// Reads a name, or one of the aliases half, float, double, int and uint.
/// @throws InvalidArgument for any other text.
DType ParseDType(std::string_view name);

std::ostream& operator<<(std::ostream& out, DType dtype);

}  // namespace cinn
