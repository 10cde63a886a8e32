// The elements of tensors, as the host's routines read and add them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "cinn/common/check.h"
#include "cinn/common/dtype.h"

namespace cinn::llvm_backend {

// Reads an operand, which a caller need not have aligned.
template <typename T>
class Unaligned {
 public:
  explicit Unaligned(const void* data) : bytes_(static_cast<const std::byte*>(data)) {}

  T operator[](int64_t position) const {
    T value;
    std::memcpy(&value, (*this + position).bytes_, sizeof(T));
    return value;
  }
  Unaligned operator+(int64_t count) const {
    return Unaligned(bytes_ + count * static_cast<int64_t>(sizeof(T)));
  }
  const void* data() const { return bytes_; }

 private:
  const std::byte* bytes_;
};

// What sums of T accumulate in. A long float32 sum would drift.
template <typename T>
using SumOf = std::conditional_t<std::is_same_v<T, float>, double, T>;

// Calls `visit` with a zero of the unsigned integer type of the dtype's size.
template <typename Visit>
auto VisitBits(DType dtype, Visit visit) {
  switch (SizeOf(dtype)) {
    case 1: return visit(uint8_t{});
    case 2: return visit(uint16_t{});
    case 4: return visit(uint32_t{});
    default: return visit(uint64_t{});
  }
}

// Calls `visit` with a zero of the type that adds as the dtype does. Integers wrap.
template <typename Visit>
auto VisitAddend(DType dtype, Visit visit) {
  if (dtype == kFloat32) return visit(float{});
  if (dtype == kFloat64) return visit(double{});
  Check(IsInteger(dtype), "a routine cannot add ", dtype);
  return VisitBits(dtype, visit);
}

}  // namespace cinn::llvm_backend
