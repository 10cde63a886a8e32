// Random tensors.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

#include "cinn/common/arithmetic.h"
#include "cinn/ops/families.h"
#include "cinn/ops/philox.h"

namespace cinn::ops {
namespace {

using prim::Value;
using enum ScalarOp;

TensorType RandomType(const OpCall& op, DType narrow, DType wide) {
  Philox::CheckAttributes(op);
  const DType dtype = op.DTypeAttr("dtype");
  if (dtype != narrow && dtype != wide) {
    throw op.Error("dtype", "must be ", narrow, " or ", wide, ", got ", dtype);
  }
  return {dtype, op.ShapeAttr("shape")};
}

TensorType RandomFloatType(const OpCall& op) { return RandomType(op, kFloat32, kFloat64); }

double Rounded(double number, DType dtype) { return Scalar(number).CastTo(dtype).ToDouble(); }

double FiniteNumber(const OpCall& op, std::string_view key, DType dtype) {
  const double number = op.Number(key).ToDouble();
  if (std::isfinite(Rounded(number, dtype))) return number;
  throw op.Error(key, "must be finite in ", dtype, ", got ", op.Number(key));
}

// The next value of `dtype` after `value`, which is one, in the direction of `sign`.
double Neighbor(double value, DType dtype, float sign) {
  const float limit = sign * std::numeric_limits<float>::infinity();
  if (dtype == kFloat32) return std::nextafter(static_cast<float>(value), limit);
  return std::nextafter(value, static_cast<double>(limit));
}

// The series of cos(pi x) from power 0, or that of sin(pi x) from power 1. For |x| <= 1/2 it has as
// many terms as the dtype can tell.
Value Series(Value x, int first_power) {
  constexpr double kPi = std::numbers::pi;
  std::vector<double> coefficients = {first_power == 0 ? 1 : kPi};
  for (int power = first_power + 2; power <= (x.dtype() == kFloat32 ? 12 : 21); power += 2) {
    coefficients.push_back(coefficients.back() * -kPi * kPi / (power * (power - 1)));
  }
  const Value square = x * x;
  Value sum = x.Like(coefficients.back());
  for (size_t term = coefficients.size() - 1; term-- > 0;) {
    sum = MulAdd(sum, square, coefficients[term]);
  }
  return first_power == 0 ? sum : sum * x;
}

Value SinPi(Value x) { return Series(x, 1); }
Value CosPi(Value x) { return Series(x, 0); }

// By Box and Muller, the coordinates of such a point are independent and normal. Its angle covers
// only half a turn, over which the sine already has its distribution.
struct PolarPoint {
  Value radius;
  Value angle;  // In units of pi.
};

// Takes two words for float32 and four for float64, but not the lowest bit of the first.
PolarPoint RandomPoint(prim::Builder& b, const std::vector<Value>& words, DType dtype) {
  const auto to_float = [&](Value word) { return b.Cast(b.Cast(word, kInt32), dtype); };
  // The middles of equal steps: `tail` is in (0, 1], and `angle` in [-1/2, 1/2].
  Value tail = MulAdd(to_float(words[0] >> 1), 0x1p-31, 0x1p-32);
  Value angle = MulAdd(to_float(words[1]), 0x1p-32, 0x1p-33);
  if (dtype == kFloat64) {
    tail = MulAdd(to_float(words[2]) + 0.5, 0x1p-63, tail);
    angle = MulAdd(to_float(words[3]) + 0.5, 0x1p-64, angle);
  }
  return {Value::Apply(kSqrt, {Value::Apply(kLog, {tail}) * -2}), angle};
}

Value StandardNormal(prim::Builder& b, const Philox& philox, DType dtype) {
  if (dtype == kFloat64) {
    const auto [radius, angle] = RandomPoint(b, philox.Words(4), dtype);
    return radius * SinPi(angle);
  }
  // Two neighbours share a point. The spare bit is the cosine's sign.
  const std::vector<Value> words = philox.OfPairs().Words(2);
  const auto [radius, angle] = RandomPoint(b, words, dtype);
  const auto to_word = [&](Value x) { return b.Cast(b.Bitcast(x, kUInt32), kUInt64); };
  const Value first = to_word(radius * SinPi(angle));
  const Value second = to_word(radius * CosPi(angle)) ^ ((words[0] & 1) << 31);
  return b.Bitcast(philox.Interleave(first, second), kFloat32);
}

Types InferGaussian(const OpCall& op) {
  const TensorType type = RandomFloatType(op);
  FiniteNumber(op, "mean", type.dtype);
  if (FiniteNumber(op, "std", type.dtype) < 0) {
    throw op.Error("std", "must not be negative, got ", op.Number("std"));
  }
  return {type};
}

Values DecomposeGaussian(prim::Builder& b, const OpCall& op, const Values& /*in*/) {
  constexpr double kMostDeviations = 10;  // The least tail is 2^-64.
  const auto [dtype, shape] = RandomFloatType(op);
  const double mean = op.Number("mean").ToDouble();
  const double deviation = op.Number("std").ToDouble();
  const Value result = MulAdd(StandardNormal(b, Philox(b, op, shape), dtype), deviation, mean);
  const double largest = Neighbor(std::numeric_limits<double>::infinity(), dtype, -1);
  if (std::abs(mean) + kMostDeviations * deviation < largest) return {result};
  return {Max(Min(result, largest), -largest)};
}

// The least and the greatest value that uniform_random may give.
struct Bounds {
  double least;
  double greatest;
};

// They are in [min, max), whether or not the two are first rounded to `dtype`.
Bounds UniformBounds(const OpCall& op, DType dtype) {
  const double min = FiniteNumber(op, "min", dtype);
  const double max = FiniteNumber(op, "max", dtype);
  if (max < min) {
    throw op.Error("max", "must not be less than 'min', which is ", op.Number("min"), ", got ",
                   op.Number("max"));
  }
  double least = Rounded(min, dtype);
  if (min == max) return {least, least};
  if (least < min) least = Neighbor(least, dtype, 1);
  if (least >= max) {
    throw op.Error("max", "leaves no ", dtype, " in [", op.Number("min"), ", ", op.Number("max"),
                   ")");
  }
  return {least, std::max(least, Neighbor(Rounded(max, dtype), dtype, -1))};
}

Value ScaleToBounds(Value unit, const OpCall& op) {
  const DType dtype = unit.dtype();
  const auto [least, greatest] = UniformBounds(op, dtype);
  if (least == greatest) return unit.Like(least);
  const double end = Neighbor(greatest, dtype, 1);
  // Not MulAdd, whose rounding depends on the processor.
  const Value scaled = std::isfinite(Rounded(end - least, dtype))
                           ? unit * (end - least) + least
                           : (unit * (end / 2 - least / 2) + least / 2) * 2;
  return Select(scaled > greatest, greatest, scaled);
}

void CheckDiagonal(const OpCall& op, int64_t elements) {
  const int64_t count = op.Int("diag_num");
  const int64_t step = op.Int("diag_step");
  op.Number("diag_val");
  if (count < 0) throw op.Error("diag_num", "must not be negative, got ", count);
  if (count == 0) return;
  if (step < 0) throw op.Error("diag_step", "must not be negative, got ", step);
  const int64_t room = CeilDiv(elements, std::min(step, elements) + 1);
  if (count > room) {
    throw op.Error("diag_num", "is ", count, ", but ", elements, " elements have room for only ",
                   room, " with a 'diag_step' of ", step);
  }
}

Value WithDiagonal(prim::Builder& b, const OpCall& op, Value x) {
  const int64_t count = op.Int("diag_num");
  if (count == 0) return x;
  const Shape shape = x.shape();
  const int64_t elements = NumElements(shape);
  const int64_t period = std::min(op.Int("diag_step"), elements - 1) + 1;
  const Index flat = Flatten(prim::AxisVariables(shape), shape);
  const Value positions = b.Iota(elements);
  const Value is_on_diagonal = Equal(b.View(positions, shape, {flat % period}), 0) &
                               (b.View(positions, shape, {flat}) < count * period);
  return Select(is_on_diagonal, op.Number("diag_val"), x);
}

Types InferUniform(const OpCall& op) {
  const TensorType type = RandomFloatType(op);
  UniformBounds(op, type.dtype);
  CheckDiagonal(op, type.num_elements());
  return {type};
}

Values DecomposeUniform(prim::Builder& b, const OpCall& op, const Values& /*in*/) {
  const auto [dtype, shape] = RandomFloatType(op);
  return {WithDiagonal(b, op, ScaleToBounds(Philox(b, op, shape).Uniform(dtype), op))};
}

// floor(range * fraction), for the fraction whose 32-bit digits are random words. It has 32 bits
// more than the range at least, so two results' chances differ by one part in 2^32 at most.
Value RandomBelow(uint64_t range, const Philox& philox) {
  constexpr uint64_t kLowHalf = 0xffffffff;
  const bool is_wide = range > kLowHalf;
  const std::vector<Value> digits = philox.Words(is_wide ? 4 : 2);
  Value carry = digits.front().Like(0);
  for (const Value& digit : digits) {
    if (is_wide) {
      const Value low_part = digit * (range & kLowHalf) + (carry & kLowHalf);
      carry = digit * (range >> 32) + (carry >> 32) + (low_part >> 32);
    } else {
      carry = (digit * range + carry) >> 32;
    }
  }
  return carry;
}

Types InferRandInt(const OpCall& op) {
  using Int32 = std::numeric_limits<int32_t>;
  const TensorType type = RandomType(op, kInt32, kInt64);
  const int64_t min = op.Int("min");
  const int64_t max = op.Int("max");
  if (max <= min)
    throw op.Error("max", "must be greater than 'min', which is ", min, ", got ", max);
  if (type.dtype == kInt32 && min < Int32::min()) {
    throw op.Error("min", "must be at least -2^31 for int32, got ", min);
  }
  if (type.dtype == kInt32 && max - 1 > Int32::max()) {
    throw op.Error("max", "must be at most 2^31 for int32, got ", max);
  }
  return {type};
}

Values DecomposeRandInt(prim::Builder& b, const OpCall& op, const Values& /*in*/) {
  const auto min = static_cast<uint64_t>(op.Int("min"));
  const auto max = static_cast<uint64_t>(op.Int("max"));
  const Value offset = RandomBelow(max - min, Philox(b, op, op.ShapeAttr("shape")));
  return {b.Cast(offset + min, op.DTypeAttr("dtype"))};
}

constexpr OpDef kOps[] = {
    {.name = "gaussian_random", .infer = InferGaussian, .decompose = DecomposeGaussian},
    {.name = "uniform_random", .infer = InferUniform, .decompose = DecomposeUniform},
    {.name = "randint", .infer = InferRandInt, .decompose = DecomposeRandInt},
};

}  // namespace

std::span<const OpDef> RandomOps() { return kOps; }

}  // namespace cinn::ops
