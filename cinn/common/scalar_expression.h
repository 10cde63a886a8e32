// Operators and named functions for any handle that can record a ScalarOp, so that decompositions
// and inline math read like the mathematics. A plain number takes the dtype of the other operand.
#pragma once

#include <concepts>

#include "cinn/common/scalar_op.h"

namespace cinn {

// `Handle` derives from this class and provides:
//   static Handle Apply(ScalarOp op, std::initializer_list<Handle> operands);
//   Handle Like(Scalar value) const;  // A constant of this handle's type.
template <typename Handle>
class ScalarExpression {
 public:
  // A handle, or a number that becomes a constant.
  class Operand {
   public:
    // NOLINTBEGIN(google-explicit-constructor): the conversions are the point.
    Operand(const Handle& handle) : handle_(&handle) {}
    template <std::convertible_to<Scalar> Number>
    Operand(Number number) : number_(number) {}
    // NOLINTEND(google-explicit-constructor)

    Handle Beside(const Operand& other) const {
      return handle_ != nullptr ? *handle_ : other.handle_->Like(number_);
    }

   private:
    const Handle* handle_ = nullptr;
    Scalar number_;
  };

  friend Handle operator-(const Handle& x) { return Handle::Apply(ScalarOp::kNeg, {x}); }
  friend Handle operator~(const Handle& x) { return Handle::Apply(ScalarOp::kNot, {x}); }
  friend Handle operator+(Operand x, Operand y) { return Binary(ScalarOp::kAdd, x, y); }
  friend Handle operator-(Operand x, Operand y) { return Binary(ScalarOp::kSub, x, y); }
  friend Handle operator*(Operand x, Operand y) { return Binary(ScalarOp::kMul, x, y); }
  friend Handle operator/(Operand x, Operand y) { return Binary(ScalarOp::kDiv, x, y); }
  friend Handle operator%(Operand x, Operand y) { return Binary(ScalarOp::kRem, x, y); }
  friend Handle operator&(Operand x, Operand y) { return Binary(ScalarOp::kAnd, x, y); }
  friend Handle operator|(Operand x, Operand y) { return Binary(ScalarOp::kOr, x, y); }
  friend Handle operator^(Operand x, Operand y) { return Binary(ScalarOp::kXor, x, y); }
  friend Handle operator<<(Operand x, Operand y) { return Binary(ScalarOp::kShiftLeft, x, y); }
  friend Handle operator>>(Operand x, Operand y) { return Binary(ScalarOp::kShiftRight, x, y); }
  friend Handle operator<(Operand x, Operand y) { return Binary(ScalarOp::kLess, x, y); }
  friend Handle operator>(Operand x, Operand y) { return Binary(ScalarOp::kLess, y, x); }
  friend Handle operator<=(Operand x, Operand y) { return Binary(ScalarOp::kLessEqual, x, y); }
  friend Handle operator>=(Operand x, Operand y) { return Binary(ScalarOp::kLessEqual, y, x); }

  friend Handle Equal(Operand x, Operand y) { return Binary(ScalarOp::kEqual, x, y); }
  friend Handle NotEqual(Operand x, Operand y) { return Binary(ScalarOp::kNotEqual, x, y); }
  friend Handle Max(Operand x, Operand y) { return Binary(ScalarOp::kMax, x, y); }
  friend Handle Min(Operand x, Operand y) { return Binary(ScalarOp::kMin, x, y); }
  friend Handle CopySign(Operand x, Operand y) { return Binary(ScalarOp::kCopySign, x, y); }
  friend Handle Abs(const Handle& x) { return Handle::Apply(ScalarOp::kAbs, {x}); }

  // At least one of `if_true` and `if_false` is a handle.
  friend Handle Select(const Handle& condition, Operand if_true, Operand if_false) {
    return Handle::Apply(ScalarOp::kSelect,
                         {condition, if_true.Beside(if_false), if_false.Beside(if_true)});
  }
  friend Handle MulAdd(const Handle& a, Operand b, Operand c) {
    return Handle::Apply(ScalarOp::kMulAdd, {a, b.Beside(a), c.Beside(a)});
  }

 private:
  friend Handle;
  ScalarExpression() = default;

  static Handle Binary(ScalarOp op, Operand x, Operand y) {
    return Handle::Apply(op, {x.Beside(y), y.Beside(x)});
  }
};

}  // namespace cinn
