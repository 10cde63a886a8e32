// Constants, casts, and the elementwise ops that take attributes or several operands.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "tests/support/cases.h"
#include "tests/support/evaluation.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"

namespace cinn::test {
namespace {

Tensor Vector(DType dtype, const std::vector<Scalar>& values) {
  return Tensor::FromScalars({dtype, {std::ssize(values)}}, values);
}

// Applies `reference` to each element in float64, and converts the result to x's dtype.
template <typename Reference>
Tensor Mapped(const Tensor& x, Reference reference) {
  return Generate(x.type(), [&](int64_t i) { return reference(x.At(i).ToDouble()); });
}

using AnyDTypeTest = testing::TestWithParam<DType>;
INSTANTIATE_TEST_SUITE_P(DTypes, AnyDTypeTest, testing::ValuesIn(kAllDTypes), CaseName());

// Scalar::CastTo shares no code with the compiled casts, and tests/common checks it against C++.
TEST_P(AnyDTypeTest, CastsToEveryDType) {
  const Tensor edges = EdgeValues(GetParam());
  // Each of these lands on a tie if it is rounded in two steps.
  const Tensor near_ties =
      Vector(GetParam(), {1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-8 + 0x1p-40, (1 << 30) + (1 << 22) + 1,
                          (int64_t{1} << 62) + (int64_t{1} << 54) + 1});
  for (const Tensor& x : {edges, near_ties}) {
    Evaluation net;
    const Variable input = net.Feed(x);
    std::vector<Variable> casts;
    for (const DType dtype : kAllDTypes) casts.push_back(net.Cast(input, dtype));
    const std::vector<Tensor> results = net.RunAll(casts);
    for (size_t k = 0; k < results.size(); ++k) {
      EXPECT_THAT(results[k], IsIdentical(Generate({kAllDTypes[k], x.shape()},
                                                   [&](int64_t i) { return x.At(i); })));
    }
  }
}

TEST_P(AnyDTypeTest, BitcastKeepsTheBytes) {
  for (const DType dtype : {kInt8, kUInt16, kFloat32, kInt64}) {
    const int from = SizeOf(GetParam());
    const int to = SizeOf(dtype);
    const Tensor x = Random({GetParam(), from < to ? Shape{19, to / from} : Shape{19}});
    const Tensor expected({dtype, from > to ? Shape{19, from / to} : Shape{19}});
    std::memcpy(expected.data(), x.data(), x.type().num_bytes());
    Evaluation net;
    EXPECT_THAT(net.Run(net.BitcastConvert(net.Feed(x), dtype)), IsIdentical(expected));
  }
}

TEST_P(AnyDTypeTest, SelectPicksByCondition) {
  const Tensor x = EdgeValues(GetParam());
  const Tensor y = Random(x.type());
  const Tensor condition = Random({kBool, x.shape()}, 2);
  const Tensor expected =
      Generate(x.type(), [&](int64_t i) { return (condition.At(i) == true ? x : y).At(i); });
  Evaluation net;
  EXPECT_THAT(net.Run(net.Select(net.Feed(condition), net.Feed(x), net.Feed(y))),
              IsIdentical(expected));
}

TEST_P(AnyDTypeTest, ConstantsHoldTheValuesThatTheyWereGiven) {
  Tensor data = EdgeValues(GetParam());
  Evaluation net;
  const Variable constant = net.Constant(data);
  data.Set(0, 1);
  const std::vector<Tensor> results =
      net.RunAll({constant, net.FillConstant({3}, 1, "", GetParam())});
  EXPECT_THAT(results[0], IsIdentical(EdgeValues(GetParam())));
  EXPECT_THAT(results[1], IsIdentical(Vector(GetParam(), {1, 1, 1})));
}

using NumberDTypeTest = testing::TestWithParam<DType>;
INSTANTIATE_TEST_SUITE_P(DTypes, NumberDTypeTest, testing::ValuesIn(kNumberDTypes), CaseName());

TEST_P(NumberDTypeTest, ScaleTruncatesItsAttributesForIntegers) {
  const Tensor x = Iota({101}, GetParam());
  const double scale = IsFloat(GetParam()) ? 2.75 : 2;
  const double bias = IsFloat(GetParam()) ? -3.5 : -3;
  Evaluation net;
  const Variable input = net.Feed(x);
  const std::vector<Tensor> results =
      net.RunAll({net.Scale(input, 2.75, -3.5), net.Scale(input, 2.75, -3.5, false)});
  // An integer result goes through int64, so that it wraps.
  const auto exact = [&](double y) {
    return IsFloat(GetParam()) ? Scalar(y) : Scalar(std::lround(y));
  };
  EXPECT_THAT(results[0],
              IsIdentical(Mapped(x, [&](double v) { return exact(scale * v + bias); })));
  EXPECT_THAT(results[1],
              IsIdentical(Mapped(x, [&](double v) { return exact(scale * (v + bias)); })));
}

TEST_P(NumberDTypeTest, Relu6HonoursItsThreshold) {
  const Tensor x = EdgeValues(GetParam());
  for (const double threshold : {6, 300}) {
    Evaluation net;
    EXPECT_THAT(net.Run(net.Relu6(net.Feed(x), threshold)),
                IsClose(Mapped(x, [&](double v) { return std::clamp(v, 0.0, threshold); }), {}));
  }
}

TEST_P(NumberDTypeTest, ReluGradPassesWhereXIsPositive) {
  const Tensor x = EdgeValues(GetParam());
  const Tensor dout = Random(x.type());
  const Tensor expected = Generate(
      x.type(), [&](int64_t i) { return x.At(i).ToDouble() > 0 ? dout.At(i) : Scalar(0); });
  Evaluation net;
  EXPECT_THAT(net.Run(net.ReluGrad(net.Feed(dout), net.Feed(x))), IsIdentical(expected));
}

TEST_P(NumberDTypeTest, SumAddsEveryInput) {
  const Tensor x = Iota({41}, GetParam());
  Evaluation net;
  const Variable input = net.Feed(x);
  const std::vector<Tensor> results =
      net.RunAll({net.Sum({input}), net.Sum({input, net.Feed(x), input})});
  EXPECT_THAT(results[0], IsIdentical(x));
  EXPECT_THAT(results[1], IsIdentical(Mapped(x, [](double v) { return 3 * v; })));
}

using FloatDTypeTest = testing::TestWithParam<DType>;
INSTANTIATE_TEST_SUITE_P(DTypes, FloatDTypeTest, testing::ValuesIn(kFloatDTypes), CaseName());

TEST_P(FloatDTypeTest, DropoutScalesInOneModeOnly) {
  const Tensor x = EdgeValues(GetParam());
  Evaluation net;
  const Variable input = net.Feed(x);
  const std::vector<Tensor> results = net.RunAll(
      {net.DropoutInfer(input, 0.25), net.DropoutInfer(input, 0.25, "upscale_in_train")});
  EXPECT_THAT(results[0], IsIdentical(Mapped(x, [](double v) { return 0.75 * v; })));
  EXPECT_THAT(results[1], IsIdentical(x));
}

TEST_P(FloatDTypeTest, IsCloseScalesByY) {
  const Tensor x = Vector(GetParam(), {1, 4, 2, 0.125, 0.5, INFINITY, NAN, NAN});
  const Tensor y = Vector(GetParam(), {1, 2, 4, 0, 0, INFINITY, 1, NAN});
  for (const bool equal_nan : {false, true}) {
    Evaluation net;
    EXPECT_THAT(
        net.Run(net.IsClose(net.Feed(x), net.Feed(y), 0.5, 0.25, equal_nan)),
        IsIdentical(Vector(kBool, {true, false, true, true, false, true, false, equal_nan})));
  }
}

TEST(SumTest, HalvesRoundOnce) {
  Evaluation net;
  const Variable one = net.Feed(Vector(kFloat16, {1}));
  EXPECT_THAT(net.Run(net.Sum({net.Feed(Vector(kFloat16, {2048})), one, one})),
              IsIdentical(Vector(kFloat16, {2050})));
}

struct ArangeCase {
  const char* name;
  Scalar start;
  Scalar stop;
  Scalar step;
  DType dtype;
  std::vector<Scalar> items;
};
using ArangeTest = testing::TestWithParam<ArangeCase>;

TEST_P(ArangeTest, GivesTheItems) {
  const ArangeCase& c = GetParam();
  Evaluation net;
  EXPECT_THAT(net.Run(net.Arange(c.start, c.stop, c.step, c.dtype)),
              IsIdentical(Vector(c.dtype, c.items)));
}

const ArangeCase kRanges[] = {
    {"RoundsTheCountUp", 1, 8, 3, kInt32, {1, 4, 7}},
    {"Descends", 2, -3, -2, kFloat16, {2, 0, -2}},
    {"Empty", 5, 1, 1, kInt64, {}},
    {"Fractions", 0.5, 1.3, 0.25, kFloat32, {0.5, 0.75, 1, 1.25}},
    {"BeyondFloat64", INT64_MAX - 2, INT64_MAX, 1, kInt64, {INT64_MAX - 2, INT64_MAX - 1}},
    {"BeyondInt64", UINT64_MAX, UINT64_MAX - 2, -1, kUInt64, {UINT64_MAX, UINT64_MAX - 1}},
    {"SpanOverflows", INT64_MIN, INT64_MAX, INT64_MAX, kInt64, {INT64_MIN, -1, INT64_MAX - 1}},
};
INSTANTIATE_TEST_SUITE_P(Ranges, ArangeTest, testing::ValuesIn(kRanges), CaseName());

}  // namespace
}  // namespace cinn::test
