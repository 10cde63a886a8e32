// How every backend turns a number into an unsigned key of its size, so that keys ascend as the
// sorted numbers do.
#pragma once

#include <cstdint>

#include "cinn/common/scalar.h"

namespace cinn {

// A float's sign and magnitude first become a two's complement integer, which makes -0 equal 0.
// Every NaN becomes the integer after infinity's. The key is that integer with some bits flipped.
struct SortOrder {
  SortOrder(DType dtype, bool is_descending) {
    const uint64_t sign = uint64_t{1} << (8 * SizeOf(dtype) - 1);
    float_sign = IsFloat(dtype) ? sign : 0;
    greatest = IsFloat(dtype) ? Scalar::Highest(dtype).bits() : sign - 1;
    flipped = (IsUnsigned(dtype) ? 0 : sign) ^ (is_descending ? ~uint64_t{0} : 0);
  }

  uint64_t float_sign;  // 0 for an integer.
  uint64_t greatest;    // A magnitude above it, both read as signed, is a NaN's.
  uint64_t flipped;
};

}  // namespace cinn
