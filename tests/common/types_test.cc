#include <bit>
#include <cmath>
#include <random>

#include "cinn/common/arithmetic.h"
#include "cinn/common/scalar_op.h"
#include "cinn/common/text.h"
#include "tests/support/cases.h"
#include "tests/support/matchers.h"

namespace cinn::test {
namespace {

using testing::HasSubstr;

// Fails as a stream's own buffer does when it cannot grow.
struct Unaffordable {};

std::ostream& operator<<(std::ostream& out, Unaffordable /*unused*/) {
  out.setstate(std::ios::badbit);
  return out;
}

TEST(TextTest, IsNeverCutShort) {
  EXPECT_THROW(Cat("key", Unaffordable(), 1), std::ios::failure);
  EXPECT_THROW(Join(std::vector<Unaffordable>(2)), std::ios::failure);
}

TEST(DTypeTest, NamesAndAliasesParse) {
  for (const DType dtype : kAllDTypes) EXPECT_EQ(ParseDType(Name(dtype)), dtype);
  EXPECT_EQ(ParseDType("half"), kFloat16);
  EXPECT_EQ(ParseDType("float"), kFloat32);
  EXPECT_EQ(ParseDType("double"), kFloat64);
  EXPECT_EQ(ParseDType("int"), kInt32);
  EXPECT_EQ(ParseDType("uint"), kUInt32);
  EXPECT_THAT([] { ParseDType("float8"); }, Refuses("'float8'", "bfloat16"));
  EXPECT_THAT([] { ParseDType(""); }, Refuses("unknown dtype"));
}

TEST(DTypeTest, IntegersAreFoundBySize) {
  for (const int bytes : {1, 2, 4, 8}) {
    EXPECT_EQ(Name(SignedOfSize(bytes)), Cat("int", 8 * bytes));
    EXPECT_EQ(Name(UnsignedOfSize(bytes)), Cat("uint", 8 * bytes));
    EXPECT_EQ(SizeOf(SignedOfSize(bytes)), bytes);
  }
}

TEST(ShapeTest, LimitsAreExactAndDoNotOverflow) {
  EXPECT_EQ(ShapeProblem({}), "");
  EXPECT_EQ(ShapeProblem({1 << 24, 0, 1 << 24}), "");
  EXPECT_EQ(ShapeProblem(Shape(32, 1)), "");
  EXPECT_THAT(ShapeProblem(Shape(33, 1)), HasSubstr("32 dimensions"));
  EXPECT_THAT(ShapeProblem({2, -1}), HasSubstr("negative"));
  EXPECT_THAT(ShapeProblem({kMaxElements + 1}), HasSubstr("2^48"));
  EXPECT_THAT(ShapeProblem({int64_t{1} << 32, int64_t{1} << 32}), HasSubstr("2^48"));
}

TEST(ArithmeticTest, DivisionsRoundAsNamed) {
  for (int a = -20; a <= 20; ++a) {
    for (int b = 1; b <= 7; ++b) {
      EXPECT_EQ(FloorDiv(a, b), std::floor(1.0 * a / b));
      EXPECT_EQ(CeilDiv(a, b), std::ceil(1.0 * a / b));
    }
  }
}

TEST(ScalarTest, EqualityIsOfBits) {
  EXPECT_NE(Scalar(0.0), Scalar(-0.0));
  EXPECT_NE(Scalar(1), Scalar(1.0));
  EXPECT_EQ(Scalar(NAN), Scalar(NAN));
}

// The C++ compiler's own float16 is the reference.
TEST(ScalarTest, EveryFloat16DecodesAndEveryTieRounds) {
  for (uint16_t bits = 0; bits < 0x7c00; ++bits) {
    const double low = std::bit_cast<_Float16>(bits);
    const double high =
        bits == 0x7bff ? 65536 : double{std::bit_cast<_Float16, uint16_t>(bits + 1)};
    ASSERT_EQ(Scalar::FromBits(kFloat16, bits).ToDouble(), low);
    const double tie = (low + high) / 2;
    for (const double x : {low, -low, tie, std::nextafter(tie, 0), std::nextafter(tie, 1e9)}) {
      ASSERT_EQ(Scalar(x).CastTo(kFloat16).bits(),
                std::bit_cast<uint16_t>(static_cast<_Float16>(x)))
          << x;
    }
  }
}

TEST(ScalarTest, BFloat16IsTheRoundedTopOfFloat32) {
  for (uint32_t top = 0; top < 0x7f80; ++top) {
    ASSERT_EQ(Scalar::FromBits(kBFloat16, top).ToDouble(), std::bit_cast<float>(top << 16));
    const auto rounded = [&](uint32_t low) {
      return Scalar(std::bit_cast<float>(top << 16 | low)).CastTo(kBFloat16).bits();
    };
    ASSERT_EQ(rounded(0x7fff), top);
    ASSERT_EQ(rounded(0x8000), top + top % 2);
    ASSERT_EQ(rounded(0x8001), top + 1);
  }
}

TEST(ScalarTest, IntegersConvertAsInCpp) {
  std::mt19937_64 engine(1);  // NOLINT(bugprone-random-generator-seed): runs must repeat.
  for (int i = 0; i < 1000; ++i) {
    const int64_t x = static_cast<int64_t>(engine()) >> (i % 64);
    ASSERT_EQ(Scalar(x).CastTo(kInt8).ToInt64(), static_cast<int8_t>(x));
    ASSERT_EQ(Scalar(x).CastTo(kUInt16).ToInt64(), static_cast<uint16_t>(x));
    ASSERT_EQ(Scalar(x).CastTo(kFloat32).ToDouble(), static_cast<float>(x));
    ASSERT_EQ(Scalar(x).CastTo(kUInt64).ToDouble(), static_cast<double>(static_cast<uint64_t>(x)));
  }
}

TEST(ScalarTest, FloatsTruncateAndSaturate) {
  EXPECT_EQ(Scalar(-2.9).CastTo(kInt32).ToInt64(), -2);
  EXPECT_EQ(Scalar(300.5).CastTo(kUInt8).ToInt64(), 44);
  EXPECT_EQ(Scalar(NAN).CastTo(kInt32).ToInt64(), 0);
  EXPECT_EQ(Scalar(1e20).CastTo(kInt32).ToInt64(), INT32_MAX);
  EXPECT_EQ(Scalar(1e20).CastTo(kUInt64).bits(), UINT64_MAX);
  EXPECT_EQ(Scalar(NAN).CastTo(kBool), Scalar(true));
}

TEST(ScalarTest, PrintsTheShortestText) {
  EXPECT_EQ(Cat(Scalar(0.1).CastTo(kFloat32)), "0.1");
  EXPECT_EQ(Cat(Scalar(-3).CastTo(kInt8)), "-3");
  EXPECT_EQ(Cat(Scalar(true)), "true");
}

TEST(ScalarOpTest, TypeRulesRefuseWhatBackendsLack) {
  const auto allows = [](ScalarOp op, const DTypes& operands, DType result) {
    return TypeProblem(op, operands, result).empty();
  };
  EXPECT_TRUE(allows(ScalarOp::kLess, {kInt8, kInt8}, kBool));
  EXPECT_TRUE(allows(ScalarOp::kSelect, {kBool, kFloat16, kFloat16}, kFloat16));
  EXPECT_FALSE(allows(ScalarOp::kAdd, {kFloat16, kFloat16}, kFloat16));
  EXPECT_FALSE(allows(ScalarOp::kAdd, {kInt32, kInt64}, kInt64));
  EXPECT_FALSE(allows(ScalarOp::kCast, {kFloat64}, kFloat16));
  EXPECT_FALSE(allows(ScalarOp::kExp, {kInt32}, kInt32));
}

TEST(ScalarOpTest, ReductionsStartFromTheIdentity) {
  EXPECT_EQ(Identity(ScalarOp::kMax, kInt8).ToInt64(), -128);
  EXPECT_EQ(Identity(ScalarOp::kMin, kUInt8).ToInt64(), 255);
  EXPECT_EQ(Identity(ScalarOp::kMax, kFloat32).ToDouble(), -INFINITY);
  EXPECT_EQ(Identity(ScalarOp::kAnd, kBool), Scalar(true));
}

}  // namespace
}  // namespace cinn::test
