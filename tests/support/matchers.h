// Matchers for tensors and for errors.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "cinn/common/error.h"
#include "cinn/runtime/tensor.h"

namespace cinn {

void PrintTo(const Tensor& tensor, std::ostream* out);

namespace test {

struct Tolerance {
  double rtol = 0;
  double atol = 0;
};

// What one op may be off by: nothing for integers, and one rounding step for halves.
Tolerance ToleranceOf(DType dtype);

// Equal shapes, and |actual - expected| <= atol + rtol * |expected|. A NaN or an infinity matches
// only itself. The dtypes must be equal, unless `expected` is a float64 reference for a float.
testing::Matcher<const Tensor&> IsClose(const Tensor& expected, Tolerance tolerance);

// Equal types and equal bits, except that any NaN matches any other.
testing::Matcher<const Tensor&> IsIdentical(const Tensor& expected);

// For a callable that throws InvalidArgument with each of `parts` in its message.
template <typename... Parts>
auto Refuses(const Parts&... parts) {
  return testing::ThrowsMessage<InvalidArgument>(testing::AllOf(testing::HasSubstr(parts)...));
}

}  // namespace test
}  // namespace cinn
