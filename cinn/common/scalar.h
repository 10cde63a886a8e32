/// @file
/// One value of any dtype.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <iosfwd>

#include "cinn/common/dtype.h"

namespace cinn {

/// A value with its dtype. Two scalars are equal when their bits are, so 0.0 differs from -0.0
/// and a NaN equals itself.
class Scalar {
 public:
  Scalar() = default;

  // NOLINTBEGIN(google-explicit-constructor): a C++ number is a Scalar.
  /// A bool, an int64, a uint64 or a float64, by the kind of `value`.
  template <std::same_as<bool> T>
  Scalar(T value) : Scalar(kBool, value ? 1 : 0) {}
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  Scalar(T value) : Scalar(std::signed_integral<T> ? kInt64 : kUInt64, value) {}
  template <std::floating_point T>
  Scalar(T value) : Scalar(kFloat64, std::bit_cast<uint64_t>(static_cast<double>(value))) {}
  // NOLINTEND(google-explicit-constructor)

  /// The value whose bit pattern is the low bytes of `bits`.
  static Scalar FromBits(DType dtype, uint64_t bits);
  /// The least and the greatest value of a dtype; infinite for floats.
  static Scalar Lowest(DType dtype);
  static Scalar Highest(DType dtype);

  DType dtype() const { return dtype_; }
  /// The bit pattern, zero-extended.
  uint64_t bits() const { return bits_; }

  /// Converts exactly as the `cast` op does.
  Scalar CastTo(DType dtype) const;
  double ToDouble() const;
  int64_t ToInt64() const;

  bool operator==(const Scalar&) const = default;

 private:
  Scalar(DType dtype, uint64_t bits) : dtype_(dtype), bits_(bits) {}

  DType dtype_ = kBool;
  uint64_t bits_ = 0;
};

/// Prints the shortest text that reads back as the same value.
std::ostream& operator<<(std::ostream& out, const Scalar& value);

}  // namespace cinn
