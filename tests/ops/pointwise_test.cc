// Every unary and binary op, on every dtype it takes, at every edge value or pair of them. The
// references work in float64 and in 128-bit integers, and are then rounded or wrapped.
#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "tests/support/cases.h"
#include "tests/support/evaluation.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"

namespace cinn::test {
namespace {

using Whole = __int128;
using Net = NetBuilder;

// How the result is compared. kValue is exact, but lets a zero have either sign.
enum class Match : uint8_t { kBits, kValue, kClose, kTruth };
using enum Match;

Whole ToWhole(Scalar x) { return IsSigned(x.dtype()) ? Whole{x.ToInt64()} : Whole{x.bits()}; }

Scalar Wrap(Whole x) { return static_cast<uint64_t>(x); }

int WidthOf(DType dtype) { return dtype == kBool ? 1 : 8 * SizeOf(dtype); }

// The two's-complement pattern of x.
uint64_t Pattern(Whole x, int width) {
  return static_cast<uint64_t>(x & ((Whole{1} << width) - 1));
}

testing::Matcher<const Tensor&> Matches(const Tensor& expected, Match match) {
  if (match == kClose) return IsClose(expected, ToleranceOf(expected.dtype()));
  return match == kValue ? IsClose(expected, {}) : IsIdentical(expected);
}

struct UnaryCase {
  const char* name;
  Variable (Net::*record)(const Variable&);
  DTypes dtypes;
  Match match;
  double (*real)(double);
  std::function<Whole(Whole, int width)> whole;
};
using UnaryTest = testing::TestWithParam<std::tuple<UnaryCase, DType>>;

TEST_P(UnaryTest, MatchesReference) {
  const UnaryCase& c = std::get<0>(GetParam());
  const DType dtype = std::get<1>(GetParam());
  const Tensor edges = EdgeValues(dtype);
  const int64_t num_edges = edges.shape()[0];
  const Tensor random = Random({dtype, {100}});
  const Tensor x = Generate({dtype, {num_edges + 100}}, [&](int64_t i) {
    return i < num_edges ? edges.At(i) : random.At(i - num_edges);
  });
  const Tensor expected = Generate({c.match == kTruth ? kBool : dtype, x.shape()}, [&](int64_t i) {
    return IsFloat(dtype) ? c.real(x.At(i).ToDouble())
                          : Wrap(c.whole(ToWhole(x.At(i)), WidthOf(dtype)));
  });

  Evaluation net;
  EXPECT_THAT(net.Run((net.*c.record)(net.Feed(x))), Matches(expected, c.match));
}

Whole Unchanged(Whole x, int /*width*/) { return x; }

double SignOf(double x) { return std::isnan(x) ? x : (x > 0 ? 1.0 : 0.0) - (x < 0 ? 1.0 : 0.0); }

const std::vector<UnaryCase> kUnaryCases = {
    {"Sqrt", &Net::Sqrt, kFloatDTypes, kBits, sqrt},
    {"Rsqrt", &Net::Rsqrt, kFloatDTypes, kClose, [](double x) { return 1 / sqrt(x); }},
    {"Cbrt", &Net::Cbrt, kFloatDTypes, kClose, cbrt},
    {"Reciprocal", &Net::Reciprocal, kFloatDTypes, kBits, [](double x) { return 1 / x; }},
    {"Exp", &Net::Exp, kFloatDTypes, kClose, exp},
    {"Erf", &Net::Erf, kFloatDTypes, kClose, erf},
    {"Log", &Net::Log, kFloatDTypes, kClose, log},
    {"Log2", &Net::Log2, kFloatDTypes, kClose, log2},
    {"Log10", &Net::Log10, kFloatDTypes, kClose, log10},
    {"Sin", &Net::Sin, kFloatDTypes, kClose, sin},
    {"Cos", &Net::Cos, kFloatDTypes, kClose, cos},
    {"Tan", &Net::Tan, kFloatDTypes, kClose, tan},
    {"Sinh", &Net::Sinh, kFloatDTypes, kClose, sinh},
    {"Cosh", &Net::Cosh, kFloatDTypes, kClose, cosh},
    {"Tanh", &Net::Tanh, kFloatDTypes, kClose, tanh},
    {"Asin", &Net::Asin, kFloatDTypes, kClose, asin},
    {"Acos", &Net::Acos, kFloatDTypes, kClose, acos},
    {"Atan", &Net::Atan, kFloatDTypes, kClose, atan},
    {"Asinh", &Net::Asinh, kFloatDTypes, kClose, asinh},
    {"Acosh", &Net::Acosh, kFloatDTypes, kClose, acosh},
    {"Atanh", &Net::Atanh, kFloatDTypes, kClose, atanh},
    {"Sigmoid", &Net::Sigmoid, kFloatDTypes, kClose,
     [](double x) { return (1 + tanh(x / 2)) / 2; }},
    {"Gelu", &Net::Gelu, kFloatDTypes, kClose, [](double x) { return x / 2 * erfc(-x / sqrt(2)); }},
    {"Floor", &Net::Floor, kNumberDTypes, kBits, floor, Unchanged},
    {"Ceil", &Net::Ceil, kNumberDTypes, kBits, ceil, Unchanged},
    {"Trunc", &Net::Trunc, kNumberDTypes, kBits, trunc, Unchanged},
    {"Round", &Net::Round, kNumberDTypes, kBits, round, Unchanged},
    {"Abs", &Net::Abs, kNumberDTypes, kBits, fabs, [](Whole x, int) { return x < 0 ? -x : x; }},
    {"Negative", &Net::Negative, kNumberDTypes, kBits, [](double x) { return -x; },
     [](Whole x, int) { return -x; }},
    {"Sign", &Net::Sign, kNumberDTypes, kBits, SignOf,
     [](Whole x, int) { return std::clamp<Whole>(x, -1, 1); }},
    {"Relu", &Net::Relu, kNumberDTypes, kValue, [](double x) { return x < 0 ? 0 : x; },
     [](Whole x, int) { return x < 0 ? 0 : x; }},
    {"Identity", &Net::Identity, kAllDTypes, kBits, [](double x) { return x; }, Unchanged},
    {"IsNan", &Net::IsNan, kNumberDTypes, kTruth, [](double x) -> double { return std::isnan(x); },
     [](Whole, int) { return false; }},
    {"IsInf", &Net::IsInf, kNumberDTypes, kTruth, [](double x) -> double { return std::isinf(x); },
     [](Whole, int) { return false; }},
    {"IsFinite", &Net::IsFinite, kNumberDTypes, kTruth,
     [](double x) -> double { return std::isfinite(x); }, [](Whole, int) { return true; }},
    {"LogicalNot", &Net::LogicalNot, kAllDTypes, kTruth, [](double x) -> double { return x == 0; },
     [](Whole x, int) { return x == 0; }},
    {"BitwiseNot", &Net::BitwiseNot, Both({kBool}, kIntegerDTypes), kBits, nullptr,
     [](Whole x, int width) { return Pattern(~x, width); }},
    {"Clz", &Net::Clz, kIntegerDTypes, kBits, nullptr,
     [](Whole x, int width) { return width - std::bit_width(Pattern(x, width)); }},
    {"Popc", &Net::Popc, kIntegerDTypes, kBits, nullptr,
     [](Whole x, int width) { return std::popcount(Pattern(x, width)); }},
};
INSTANTIATE_TEST_SUITE_P(Ops, UnaryTest, testing::ValuesIn(WithEachDType(kUnaryCases)), CaseName());

struct BinaryCase {
  const char* name;
  Variable (Net::*record)(const Variable&, const Variable&, int64_t);
  DTypes dtypes;
  Match match;
  std::function<double(double, double)> real;
  std::function<Whole(Whole, Whole, int width)> whole;
};
using BinaryTest = testing::TestWithParam<std::tuple<BinaryCase, DType>>;

TEST_P(BinaryTest, MatchesReference) {
  const BinaryCase& c = std::get<0>(GetParam());
  const DType dtype = std::get<1>(GetParam());
  const Tensor edges = EdgeValues(dtype);
  const int64_t n = edges.shape()[0];
  const Tensor x = Generate({dtype, {n * n}}, [&](int64_t i) { return edges.At(i / n); });
  const Tensor y = Generate({dtype, {n * n}}, [&](int64_t i) { return edges.At(i % n); });
  const Tensor expected = Generate({c.match == kTruth ? kBool : dtype, {n * n}}, [&](int64_t i) {
    if (IsFloat(dtype)) return Scalar(c.real(x.At(i).ToDouble(), y.At(i).ToDouble()));
    return Wrap(c.whole(ToWhole(x.At(i)), ToWhole(y.At(i)), WidthOf(dtype)));
  });

  Evaluation net;
  EXPECT_THAT(net.Run((net.*c.record)(net.Feed(x), net.Feed(y), -1)), Matches(expected, c.match));
}

// A case whose one reference serves floats and integers.
template <typename Reference>
BinaryCase Generic(const char* name, decltype(BinaryCase::record) record, const DTypes& dtypes,
                   Match match, Reference reference) {
  return {name,  record,    dtypes,
          match, reference, [=](Whole x, Whole y, int) { return reference(x, y); }};
}

Whole WholeProduct(Whole x, Whole y, int /*width*/) {
  return Whole{Pattern(x, 64) * Pattern(y, 64)};
}

Whole WholeMod(Whole x, Whole y, int /*width*/) { return y == 0 ? 0 : (x % y + y) % y; }

Whole WholeFloorDivide(Whole x, Whole y, int width) {
  return y == 0 ? 0 : (x - WholeMod(x, y, width)) / y;
}

double RealMod(double x, double y) {
  const double remainder = fmod(x, y);
  if (remainder == 0) return copysign(0, y);
  return std::signbit(remainder) == std::signbit(y) ? remainder : remainder + y;
}

double RealFloorDivide(double x, double y) {
  if (y == 0) return x / y;
  const double remainder = fmod(x, y);
  const bool is_negative_fraction = remainder != 0 && std::signbit(x) != std::signbit(y);
  return round((x - remainder) / y) - (is_negative_fraction ? 1 : 0);
}

Whole WholePower(Whole x, Whole y, int width) {
  if (y < 0 && x == 0) return INT64_MAX;
  if (y < 0) return x == 1 || x == -1 ? WholePower(x, -y, width) : 0;
  if (y == 0) return 1;
  const Whole root = WholePower(x, y / 2, width);
  return WholeProduct(WholeProduct(root, root, width), y % 2 == 1 ? x : 1, width);
}

int ShiftCount(Whole count, int width) {
  return count < 0 || count > width ? width : static_cast<int>(count);
}

const DTypes kBitDTypes = Both({kBool}, kIntegerDTypes);

const std::vector<BinaryCase> kBinaryCases = {
    Generic("Add", &Net::Add, kNumberDTypes, kBits, std::plus()),
    Generic("ElementwiseAdd", &Net::ElementwiseAdd, {kInt32}, kBits, std::plus()),
    Generic("Subtract", &Net::Subtract, kNumberDTypes, kBits, std::minus()),
    {"Multiply", &Net::Multiply, kAllDTypes, kBits, std::multiplies(), WholeProduct},
    {"ElementwiseMul", &Net::ElementwiseMul, {kInt32}, kBits, nullptr, WholeProduct},
    {"Divide", &Net::Divide, kNumberDTypes, kBits, std::divides(),
     [](Whole x, Whole y, int) { return y == 0 ? 0 : x / y; }},
    {"FloorDivide", &Net::FloorDivide, kNumberDTypes, kClose, RealFloorDivide, WholeFloorDivide},
    {"Mod", &Net::Mod, kNumberDTypes, kBits, RealMod, WholeMod},
    {"Remainder", &Net::Remainder, {kInt32, kFloat32}, kBits, RealMod, WholeMod},
    Generic("Max", &Net::Max, kNumberDTypes, kValue,
            [](auto x, auto y) { return x > y || std::isnan(static_cast<double>(x)) ? x : y; }),
    Generic("Min", &Net::Min, kNumberDTypes, kValue,
            [](auto x, auto y) { return x < y || std::isnan(static_cast<double>(x)) ? x : y; }),
    {"Pow", &Net::Pow, kNumberDTypes, kClose, [](double x, double y) { return pow(x, y); },
     WholePower},
    {"Atan2", &Net::Atan2, kFloatDTypes, kClose, [](double x, double y) { return atan2(x, y); }},
    Generic("Equal", &Net::Equal, kAllDTypes, kTruth, std::equal_to()),
    Generic("NotEqual", &Net::NotEqual, kAllDTypes, kTruth, std::not_equal_to()),
    Generic("GreaterThan", &Net::GreaterThan, kAllDTypes, kTruth, std::greater()),
    Generic("LessThan", &Net::LessThan, kAllDTypes, kTruth, std::less()),
    Generic("GreaterEqual", &Net::GreaterEqual, kAllDTypes, kTruth, std::greater_equal()),
    Generic("LessEqual", &Net::LessEqual, kAllDTypes, kTruth, std::less_equal()),
    Generic("LogicalAnd", &Net::LogicalAnd, kAllDTypes, kTruth, std::logical_and()),
    Generic("LogicalOr", &Net::LogicalOr, kAllDTypes, kTruth, std::logical_or()),
    Generic("LogicalXor", &Net::LogicalXor, kAllDTypes, kTruth,
            [](auto x, auto y) { return (x != 0) != (y != 0); }),
    {"BitwiseAnd", &Net::BitwiseAnd, kBitDTypes, kBits, nullptr,
     [](Whole x, Whole y, int) { return x & y; }},
    {"BitwiseOr", &Net::BitwiseOr, kBitDTypes, kBits, nullptr,
     [](Whole x, Whole y, int) { return x | y; }},
    {"BitwiseXor", &Net::BitwiseXor, kBitDTypes, kBits, nullptr,
     [](Whole x, Whole y, int) { return x ^ y; }},
    {"LeftShift", &Net::LeftShift, kIntegerDTypes, kBits, nullptr,
     [](Whole x, Whole y, int width) { return x << ShiftCount(y, width); }},
    {"RightShift", &Net::RightShift, kIntegerDTypes, kBits, nullptr,
     [](Whole x, Whole y, int width) { return x >> ShiftCount(y, width); }},
    {"LogicalRightShift", &Net::LogicalRightShift, kIntegerDTypes, kBits, nullptr,
     [](Whole x, Whole y, int width) { return Whole{Pattern(x, width)} >> ShiftCount(y, width); }},
};
INSTANTIATE_TEST_SUITE_P(Ops, BinaryTest, testing::ValuesIn(WithEachDType(kBinaryCases)),
                         CaseName());

// The operands' shapes are given as the op takes them, and again as they line up with the result.
struct BroadcastCase {
  const char* name;
  Shape x;
  Shape y;
  int64_t axis;
  Shape aligned_x;
  Shape aligned_y;
  Shape result;
};
using BroadcastingTest = testing::TestWithParam<BroadcastCase>;

TEST_P(BroadcastingTest, PairsTheRightElements) {
  const BroadcastCase& c = GetParam();
  const Tensor x = Random({kInt32, c.x}, 1);
  const Tensor y = Random({kInt32, c.y}, 2);
  const Tensor expected = Generate({kInt32, c.result}, [&](int64_t i) {
    const Position at = PositionOf(i, c.result);
    return x.At(OffsetOf(at, c.aligned_x)).ToInt64() - y.At(OffsetOf(at, c.aligned_y)).ToInt64();
  });

  Evaluation net;
  EXPECT_THAT(net.Run(net.Subtract(net.Feed(x), net.Feed(y), c.axis)), IsIdentical(expected));
}

TEST_P(BroadcastingTest, AddGradSumsWhatWasStretched) {
  const BroadcastCase& c = GetParam();
  const Tensor dout = Random({kInt32, c.result});
  const auto gradient = [&](const Shape& shape, const Shape& aligned) {
    std::vector<int64_t> sums(NumElements(shape));
    for (int64_t i = 0; i < NumElements(c.result); ++i) {
      sums[OffsetOf(PositionOf(i, c.result), aligned)] += dout.At(i).ToInt64();
    }
    return Generate({kInt32, shape}, [&](int64_t i) { return sums[i]; });
  };

  Evaluation net;
  const std::vector<Tensor> grads = net.RunAll(net.ElementwiseAddGrad(
      net.Feed(dout), net.Feed(Iota(c.x, kInt32)), net.Feed(Iota(c.y, kInt32)), c.axis));
  EXPECT_THAT(grads[0], IsIdentical(gradient(c.x, c.aligned_x)));
  EXPECT_THAT(grads[1], IsIdentical(gradient(c.y, c.aligned_y)));
}

const BroadcastCase kBroadcasts[] = {
    {"BothZeroD", {}, {}, -1, {}, {}, {}},
    {"ZeroDWithVector", {}, {19}, -1, {1}, {19}, {19}},
    {"Trailing", {3, 19}, {19}, -1, {3, 19}, {1, 19}, {3, 19}},
    {"BothStretch", {5, 1}, {1, 19}, 0, {5, 1}, {1, 19}, {5, 19}},
    {"AxisOnY", {3, 3, 3}, {3}, 1, {3, 3, 3}, {1, 3, 1}, {3, 3, 3}},
    {"AxisOnX", {2, 1}, {2, 5, 7}, 0, {2, 1, 1}, {2, 5, 7}, {2, 5, 7}},
    {"OneMeetsZero", {2, 0}, {1}, -1, {2, 0}, {1, 1}, {2, 0}},
};
INSTANTIATE_TEST_SUITE_P(Shapes, BroadcastingTest, testing::ValuesIn(kBroadcasts), CaseName());

TEST(FloorDivideTest, AQuotientThatRoundsUpToAWholeNumberStillFloors) {
  const auto one = [](double value) { return Tensor::FromScalars({kFloat32, {}}, {value}); };
  Evaluation net;
  EXPECT_THAT(net.Run(net.FloorDivide(net.Feed(one(1)), net.Feed(one(0.1)))), IsIdentical(one(9)));
}

}  // namespace
}  // namespace cinn::test
