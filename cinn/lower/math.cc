// scripts/fit_math.py fits the coefficients, and mirrors each formula: change the two together.
#include "cinn/lower/math.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <span>
#include <vector>

namespace cinn::lower {
namespace {

using ir::Value;
using Limits = std::numeric_limits<float>;

constexpr int kFractionBits = Limits::digits - 1;
constexpr int32_t kFractionMask = (1 << kFractionBits) - 1;

// These two keep a NaN in `x`. Unlike Min and Max, each is one instruction on x86.
Value AtMost(Value x, double limit) { return Select(x > limit, limit, x); }
Value AtLeast(Value x, double limit) { return Select(x < limit, limit, x); }

// The constant term comes first.
template <typename Real>
Value Polynomial(std::span<const Real> coefficients, Value x) {
  Value result = x.Like(coefficients.back());
  for (size_t power = coefficients.size() - 1; power-- > 0;) {
    result = MulAdd(result, x, coefficients[power]);
  }
  return result;
}

// A constant in two parts. The head is so short that its product with an exponent is exact, even
// without fused multiply-add.
struct SplitConstant {
  explicit SplitConstant(double value)
      : head(std::round(value * 0x1p16) * 0x1p-16), rest(value - head) {}

  double head;
  double rest;
};

// What exp needs to know of a dtype.
template <typename Real>
struct ExpConstants;

template <>
struct ExpConstants<float> {
  static constexpr DType kBits = kInt32;
  static constexpr float kZeroBelow = -104;
  static constexpr float kInfiniteAbove = 89;
  static constexpr float kCoefficients[] = {
      1, 1, 0.49999988f, 0.1666652f, 0.04166957f, 0.008368834f, 0.0013752211f};
};

template <>
struct ExpConstants<double> {
  static constexpr DType kBits = kInt64;
  static constexpr double kZeroBelow = -746;
  static constexpr double kInfiniteAbove = 710;
  static constexpr double kCoefficients[] = {1,
                                             1,
                                             0.5000000000000001,
                                             0.16666666666666669,
                                             0.04166666666662416,
                                             0.008333333333326136,
                                             0.0013888888917198586,
                                             0.0001984126987480218,
                                             2.4801521319879672e-05,
                                             2.755725542387983e-06,
                                             2.7620076916113307e-07,
                                             2.5105207064644226e-08};
};

template <typename Real>
constexpr int kExponentBias = std::numeric_limits<Real>::max_exponent - 1;
template <typename Real>
constexpr int kExponentPlace = std::numeric_limits<Real>::digits - 1;

// Adding this rounds to a whole number, and leaves that plus `bias` in the low bits.
template <typename Real>
Real RoundingShift(int bias) {
  return Real{1.5} / std::numeric_limits<Real>::epsilon() + static_cast<Real>(bias);
}

// exp(x) = exp(r) * 2^n, where x = r + n ln 2 and |r| <= ln 2 / 2.
struct ExpParts {
  Value n;
  Value biased_n;  // An integer with n + bias in its low bits.
  Value exp_r;     // Times `scale`.
};

// At x = -bias * ln 2, those low bits are all zero. `scale` is a power of two.
template <typename Real>
ExpParts SplitForExp(Value x, int bias, Real scale = 1) {
  // As in a SplitConstant, but with more digits than one double holds.
  constexpr double kLn2Head = 0.693145751953125;
  constexpr double kLn2Rest = 1.4286068203094173e-06;

  const Real shift = RoundingShift<Real>(bias);
  const Value shifted_n = MulAdd(x, std::numbers::log2e, shift);
  const Value n = shifted_n - shift;
  const Value r = MulAdd(n, -kLn2Rest, MulAdd(n, -kLn2Head, x));
  std::array coefficients = std::to_array(ExpConstants<Real>::kCoefficients);
  for (Real& coefficient : coefficients) coefficient *= scale;
  return {n, shifted_n.Bitcast(ExpConstants<Real>::kBits), Polynomial<Real>(coefficients, r)};
}

// Masked softmax is full of lanes that underflow, and processors are slow to scale down to zero.
// So each form gives those lanes a factor of zero.

template <typename Real>
Value ExpByInstruction(Value x) {
  using Constants = ExpConstants<Real>;
  const ExpParts parts =
      SplitForExp<Real>(AtMost(x, Constants::kInfiniteAbove), 2 * kExponentBias<Real>);
  // The instruction scales 0 to 0 however low n is, -inf included.
  const Value exp_r = Select(x < Constants::kZeroBelow, 0, parts.exp_r);
  return Value::Apply(ScalarOp::kScaleByPowerOfTwo, {exp_r, parts.n});
}

// One factor could reach neither the overflow threshold nor the denormals, so there are two, each
// with about half of n.
template <typename Real>
Value ExpByTwoFactors(Value x) {
  using Constants = ExpConstants<Real>;
  constexpr int kBias = 2 * kExponentBias<Real>;
  constexpr int kPlace = kExponentPlace<Real>;
  const Value clamped = Select(x < Constants::kZeroBelow, -kBias * std::numbers::ln2,
                               AtMost(x, Constants::kInfiniteAbove));
  const ExpParts parts = SplitForExp<Real>(clamped, kBias);
  const Value first = (parts.biased_n << (kPlace - 1)) & -(int64_t{1} << kPlace);
  const Value second = (parts.biased_n << kPlace) - first;
  return parts.exp_r * first.Bitcast(x.type().dtype) * second.Bitcast(x.type().dtype);
}

// If x is far from overflowing, the polynomial can take a fixed share of 2^n, so that one factor
// reaches the denormals.
template <typename Real>
constexpr int kShareOfPolynomial = std::numeric_limits<Real>::digits + 2;
template <typename Real>
constexpr int kBiasOfOneFactor = kExponentBias<Real> + kShareOfPolynomial<Real>;

template <typename Real>
Value ExpByOneFactor(Value x) {
  constexpr int kBias = kBiasOfOneFactor<Real>;
  const ExpParts parts = SplitForExp<Real>(AtLeast(x, -kBias * std::numbers::ln2), kBias,
                                           std::ldexp(Real{1}, -kShareOfPolynomial<Real>));
  return parts.exp_r * (parts.biased_n << kExponentPlace<Real>).Bitcast(x.type().dtype);
}

template <typename Real>
Value Exp(Value x, MathFeatures features) {
  return features.has_scale_by_power_of_two ? ExpByInstruction<Real>(x) : ExpByTwoFactors<Real>(x);
}

template <typename Real>
Value ExpUpToZero(Value x, MathFeatures features) {
  return features.has_scale_by_power_of_two ? ExpByInstruction<Real>(x) : ExpByOneFactor<Real>(x);
}

// Of 2^r, for |r| <= 1/2.
std::vector<double> Exp2Coefficients(DType dtype) {
  if (dtype == kFloat32) {
    return {1, 0.6931468f, 0.24022236f, 0.055508994f, 0.009671788f, 0.0013223194f};
  }
  std::vector<double> coefficients;
  for (const double of_exp : ExpConstants<double>::kCoefficients) {
    coefficients.push_back(of_exp * std::pow(std::numbers::ln2, coefficients.size()));
  }
  return coefficients;
}

// In base 2, the product with the gain splits in one step.
template <typename Real>
Value ScaledExp(Value x, double gain, double scale) {
  const double slope = gain * std::numbers::log2e;
  const Value clamped = AtLeast(x, -kBiasOfOneFactor<Real> / slope);
  const Real shift = RoundingShift<Real>(kBiasOfOneFactor<Real>);
  const Value shifted_n = MulAdd(clamped, slope, shift);
  const Value r = MulAdd(clamped, slope, shift - shifted_n);
  std::vector<double> coefficients = Exp2Coefficients(x.type().dtype);
  for (double& coefficient : coefficients) {
    coefficient *= std::ldexp(scale, -kShareOfPolynomial<Real>);
  }
  const Value factor = shifted_n.Bitcast(ExpConstants<Real>::kBits) << kExponentPlace<Real>;
  return Polynomial<double>(coefficients, r) * factor.Bitcast(x.type().dtype);
}

// x = (1 + f) * 2^exponent with 1 + f in [sqrt(1/2), sqrt(2)), and
// ln(1 + f) = f + f_squared * curvature.
struct LogParts {
  Value exponent;
  Value f;
  Value f_squared;
  Value curvature;
};

// The parts mean nothing unless `x` is positive and finite.
LogParts SplitForLog(Value x) {
  constexpr float kCoefficients[] = {-0.49999985f, 0.33333412f,  -0.25001913f,
                                     0.19993307f,  -0.16589697f, 0.14360684f,
                                     -0.13606225f, 0.11877588f,  -0.054690156f};
  constexpr auto kSqrtHalfBits = std::bit_cast<int32_t>(std::numbers::sqrt2_v<float> / 2);

  const Value is_denormal = x < Limits::min();
  const Value normal = Select(is_denormal, x * (1 << kFractionBits), x);
  const Value offset = normal.Bitcast(kInt32) - kSqrtHalfBits;
  const Value normal_exponent = (offset >> kFractionBits).Cast(kFloat32);
  const Value exponent = Select(is_denormal, normal_exponent - kFractionBits, normal_exponent);
  const Value f = ((offset & kFractionMask) + kSqrtHalfBits).Bitcast(kFloat32) - 1;
  return {exponent, f, f * f, Polynomial<float>(kCoefficients, f)};
}

// `log_x` where `x` is positive and finite, and elsewhere what every logarithm gives.
Value WithLogSpecialCases(Value x, Value log_x) {
  const Value if_positive = Select(Equal(x, Limits::infinity()), x, log_x);
  const Value otherwise = Select(Equal(x, 0), x.Like(-Limits::infinity()), Limits::quiet_NaN());
  return Select(x > 0, if_positive, otherwise);
}

Value Log(Value x) {
  const auto [exponent, f, f_squared, curvature] = SplitForLog(x);
  const Value log_fraction = MulAdd(f_squared, curvature, f);
  return WithLogSpecialCases(x, MulAdd(exponent, std::numbers::ln2, log_fraction));
}

// The logarithm to the base in which e has the logarithm `log_of_e`. Scaling Log's result would
// double its error and miss the whole answers, so this sums the terms from the smallest up.
Value LogToBase(Value x, double log_of_e) {
  const auto [exponent, f, f_squared, curvature] = SplitForLog(x);
  const SplitConstant log_e(log_of_e);
  const SplitConstant log_2(log_of_e * std::numbers::ln2);
  Value total = MulAdd(f, log_e.rest, exponent * log_2.rest);
  total = MulAdd(f_squared * curvature, log_of_e, total);
  total = MulAdd(f, log_e.head, total);
  return WithLogSpecialCases(x, MulAdd(exponent, log_2.head, total));
}

// An odd function that rises from -1 to 1, as odds / (odds + run) for x >= 0, where
// odds = rise * x + (root(x) * x)^2.
//
// One formula then serves the whole range: it is rise / run * x near zero, it cannot pass 1, and
// the nearer it gets to 1 the less an error in the odds matters. The odds grow exponentially or
// faster, so the root is a polynomial that is squared further to raise its degree cheaply.
struct SCurve {
  // root = (root^2 + offset) * x + constant
  struct Squaring {
    float offset;
    float constant;
  };

