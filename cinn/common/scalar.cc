#include "cinn/common/scalar.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <ostream>

namespace cinn {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Holds every int64, uint64 and float64 exactly, so a conversion through it rounds once.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

struct HalfFormat {
  int fraction_bits;
  int min_exponent;

  static HalfFormat Of(DType dtype) {
    return dtype == kFloat16 ? HalfFormat{10, -14} : HalfFormat{7, -126};
  }
  uint64_t infinity() const { return 0x7fff >> fraction_bits << fraction_bits; }
};

Exact DecodeHalf(HalfFormat format, uint64_t bits) {
  const uint64_t magnitude = bits & 0x7fff;
  const Exact sign = magnitude == bits ? 1 : -1;
  if (magnitude > format.infinity()) return std::copysign(Exact{NAN}, sign);
  if (magnitude == format.infinity()) return sign * kInfinity;
  // Subnormals share the scale of the first binade.
  const int binade = std::max(static_cast<int>(magnitude >> format.fraction_bits) - 1, 0);
  const auto steps = static_cast<Exact>(magnitude - (binade << format.fraction_bits));
  return sign * std::ldexp(steps, binade + format.min_exponent - format.fraction_bits);
}

uint64_t EncodeHalf(HalfFormat format, Exact value) {
  const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return sign | format.infinity() | (1 << (format.fraction_bits - 1));
  if (std::isinf(value)) return sign | format.infinity();
  const int exponent = std::max(std::ilogb(value), format.min_exponent);
  const auto steps = static_cast<uint64_t>(
      std::nearbyint(std::ldexp(std::fabs(value), format.fraction_bits - exponent)));
  const auto binade = static_cast<uint64_t>(exponent - format.min_exponent);
  return sign | std::min((binade << format.fraction_bits) + steps, format.infinity());
}

int64_t SignExtend(uint64_t bits, int bytes) {
  const int unused = 64 - 8 * bytes;
  return static_cast<int64_t>(bits << unused) >> unused;
}

Exact ToExact(DType dtype, uint64_t bits) {
  if (dtype == kFloat64) return std::bit_cast<double>(bits);
  if (dtype == kFloat32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (IsHalf(dtype)) return DecodeHalf(HalfFormat::Of(dtype), bits);
  if (IsSigned(dtype)) return static_cast<Exact>(SignExtend(bits, SizeOf(dtype)));
  return static_cast<Exact>(bits);
}

template <typename Integer>
uint64_t Saturate(Exact value) {
  using Limits = std::numeric_limits<Integer>;
  return static_cast<Integer>(std::clamp<Exact>(value, Limits::min(), Limits::max()));
}

// Saturates to a 32- or 64-bit integer; the caller wraps that to `dtype`.
uint64_t Truncate(Exact value, DType dtype) {
  if (std::isnan(value)) return 0;
  if (dtype == kUInt64 && value > 0) return Saturate<uint64_t>(value);
  if (SizeOf(dtype) == 8 || dtype == kUInt32) return Saturate<int64_t>(value);
  return Saturate<int32_t>(value);
}

template <typename Float>
std::ostream& PrintShortest(std::ostream& out, Float value) {
  char text[32];
  const char* end = std::to_chars(std::begin(text), std::end(text), value).ptr;
  return out.write(text, end - text);
}

}  // namespace

Scalar Scalar::FromBits(DType dtype, uint64_t bits) {
  return {dtype, bits & (~uint64_t{0} >> (64 - 8 * SizeOf(dtype)))};
}

Scalar Scalar::Lowest(DType dtype) {
  if (IsFloat(dtype)) return Scalar(-kInfinity).CastTo(dtype);
  return FromBits(dtype, IsSigned(dtype) ? uint64_t{1} << (8 * SizeOf(dtype) - 1) : 0);
}

Scalar Scalar::Highest(DType dtype) {
  if (IsFloat(dtype)) return Scalar(kInfinity).CastTo(dtype);
  return dtype == kBool ? Scalar(true) : FromBits(dtype, ~Lowest(dtype).bits());
}

Scalar Scalar::CastTo(DType dtype) const {
  if (dtype == dtype_) return *this;
  const Exact value = ToExact(dtype_, bits_);
  if (dtype == kBool) return value != 0;
  if (dtype == kFloat64) return static_cast<double>(value);
  if (dtype == kFloat32) return {dtype, std::bit_cast<uint32_t>(static_cast<float>(value))};
  if (IsHalf(dtype)) return {dtype, EncodeHalf(HalfFormat::Of(dtype), value)};
  if (IsFloat(dtype_)) return FromBits(dtype, Truncate(value, dtype));
  return FromBits(dtype, IsSigned(dtype_) ? SignExtend(bits_, SizeOf(dtype_)) : bits_);
}

double Scalar::ToDouble() const { return static_cast<double>(ToExact(dtype_, bits_)); }

int64_t Scalar::ToInt64() const { return static_cast<int64_t>(CastTo(kInt64).bits_); }

std::ostream& operator<<(std::ostream& out, const Scalar& value) {
  if (value.dtype() == kBool) return out << (value.bits() != 0 ? "true" : "false");
  if (IsSigned(value.dtype())) return out << value.ToInt64();
  if (IsUnsigned(value.dtype())) return out << value.bits();
  if (value.dtype() == kFloat64) return PrintShortest(out, value.ToDouble());
  return PrintShortest(out, static_cast<float>(value.ToDouble()));
}

}  // namespace cinn
