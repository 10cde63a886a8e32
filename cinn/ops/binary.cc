// Functions of two elements, with broadcasting.
#include "cinn/ops/families.h"
#include "cinn/ops/pointwise.h"

namespace cinn::ops {
namespace {

using enum ScalarOp;

Value Multiply(Value x, Value y) { return x.dtype() == kBool ? x & y : x * y; }

// Replaces by 1 the integer divisors that can trap: 0, and -1 because of MIN / -1. All three
// leave a remainder of 0.
Value SafeDivisor(Value y) {
  if (IsUnsigned(y.dtype())) return Max(y, 1);
  return Select(Equal(y, 0) | Equal(y, -1), 1, y);
}

Value Divide(Value x, Value y) {
  if (IsFloat(x.dtype())) return x / y;
  const Value quotient = Select(Equal(y, 0), 0, x / SafeDivisor(y));
  return IsSigned(x.dtype()) ? Select(Equal(y, -1), -x, quotient) : quotient;
}

// Whether a division that truncated, leaving `remainder`, rounded up.
Value RoundedUp(Value remainder, Value y) {
  return NotEqual(remainder, 0) & ((remainder < 0) ^ (y < 0));
}

// floor(x / y) is wrong where the quotient rounds up to a whole number, as 1 / 0.1 does. The
// remainder is exact, so start from that.
Value FloorDivideFloats(Value x, Value y) {
  const Value remainder = x % y;
  const Value truncated = (x - remainder) / y;
  const Value nearly_whole = Select(RoundedUp(remainder, y), truncated - 1, truncated);
  const Value below = Value::Apply(kFloor, {nearly_whole});
  const Value whole = Select(nearly_whole - below > 0.5, below + 1, below);
  const Value quotient = x / y;
  return Select(Equal(y, 0), quotient, CopySign(whole, quotient));
}

Value FloorDivide(Value x, Value y) {
  if (IsFloat(x.dtype())) return FloorDivideFloats(x, y);
  const Value truncated = Divide(x, y);
  if (IsUnsigned(x.dtype())) return truncated;
  return Select(RoundedUp(x % SafeDivisor(y), y), truncated - 1, truncated);
}

Value Modulo(Value x, Value y) {
  if (IsUnsigned(x.dtype())) return x % SafeDivisor(y);
  const Value remainder = x % (IsFloat(x.dtype()) ? y : SafeDivisor(y));
  const Value modulo = Select(RoundedUp(remainder, y), remainder + y, remainder);
  return IsFloat(x.dtype()) ? CopySign(modulo, y) : modulo;  // A zero takes y's sign too.
}

Value Power(Value x, Value y) {
  if (!IsSigned(x.dtype())) return Value::Apply(kPow, {x, y});
  const Value of_unit = Select(Equal(y & 1, 0), 1, x);
  // CINN gives INT64_MAX, wrapped, for a negative power of 0, and callers rely on it.
  const Value of_other = Select(Equal(x, 0), x.Like(INT64_MAX), 0);
  const Value inverse = Select(Equal(Abs(x), 1), of_unit, of_other);
  return Select(y < 0, inverse, Value::Apply(kPow, {x, Max(y, 0)}));
}

Value Greater(Value x, Value y) { return x > y; }

Value GreaterEqual(Value x, Value y) { return x >= y; }

template <ScalarOp Connective>
Value Logical(Value x, Value y) {
  prim::Builder& b = x.builder();
  return Value::Apply(Connective, {b.Cast(x, kBool), b.Cast(y, kBool)});
}

int Width(Value x) { return 8 * SizeOf(x.dtype()); }

// A negative shift count becomes a huge one.
Value AsUnsigned(Value x) { return x.builder().Cast(x, UnsignedOfSize(SizeOf(x.dtype()))); }

Value ShiftLeft(Value x, Value y) { return Select(AsUnsigned(y) < Width(x), x << y, 0); }

Value ShiftRightLogical(Value x, Value y) {
  const Value count = AsUnsigned(y);
  return x.builder().Cast(Select(count < Width(x), AsUnsigned(x) >> count, 0), x.dtype());
}

Value ShiftRight(Value x, Value y) {
  if (IsUnsigned(x.dtype())) return ShiftRightLogical(x, y);
  return x >> x.builder().Cast(Min(AsUnsigned(y), Width(x) - 1), x.dtype());
}

constexpr OpDef kOps[] = {
    Binary<kAdd>("elementwise_add", kNumbers),
    Binary<kSub>("subtract", kNumbers),
    Binary<Multiply>("elementwise_mul", kAnyDType),
    Binary<Divide>("divide", kNumbers),
    Binary<FloorDivide>("floor_divide", kNumbers),
    Binary<Modulo>("mod", kNumbers),
    Binary<Modulo>("remainder", kNumbers),
    Binary<kMax>("max", kNumbers),
    Binary<kMin>("min", kNumbers),
    Binary<Power>("pow", kNumbers),
    Binary<kAtan2>("atan2", kFloats),

    Binary<kEqual, Gives::kTruth>("equal", kAnyDType),
    Binary<kNotEqual, Gives::kTruth>("not_equal", kAnyDType),
    Binary<Greater, Gives::kTruth>("greater_than", kAnyDType),
    Binary<kLess, Gives::kTruth>("less_than", kAnyDType),
    Binary<GreaterEqual, Gives::kTruth>("greater_equal", kAnyDType),
    Binary<kLessEqual, Gives::kTruth>("less_equal", kAnyDType),

    Binary<Logical<kAnd>, Gives::kTruth>("logical_and", kAnyDType),
    Binary<Logical<kOr>, Gives::kTruth>("logical_or", kAnyDType),
    Binary<Logical<kXor>, Gives::kTruth>("logical_xor", kAnyDType),

    Binary<kAnd>("bitwise_and", kIntegersOrBool),
    Binary<kOr>("bitwise_or", kIntegersOrBool),
    Binary<kXor>("bitwise_xor", kIntegersOrBool),
    Binary<ShiftLeft>("left_shift", kIntegers),
    Binary<ShiftRight>("right_shift", kIntegers),
    Binary<ShiftRightLogical>("logical_right_shift", kIntegers),
};

}  // namespace

std::span<const OpDef> BinaryOps() { return kOps; }

}  // namespace cinn::ops
