#include "cinn/common/scalar_op.h"

#include <algorithm>

#include "cinn/common/check.h"

namespace cinn {
namespace {

using enum ScalarOp;

constexpr bool IsAny(DType /*dtype*/) { return true; }
constexpr bool IsReal(DType dtype) { return IsFloat(dtype) && !IsHalf(dtype); }
constexpr bool IsNumber(DType dtype) { return IsInteger(dtype) || IsReal(dtype); }
constexpr bool IsOrdered(DType dtype) { return !IsHalf(dtype); }
constexpr bool IsBits(DType dtype) { return !IsFloat(dtype); }

struct OpInfo {
  ScalarOp op;
  std::string_view name;
  int arity;
  bool (*accepts)(DType);
  int cost = 1;
};

constexpr int kDivideCost = 6;
constexpr int kFunctionCost = 20;

constexpr OpInfo kOps[] = {
    {kCast, "cast", 1, IsAny},
    {kBitcast, "bitcast", 1, IsAny},
    {kSelect, "select", 3, IsAny},
    {kNeg, "neg", 1, IsNumber},
    {kAbs, "abs", 1, IsNumber},
    {kAdd, "add", 2, IsNumber},
    {kSub, "sub", 2, IsNumber},
    {kMul, "mul", 2, IsNumber},
    {kDiv, "div", 2, IsNumber, kDivideCost},
    {kRem, "rem", 2, IsNumber, kFunctionCost},
    {kMax, "max", 2, IsNumber},
    {kMin, "min", 2, IsNumber},
    {kPow, "pow", 2, IsNumber, kFunctionCost},
    {kEqual, "equal", 2, IsOrdered},
    {kNotEqual, "not_equal", 2, IsOrdered},
    {kLess, "less", 2, IsOrdered},
    {kLessEqual, "less_equal", 2, IsOrdered},
    {kNot, "not", 1, IsBits},
    {kAnd, "and", 2, IsBits},
    {kOr, "or", 2, IsBits},
    {kXor, "xor", 2, IsBits},
    {kShiftLeft, "shift_left", 2, IsInteger},
    {kShiftRight, "shift_right", 2, IsInteger},
    {kCountLeadingZeros, "count_leading_zeros", 1, IsInteger},
    {kCountOnes, "count_ones", 1, IsInteger},
    {kMulAdd, "mul_add", 3, IsReal},
    {kScaleByPowerOfTwo, "scale_by_power_of_two", 2, IsReal},
    {kMaxOrEither, "max_or_either", 2, IsReal},
    {kCopySign, "copysign", 2, IsReal},
    {kFloor, "floor", 1, IsReal},
    {kCeil, "ceil", 1, IsReal},
    {kTrunc, "trunc", 1, IsReal},
    {kSqrt, "sqrt", 1, IsReal, kDivideCost},
    {kExpUpToZero, "exp_up_to_zero", 1, IsReal, kFunctionCost},
    {kScaledExp, "scaled_exp", 3, IsReal, kFunctionCost},
    {kExp, "exp", 1, IsReal, kFunctionCost},
    {kLog, "log", 1, IsReal, kFunctionCost},
    {kLog2, "log2", 1, IsReal, kFunctionCost},
    {kLog10, "log10", 1, IsReal, kFunctionCost},
    {kErf, "erf", 1, IsReal, kFunctionCost},
    {kSin, "sin", 1, IsReal, kFunctionCost},
    {kCos, "cos", 1, IsReal, kFunctionCost},
    {kTan, "tan", 1, IsReal, kFunctionCost},
    {kSinh, "sinh", 1, IsReal, kFunctionCost},
    {kCosh, "cosh", 1, IsReal, kFunctionCost},
    {kTanh, "tanh", 1, IsReal, kFunctionCost},
    {kAsin, "asin", 1, IsReal, kFunctionCost},
    {kAcos, "acos", 1, IsReal, kFunctionCost},
    {kAtan, "atan", 1, IsReal, kFunctionCost},
    {kAsinh, "asinh", 1, IsReal, kFunctionCost},
    {kAcosh, "acosh", 1, IsReal, kFunctionCost},
    {kAtanh, "atanh", 1, IsReal, kFunctionCost},
    {kCbrt, "cbrt", 1, IsReal, kFunctionCost},
    {kAtan2, "atan2", 2, IsReal, kFunctionCost},
};

constexpr const OpInfo& InfoOf(ScalarOp op) { return kOps[static_cast<int>(op)]; }

static_assert(std::ranges::all_of(kOps,
                                  [](const OpInfo& info) { return &InfoOf(info.op) == &info; }),
              "kOps must follow the order of the enum");

bool CanCast(DType from, DType to) {
  if (from == to || to == kBool) return false;
  if (IsHalf(from) || IsHalf(to)) return from == kFloat32 || to == kFloat32;
  if (IsFloat(from) && IsInteger(to)) return to == kInt32 || SizeOf(to) == 8;
  return true;
}

bool CanBitcast(DType from, DType to) {
  return SizeOf(from) == SizeOf(to) && from != kBool && to != kBool;
}

}  // namespace

std::string_view Name(ScalarOp op) { return InfoOf(op).name; }

int Cost(ScalarOp op) { return InfoOf(op).cost; }

std::string_view TypeProblem(ScalarOp op, std::span<const DType> operands, DType result) {
  if (operands.size() != InfoOf(op).arity) return "wrong number of operands";
  const DType dtype = operands.back();
  if (op == kCast) return CanCast(dtype, result) ? "" : "no such conversion";
  if (op == kBitcast) return CanBitcast(dtype, result) ? "" : "no such reinterpretation";
  if (op == kSelect) {
    if (operands.front() != kBool) return "the condition is not bool";
    operands = operands.subspan(1);
  }
  if (std::ranges::count(operands, dtype) != operands.size()) return "operand dtypes differ";
  if (!InfoOf(op).accepts(dtype)) return "unsupported dtype";
  return result == ResultType(op, dtype) ? "" : "wrong result dtype";
}

DType ResultType(ScalarOp op, DType last_operand) {
  return op >= kEqual && op <= kLessEqual ? kBool : last_operand;
}

Scalar Identity(ScalarOp combiner, DType dtype) {
  switch (combiner) {
    case kAdd:
    case kOr: return Scalar(0).CastTo(dtype);
    case kMul: return Scalar(1).CastTo(dtype);
    case kAnd: return Scalar(-1).CastTo(dtype);
    case kMax:
    case kMaxOrEither: return Scalar::Lowest(dtype);
    case kMin: return Scalar::Highest(dtype);
    default: throw InternalError(Cat("cannot reduce by ", Name(combiner)));
  }
}

}  // namespace cinn
