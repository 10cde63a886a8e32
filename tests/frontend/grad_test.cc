#include <optional>

#include "tests/support/evaluation.h"
#include "tests/support/matchers.h"

namespace cinn::test {
namespace {

Tensor Pair(double first, double second) {
  return Tensor::FromScalars({kFloat32, {2}}, {first, second});
}

TEST(GradTest, AppliesTwiceAndWeightsEachOutput) {
  Evaluation net;
  const Variable x = net.Feed(Pair(2, -3));
  const Variable weights = net.Feed(Pair(10, 100));
  const Variable cube = net.Multiply(net.Multiply(x, x), x);
  const Variable slope = net.Grad({cube}, {x}).front();
  const Variable mixed = net.Grad({slope, x}, {x}, {weights, std::nullopt}).front();

  EXPECT_THAT(net.Run(slope), IsIdentical(Pair(12, 27)));
  EXPECT_THAT(net.Run(mixed), IsIdentical(Pair(121, -1799)));
}

TEST(GradTest, RefusesAnIntegerInputByName) {
  NetBuilder net;
  const Variable count = net.CreateInput(kInt32, {2}, "count");
  const Variable y = net.Cast(count, kFloat32);
  EXPECT_THAT([&] { net.Grad({y}, {count}); }, Refuses("grad", "'count'", "floating point"));
  EXPECT_EQ(net.Build().size(), 1);
}

}  // namespace
}  // namespace cinn::test
