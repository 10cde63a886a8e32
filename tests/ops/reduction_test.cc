// The six reductions and softmax, against one-element-at-a-time loops.
#include <algorithm>
#include <cmath>
#include <functional>

#include "tests/support/cases.h"
#include "tests/support/evaluation.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"

namespace cinn::test {
namespace {

struct AxesCase {
  const char* name;
  Shape shape;
  Axes axes;
  Shape kept;     // With each reduced axis as 1.
  Shape dropped;  // Without them.
};

const AxesCase kAxes[] = {
    {"ZeroD", {}, {}, {}, {1}},
    {"All", {3, 37}, {}, {1, 1}, {1}},
    {"Inner", {5, 37}, {-1}, {5, 1}, {5}},
    {"Outer", {37, 19}, {0}, {1, 19}, {19}},
    {"Apart", {3, 4, 5, 2}, {2, 0}, {1, 4, 1, 2}, {4, 2}},
    {"UnitAxis", {4, 1}, {1}, {4, 1}, {4}},
    {"NoRows", {0, 3}, {1}, {0, 1}, {0}},
};

// For each element of the result, the offsets of the elements that it combines.
std::vector<std::vector<int64_t>> Groups(const AxesCase& c) {
  std::vector<std::vector<int64_t>> groups(NumElements(c.kept));
  for (int64_t i = 0; i < NumElements(c.shape); ++i) {
    groups[OffsetOf(PositionOf(i, c.shape), c.kept)].push_back(i);
  }
  return groups;
}

// Integers combine modulo 2^64, and floats in float64.
template <typename Operation>
Scalar Arithmetic(Scalar a, Scalar b) {
  if (IsFloat(a.dtype())) return Operation()(a.ToDouble(), b.ToDouble());
  return Operation()(a.bits(), b.bits());
}

bool IsLess(Scalar a, Scalar b) {
  if (IsFloat(a.dtype())) return a.ToDouble() < b.ToDouble();
  return IsSigned(a.dtype()) ? a.ToInt64() < b.ToInt64() : a.bits() < b.bits();
}

struct ReductionCase {
  const char* name;
  Variable (NetBuilder::*record)(const Variable&, const Axes&, bool);
  DTypes dtypes;
  Scalar (*combine)(Scalar, Scalar);
  // Adapts a random element, so that the results do not all collapse to one value.
  Scalar (*adapt)(Scalar, int64_t offset) = [](Scalar x, int64_t) { return x; };
};

Scalar AsFactor(Scalar x, int64_t /*offset*/) {
  return IsFloat(x.dtype()) ? Scalar(1 + x.ToDouble() / 8) : Scalar(x.bits() | 1);
}

const std::vector<ReductionCase> kReductions = {
    {"Sum", &NetBuilder::ReduceSum, kNumberDTypes, Arithmetic<std::plus<>>},
    {"Prod", &NetBuilder::ReduceProd, kNumberDTypes, Arithmetic<std::multiplies<>>, AsFactor},
    {"Max", &NetBuilder::ReduceMax, kNumberDTypes,
     [](Scalar a, Scalar b) { return IsLess(a, b) ? b : a; }},
    {"Min", &NetBuilder::ReduceMin, kNumberDTypes,
     [](Scalar a, Scalar b) { return IsLess(a, b) ? a : b; }},
    {"All",
     &NetBuilder::ReduceAll,
     {kBool},
     Arithmetic<std::logical_and<>>,
     [](Scalar, int64_t offset) { return Scalar(offset % 97 != 36); }},
    {"Any",
     &NetBuilder::ReduceAny,
     {kBool},
     Arithmetic<std::logical_or<>>,
     [](Scalar, int64_t offset) { return Scalar(offset % 97 == 36); }},
};

using ReductionTest =
    testing::TestWithParam<std::tuple<std::tuple<ReductionCase, DType>, AxesCase>>;

TEST_P(ReductionTest, MatchesReference) {
  const ReductionCase& op = std::get<0>(std::get<0>(GetParam()));
  const DType dtype = std::get<1>(std::get<0>(GetParam()));
  const AxesCase& c = std::get<1>(GetParam());
  const Tensor random = Random({dtype, c.shape});
  const Tensor x = Generate(random.type(), [&](int64_t i) { return op.adapt(random.At(i), i); });
  const auto groups = Groups(c);
  const auto reduce = [&](int64_t group) {
    Scalar result = x.At(groups[group].front());
    for (size_t k = 1; k < groups[group].size(); ++k)
      result = op.combine(result, x.At(groups[group][k]));
    return result;
  };

  Evaluation net;
  const Variable input = net.Feed(x);
  EXPECT_EQ((net.*op.record)(input, c.axes, true).shape(), c.kept.empty() ? Shape{1} : c.kept);
  EXPECT_THAT(net.Run((net.*op.record)(input, c.axes, false)),
              IsClose(Generate({dtype, c.dropped}, reduce), ToleranceOf(dtype)));
}
INSTANTIATE_TEST_SUITE_P(Ops, ReductionTest,
                         testing::Combine(testing::ValuesIn(WithEachDType(kReductions)),
                                          testing::ValuesIn(kAxes)),
                         CaseName());

TEST(EmptyReductionTest, GivesTheIdentity) {
  Evaluation net;
  const Variable numbers = net.Feed(Iota({1, 0}));
  const Variable bools = net.Feed(Iota({1, 0}, kBool));
  const std::vector<Tensor> results =
      net.RunAll({net.ReduceSum(numbers, {1}), net.ReduceProd(numbers, {1}),
                  net.ReduceAll(bools, {1}), net.ReduceAny(bools, {1})});
  EXPECT_EQ(results[0].At(0).ToDouble(), 0);
  EXPECT_EQ(results[1].At(0).ToDouble(), 1);
  EXPECT_EQ(results[2].At(0), Scalar(true));
  EXPECT_EQ(results[3].At(0), Scalar(false));
}

using SoftmaxTest = testing::TestWithParam<std::tuple<DType, AxesCase>>;

TEST_P(SoftmaxTest, MatchesFloat64WhereExpWouldOverflowFloat32) {
  const DType dtype = std::get<0>(GetParam());
  const AxesCase& c = std::get<1>(GetParam());
  const Tensor noise = RandomNormal(c.shape);
  const Tensor x =
      Generate({dtype, c.shape}, [&](int64_t i) { return 100 + noise.At(i).ToDouble(); });
  Tensor expected(x.type());
  for (const std::vector<int64_t>& group : Groups(c)) {
    double sum = 0;
    for (const int64_t i : group) sum += std::exp(x.At(i).ToDouble());
    for (const int64_t i : group) expected.Set(i, std::exp(x.At(i).ToDouble()) / sum);
  }

  Evaluation net;
  EXPECT_THAT(net.Run(net.Softmax(net.Feed(x), c.axes)), IsClose(expected, ToleranceOf(dtype)));
}
INSTANTIATE_TEST_SUITE_P(Shapes, SoftmaxTest,
                         testing::Combine(testing::ValuesIn(kFloatDTypes),
                                          testing::ValuesIn(kAxes)),
                         CaseName());

}  // namespace
}  // namespace cinn::test
