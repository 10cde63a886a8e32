#include "backends/cuda/expressions.h"

#include <algorithm>
#include <cmath>

#include "cinn/common/check.h"

namespace cinn::cuda_backend {
namespace {

using enum ScalarOp;
using Operands = std::span<const std::string>;

// No partial sum of the index, or of an index within it, is larger.
double Magnitude(const Index& index) {
  double sum = std::abs(static_cast<double>(index.constant()));
  double nested = 0;
  for (const auto& [atom, coefficient] : index.terms()) {
    const int64_t largest = std::max(std::abs(atom->range.min), std::abs(atom->range.max));
    sum += std::abs(static_cast<double>(coefficient)) *
           static_cast<double>(std::max<int64_t>(largest, 1));
    nested = std::max(nested, Magnitude(atom->operand));
  }
  return std::max(sum, nested);
}

bool IsWide(const Index& index) { return Magnitude(index) > INT32_MAX; }

std::string AtomExpression(const Atom& atom, Helpers& helpers) {
  if (atom.is_variable()) return atom.variable == ir::kThread ? "thread" : Cat("i", atom.variable);
  const std::string operand = IndexExpression(atom.operand, helpers);
  const std::string_view type = IndexType(atom.operand);
  if (atom.kind == Atom::Kind::kMin) {
    return Cat(helpers.Use("least"), "<", type, ">(", operand, ", ", atom.bound, ")");
  }
  // The operand is never negative, and unsigned division is the cheaper.
  const char* sign = atom.kind == Atom::Kind::kMod ? " % " : " / ";
  if (!IsWide(atom.operand)) return Cat("int(unsigned(", operand, ")", sign, atom.bound, "u)");
  return Cat("(long long)((unsigned long long)(", operand, ")", sign, atom.bound, "ull)");
}

std::string As(DType dtype, const std::string& operand) {
  return Cat("(", TypeName(dtype), ")", operand);
}

// Arithmetic in this type wraps, and C++ promotes nothing out of it.
DType WrappingType(DType dtype) { return SizeOf(dtype) == 8 ? kUInt64 : kUInt32; }

std::string Cast(const std::string& x, DType from, DType to, Helpers& helpers) {
  if (from == kFloat16) return Cat(helpers.Use("half_to_float"), "(", x, ")");
  if (to == kFloat16) return Cat(helpers.Use("float_to_half"), "(", x, ")");
  if (from == kBFloat16) return Cat("__uint_as_float(", As(kUInt32, x), " << 16)");
  if (to == kBFloat16) return Cat(helpers.Use("float_to_bfloat"), "(", x, ")");
  if (!IsFloat(from) || IsFloat(to)) return As(to, x);
  return Cat(helpers.Use("saturate_to"), "<", TypeName(to), ">(", x, ", ",
             Literal(Scalar::Lowest(to)), ", ", Literal(Scalar::Highest(to)), ")");
}

std::string Bitcast(const std::string& x, DType from, DType to) {
  if (from == to) return x;
  if (from == kFloat32) return As(to, Cat("__float_as_uint(", x, ")"));
  if (from == kFloat64) return As(to, Cat("__double_as_longlong(", x, ")"));
  if (to == kFloat32) return Cat("__uint_as_float(", As(kUInt32, x), ")");
  if (to == kFloat64) return Cat("__longlong_as_double(", As(kInt64, x), ")");
  return As(to, x);
}

std::string_view InfixOf(ScalarOp op) {
  switch (op) {
    case kAdd: return " + ";
    case kSub: return " - ";
    case kMul: return " * ";
    case kDiv: return " / ";
    case kRem: return " % ";
    case kEqual: return " == ";
    case kNotEqual: return " != ";
    case kLess: return " < ";
    case kLessEqual: return " <= ";
    case kAnd: return " & ";
    case kOr: return " | ";
    case kXor: return " ^ ";
    default: return "";
  }
}

std::string IntegerOperation(ScalarOp op, const std::string& x, const std::string& y, DType dtype,
                             Helpers& helpers) {
  const DType wrapping = WrappingType(dtype);
  const auto wrapped = [&](const std::string& result) { return As(dtype, Cat("(", result, ")")); };
  const auto bits_of = [&](const std::string& value) {
    return As(UnsignedOfSize(SizeOf(dtype)), value);
  };
  const int width = 8 * SizeOf(dtype);
  // The result for a larger count is not used, but computing it must be defined.
  const std::string count = Cat("(", y, " & ", width - 1, ")");
  // NVRTC 13.0 drops the sign extension under an 8-bit maximum whose result goes into a vector.
  if (width < 32 && (op == kMax || op == kMin || op == kAbs)) {
    const auto widened = [&](const std::string& value) {
      return Cat(helpers.Use("opaque"), "(", value, ")");
    };
    return wrapped(IntegerOperation(op, widened(x), widened(y), kInt32, helpers));
  }
  switch (op) {
    case kNeg: return wrapped(Cat("0 - ", As(wrapping, x)));
    case kAbs:
      return IsSigned(dtype)
                 ? Cat(x, " < 0 ? ", IntegerOperation(kNeg, x, y, dtype, helpers), " : ", x)
                 : x;
    case kAdd:
    case kSub:
    case kMul: return wrapped(Cat(As(wrapping, x), InfixOf(op), As(wrapping, y)));
    case kMax: return Cat(helpers.Use("greatest"), "<", TypeName(dtype), ">(", x, ", ", y, ")");
    case kMin: return Cat(helpers.Use("least"), "<", TypeName(dtype), ">(", x, ", ", y, ")");
    case kPow:
      return wrapped(
          Cat(helpers.Use("power"), "<", TypeName(wrapping), ">(", x, ", ", bits_of(y), ")"));
    case kNot: return Cat(dtype == kBool ? "!" : "~", x);
    case kShiftLeft: return wrapped(Cat(As(wrapping, x), " << ", count));
    case kShiftRight: return Cat(x, " >> ", count);
    case kCountLeadingZeros:
      return width == 64 ? Cat("__clzll(", x, ")") : Cat("__clz(", bits_of(x), ") - ", 32 - width);
    case kCountOnes: return Cat(width == 64 ? "__popcll(" : "__popc(", bits_of(x), ")");
    default: return Cat(x, InfixOf(op), y);
  }
}

std::string FloatOperation(ScalarOp op, Operands operands, DType dtype, Helpers& helpers) {
  const auto call = [&](std::string_view name) { return Cat(name, "(", Join(operands), ")"); };
  const auto call_library = [&](std::string_view name) {
    return call(Cat(name, dtype == kFloat32 ? "f" : ""));
  };
  switch (op) {
    case kNeg: return Cat("-", operands.front());
    case kAbs: return call_library("fabs");
    case kRem: return call_library("fmod");
    case kMulAdd: return call_library("fma");
    case kMax:
    case kMaxOrEither: return call(helpers.Use("greatest_or_nan"));
    case kMin: return call(helpers.Use("least_or_nan"));
    default: break;
  }
  Check(op != kScaleByPowerOfTwo, "a GPU has no instruction for ", Name(op));
  if (InfixOf(op).empty()) return call_library(Name(op));
  return Cat(operands.front(), InfixOf(op), operands.back());
}

std::string RealLiteral(const Scalar& value) {
  const bool is_single = value.dtype() == kFloat32;
  if (!std::isfinite(value.ToDouble())) {
    const char* from_bits = is_single ? "__uint_as_float(0x" : "__longlong_as_double(0x";
    return Cat(from_bits, std::hex, value.bits(), is_single ? "u)" : "ull)");
  }
  std::string text = Cat(value);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  if (is_single) text += 'f';
  return text.starts_with('-') ? Cat("(", text, ")") : text;
}

}  // namespace

std::string_view TypeName(DType dtype) {
  switch (dtype) {
    case kBool: return "bool";
    case kInt8: return "signed char";
    case kInt16: return "short";
    case kInt32: return "int";
    case kInt64: return "long long";
    case kUInt8: return "unsigned char";
    case kUInt32: return "unsigned";
    case kUInt64: return "unsigned long long";
    case kFloat32: return "float";
    case kFloat64: return "double";
    case kUInt16:
    case kFloat16:
    case kBFloat16: break;
  }
  return "unsigned short";
}

std::string Literal(const Scalar& value) {
  const DType dtype = value.dtype();
  if (dtype == kBool) return value.bits() != 0 ? "true" : "false";
  if (IsFloat(dtype) && !IsHalf(dtype)) return RealLiteral(value);
  if (dtype == kInt32 && value.ToInt64() >= 0) return Cat(value.ToInt64());
  // The least value has no positive counterpart to negate.
  const bool is_signed = IsSigned(dtype) && value.ToInt64() != INT64_MIN;
  return Cat("(", As(dtype, is_signed ? Cat(value.ToInt64()) : Cat(value.bits(), "ull")), ")");
}

std::string_view IndexType(const Index& index) { return IsWide(index) ? "long long" : "int"; }

std::string IndexExpression(const Index& index, Helpers& helpers) {
  const bool is_wide = IsWide(index);
  std::string text;
  const auto append = [&](int64_t sign, const std::string& term) {
    if (!text.empty()) text += sign < 0 ? " - " : " + ";
    text += text.empty() && sign < 0 ? "-" + term : term;
  };
  for (const auto& [atom, coefficient] : index.terms()) {
    const std::string factor = Cat(std::abs(coefficient), is_wide ? "ll * " : " * ");
    const bool is_plain = std::abs(coefficient) == 1 && !is_wide;
    append(coefficient, (is_plain ? "" : factor) + AtomExpression(*atom, helpers));
  }
  if (index.constant() != 0 || text.empty())
    append(index.constant(), Cat(std::abs(index.constant())));
  return text;
}

std::string Operation(ScalarOp op, Operands operands, DType from, DType to, Helpers& helpers) {
  const std::string& x = operands.front();
  if (op == kCast) return Cast(x, from, to, helpers);
  if (op == kBitcast) return Bitcast(x, from, to);
  if (op == kSelect) return Cat(x, " ? ", operands[1], " : ", operands[2]);
  return IsFloat(from) ? FloatOperation(op, operands, from, helpers)
                       : IntegerOperation(op, x, operands.back(), from, helpers);
}

}  // namespace cinn::cuda_backend
