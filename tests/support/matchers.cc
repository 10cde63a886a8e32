#include "tests/support/matchers.h"

#include <cmath>
#include <optional>

#include "cinn/common/text.h"
#include "cinn/graph/attribute.h"
#include "tests/support/tensors.h"

namespace cinn {

void PrintTo(const Tensor& tensor, std::ostream* out) {
  *out << tensor.type() << " " << ToString(Attribute(tensor));
}

namespace test {
namespace {

class TensorMatcher {
 public:
  using is_gtest_matcher = void;  // NOLINT(readability-identifier-naming): GoogleTest's name.

  // With no tolerance, bits must be equal.
  TensorMatcher(Tensor expected, std::optional<Tolerance> tolerance)
      : expected_(std::move(expected)), tolerance_(tolerance) {}

  bool MatchAndExplain(const Tensor& actual, testing::MatchResultListener* listener) const {
    const bool is_reference =
        tolerance_ && expected_.dtype() == kFloat64 && IsFloat(actual.dtype());
    if (actual.shape() != expected_.shape()) return false;
    if (actual.dtype() != expected_.dtype() && !is_reference) return false;

    constexpr int64_t kMaxListed = 5;
    const int64_t count = actual.type().num_elements();
    int64_t differing = 0;
    for (int64_t i = 0; i < count; ++i) {
      if (Agree(actual.At(i), expected_.At(i)) || ++differing > kMaxListed) continue;
      *listener << "\n    at " << ToString(PositionOf(i, actual.shape())) << ": got "
                << actual.At(i) << ", expected " << expected_.At(i);
    }
    if (differing > 0) *listener << "\n    " << differing << " of " << count << " elements differ";
    return differing == 0;
  }

  void DescribeTo(std::ostream* out) const {
    *out << "matches " << testing::PrintToString(expected_);
    if (tolerance_) *out << " within rtol " << tolerance_->rtol << ", atol " << tolerance_->atol;
  }

  void DescribeNegationTo(std::ostream* out) const {
    *out << "differs from " << testing::PrintToString(expected_);
  }

 private:
  bool Agree(Scalar actual, Scalar expected) const {
    const double a = actual.ToDouble();
    const double e = expected.ToDouble();
    if (std::isnan(e)) return std::isnan(a);
    if (!tolerance_ || !IsFloat(expected.dtype())) return actual == expected;
    if (std::isinf(e)) return a == e;
    return std::abs(a - e) <= tolerance_->atol + tolerance_->rtol * std::abs(e);
  }

  Tensor expected_;
  std::optional<Tolerance> tolerance_;
};

}  // namespace

Tolerance ToleranceOf(DType dtype) {
  switch (dtype) {
    case kFloat16: return {.rtol = 0x1p-10, .atol = 1e-6};
    case kBFloat16: return {.rtol = 0x1p-7, .atol = 1e-6};
    case kFloat32: return {.rtol = 1e-5, .atol = 1e-6};
    case kFloat64: return {.rtol = 1e-12, .atol = 1e-14};
    default: return {};
  }
}

testing::Matcher<const Tensor&> IsClose(const Tensor& expected, Tolerance tolerance) {
  return TensorMatcher(expected, tolerance);
}

testing::Matcher<const Tensor&> IsIdentical(const Tensor& expected) {
  return TensorMatcher(expected, std::nullopt);
}

}  // namespace test
}  // namespace cinn
