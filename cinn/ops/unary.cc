// Mathematical functions of one element.
#include <cmath>
#include <limits>

#include "cinn/ops/families.h"
#include "cinn/ops/log1p_expm1.h"
#include "cinn/ops/pointwise.h"

namespace cinn::ops {
namespace {

using enum ScalarOp;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Value Reciprocal(Value x) { return 1 / x; }

Value Rsqrt(Value x) { return 1 / Value::Apply(kSqrt, {x}); }

template <ScalarOp Rounding>
Value ToWhole(Value x) {
  return IsFloat(x.dtype()) ? Value::Apply(Rounding, {x}) : x;
}

Value RoundHalfAway(Value x) {
  if (!IsFloat(x.dtype())) return x;
  // Adding a full 0.5 would carry the number just below 0.5 up to 1.
  const double almost_half =
      x.dtype() == kFloat32 ? std::nextafter(0.5F, 0.0F) : std::nextafter(0.5, 0.0);
  return Value::Apply(kTrunc, {x + CopySign(almost_half, x)});
}

Value Magnitude(Value x) { return IsUnsigned(x.dtype()) ? x : Abs(x); }

Value Sign(Value x) {
  if (IsUnsigned(x.dtype())) return Min(x, 1);
  if (IsSigned(x.dtype())) return Min(Max(x, -1), 1);
  const Value magnitude = Abs(x);
  return Select(magnitude > 0, CopySign(1, x), magnitude);  // Zero and NaN pass through.
}

Value Always(bool truth, Value x) { return x.builder().Fill({kBool, x.shape()}, truth); }

Value IsNan(Value x) { return IsFloat(x.dtype()) ? NotEqual(x, x) : Always(false, x); }

Value IsInf(Value x) { return IsFloat(x.dtype()) ? Equal(Abs(x), kInfinity) : Always(false, x); }

Value IsFinite(Value x) { return IsFloat(x.dtype()) ? Abs(x) < kInfinity : Always(true, x); }

Value IsZero(Value x) { return Equal(x, 0); }

constexpr OpDef kOps[] = {
    Unary<kSqrt>("sqrt", kFloats),
    Unary<Rsqrt>("rsqrt", kFloats),
    Unary<kCbrt>("cbrt", kFloats),
    Unary<Reciprocal>("reciprocal", kFloats),
    Unary<kExp>("exp", kFloats),
    Unary<Expm1>("expm1", kFloats),
    Unary<kErf>("erf", kFloats),
    Unary<kLog>("log", kFloats),
    Unary<kLog2>("log2", kFloats),
    Unary<kLog10>("log10", kFloats),
    Unary<Log1p>("log1p", kFloats),
    Unary<kSin>("sin", kFloats),
    Unary<kCos>("cos", kFloats),
    Unary<kTan>("tan", kFloats),
    Unary<kSinh>("sinh", kFloats),
    Unary<kCosh>("cosh", kFloats),
    Unary<kTanh>("tanh", kFloats),
    Unary<kAsin>("asin", kFloats),
    Unary<kAcos>("acos", kFloats),
    Unary<kAtan>("atan", kFloats),
    Unary<kAsinh>("asinh", kFloats),
    Unary<kAcosh>("acosh", kFloats),
    Unary<kAtanh>("atanh", kFloats),

    Unary<ToWhole<kFloor>>("floor", kNumbers),
    Unary<ToWhole<kCeil>>("ceil", kNumbers),
    Unary<ToWhole<kTrunc>>("trunc", kNumbers),
    Unary<RoundHalfAway>("round", kNumbers),
    Unary<Magnitude>("abs", kNumbers),
    Unary<kNeg>("negative", kNumbers),
    Unary<Sign>("sign", kNumbers),

    Unary<IsNan, Gives::kTruth>("is_nan", kNumbers),
    Unary<IsInf, Gives::kTruth>("is_inf", kNumbers),
    Unary<IsFinite, Gives::kTruth>("is_finite", kNumbers),
    Unary<IsZero, Gives::kTruth>("logical_not", kAnyDType),

    Unary<kNot>("bitwise_not", kIntegersOrBool),
    Unary<kCountLeadingZeros>("clz", kIntegers),
    Unary<kCountOnes>("popc", kIntegers),
};

}  // namespace

std::span<const OpDef> UnaryOps() { return kOps; }

}  // namespace cinn::ops
