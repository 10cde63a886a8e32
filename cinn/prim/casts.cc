// Builds every conversion from the few that ScalarOp::kCast offers, so backends stay small and
// agree with each other.
#include "cinn/prim/builder.h"

namespace cinn::prim {
namespace {

// Rounding twice can differ from rounding once, unless the first step rounds to odd: it truncates,
// and sets the last bit if anything was lost.
Value RoundToOddFloat32(Builder& b, Value x) {
  const Value nearest = b.Cast(x, kFloat32);
  const Value widened = b.Cast(nearest, kFloat64);
  const Value bits = b.Bitcast(nearest, kUInt32);
  const Value truncated = bits - b.Cast(Abs(widened) > Abs(x), kUInt32);
  return b.Bitcast(truncated | b.Cast(NotEqual(widened, x), kUInt32), kFloat32);
}

// The same for a 64-bit integer, whose low 11 bits may not fit in a float64.
Value RoundToOddFloat64(Builder& b, Value x) {
  constexpr int64_t kLowBits = 0x7ff;
  const Value nearest = b.Cast(x, kFloat64);
  const Value sticky = (x | ((x & kLowBits) + kLowBits)) & ~kLowBits;
  return Select(Abs(nearest) < 0x1p53, nearest, b.Cast(sticky, kFloat64));
}

}  // namespace

Value Builder::Cast(Value x, DType dtype) {
  const DType from = x.dtype();
  if (from == dtype) return x;
  if (const auto* fill = node(x).As<prim::Fill>()) return Fill({dtype, x.shape()}, fill->value);
  if (IsHalf(from)) return Cast(Convert(ScalarOp::kCast, x, kFloat32), dtype);
  if (dtype == kBool) return NotEqual(x, 0);
  if (IsHalf(dtype)) return CastToHalf(x, dtype);
  if (IsFloat(from) && IsInteger(dtype)) return CastFloatToInteger(x, dtype);
  return Convert(ScalarOp::kCast, x, dtype);
}

Value Builder::CastToHalf(Value x, DType dtype) {
  // An integer that float32 cannot hold overflows float16 anyway.
  if (IsInteger(x.dtype()) && SizeOf(x.dtype()) >= 4 && dtype == kBFloat16) {
    x = SizeOf(x.dtype()) == 8 ? RoundToOddFloat64(*this, x) : Cast(x, kFloat64);
  }
  x = x.dtype() == kFloat64 ? RoundToOddFloat32(*this, x) : Cast(x, kFloat32);
  return Convert(ScalarOp::kCast, x, dtype);
}

Value Builder::CastFloatToInteger(Value x, DType dtype) {
  const DType wide = SizeOf(dtype) == 8 || dtype == kUInt32 ? kInt64 : kInt32;
  const Value wrapped = Cast(Convert(ScalarOp::kCast, x, wide), dtype);
  if (dtype != kUInt64) return wrapped;
  return Select(x > 0, Convert(ScalarOp::kCast, x, kUInt64), wrapped);
}

Value Builder::Bitcast(Value x, DType dtype) {
  if (x.dtype() == kBool || dtype == kBool) return Cast(x, dtype);
  return Convert(ScalarOp::kBitcast, x, dtype);
}

}  // namespace cinn::prim
