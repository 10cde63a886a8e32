// The other tests mean nothing unless these matchers can fail.
#include "tests/support/matchers.h"

#include <cmath>

namespace cinn::test {
namespace {

using testing::Not;

Tensor One(Scalar value, DType dtype = kFloat32) {
  return Tensor::FromScalars({dtype, {1}}, {value});
}

TEST(IsCloseTest, AppliesBothTolerances) {
  EXPECT_THAT(One(101), IsClose(One(100), {.rtol = 0.02}));
  EXPECT_THAT(One(103), Not(IsClose(One(100), {.rtol = 0.02})));
  EXPECT_THAT(One(1), IsClose(One(0), {.atol = 1}));
  EXPECT_THAT(One(2), Not(IsClose(One(0), {.atol = 1})));
}

TEST(IsCloseTest, SpecialValuesMatchOnlyThemselves) {
  EXPECT_THAT(One(NAN), IsClose(One(NAN), {}));
  EXPECT_THAT(One(NAN), Not(IsClose(One(1), {.rtol = 1})));
  EXPECT_THAT(One(1), Not(IsClose(One(NAN), {.rtol = 1})));
  EXPECT_THAT(One(1), Not(IsClose(One(INFINITY), {.rtol = 1})));
}

TEST(IsIdenticalTest, SeesSignsTypesAndLowBits) {
  EXPECT_THAT(One(0.0), IsIdentical(One(0.0)));
  EXPECT_THAT(One(-0.0), Not(IsIdentical(One(0.0))));
  EXPECT_THAT(One(0), Not(IsIdentical(One(0, kFloat64))));
  EXPECT_THAT(One(0), Not(IsIdentical(Tensor::FromScalars({kFloat32, {}}, {0}))));
  EXPECT_THAT(One(INT64_MAX, kInt64), Not(IsIdentical(One(INT64_MAX - 1, kInt64))));
}

}  // namespace
}  // namespace cinn::test