  float rise;
  float run;
  std::span<const float> polynomial;
  std::span<const Squaring> squarings;
  float limit;  // Here the odds are still finite, and so large that the result is exactly 1.
};

Value Evaluate(const SCurve& curve, Value signed_x) {
  const Value x = AtMost(Abs(signed_x), curve.limit);
  Value root = Polynomial(curve.polynomial, x);
  for (const auto& [offset, constant] : curve.squarings) {
    root = MulAdd(MulAdd(root, root, offset), x, constant);
  }
  root = root * x;
  const Value odds = MulAdd(x, curve.rise, root * root);
  return CopySign(odds / (odds + curve.run), signed_x);
}

Value Tanh(Value x) {
  constexpr float kPolynomial[] = {0.51019025f,    0.13338839f,   0.018074414f, 0.0027387254f,
                                   0.00013829775f, 2.302154e-05f, 3.143382e-06f};
  constexpr SCurve::Squaring kSquarings[] = {{0.1479495f, 1.2247452f}};
  return Evaluate(
      {.rise = 1.5f, .run = 1.5f, .polynomial = kPolynomial, .squarings = kSquarings, .limit = 10},
      x);
}

Value Erf(Value x) {
  constexpr float kPolynomial[] = {0.3369704f,  -0.18010028f,  0.31068978f,  -0.14660017f,
                                   0.05093168f, -0.009591168f, 0.0009700879f};
  constexpr SCurve::Squaring kSquarings[] = {{0.36972648f, 0.30822498f}, {0.4806707f, 1.3819737f}};
  // rise / run is 2 / sqrt(pi), the slope at zero.
  return Evaluate({.rise = 1.692568f,
                   .run = 1.4999993f,
                   .polynomial = kPolynomial,
                   .squarings = kSquarings,
                   .limit = 4.5f},
                  x);
}

}  // namespace

std::optional<Value> EmitInlineMath(ScalarOp op, Value x, MathFeatures features) {
  if (op == ScalarOp::kExp) {
    // libmvec's float64 exp is off by almost 3 ULP, and the ops that are built on it by more.
    return x.type().dtype == kFloat64 ? Exp<double>(x, features) : Exp<float>(x, features);
  }
  if (op == ScalarOp::kExpUpToZero) {
    return x.type().dtype == kFloat64 ? ExpUpToZero<double>(x, features)
                                      : ExpUpToZero<float>(x, features);
  }
  if (x.type().dtype != kFloat32) return std::nullopt;
  switch (op) {
    case ScalarOp::kLog: return Log(x);
    case ScalarOp::kLog2: return LogToBase(x, std::numbers::log2e);
    case ScalarOp::kLog10: return LogToBase(x, std::numbers::log10e);
    case ScalarOp::kTanh: return Tanh(x);
    case ScalarOp::kErf: return Erf(x);
    default: return std::nullopt;
  }
}

Value EmitScaledExp(Value x, double gain, double scale) {
  return x.type().dtype == kFloat64 ? ScaledExp<double>(x, gain, scale)
                                    : ScaledExp<float>(x, gain, scale);
}

}  // namespace cinn::lower
