/// @file
/// Arithmetic on variables. Each operator records Negative, Add, Subtract, Multiply or Divide in
/// the builder of its operands. A number becomes a constant as in `NetBuilder::ScalarLike`.
#pragma once

#include "cinn/common/scalar.h"
#include "cinn/graph/variable.h"

namespace cinn {

Variable operator-(const Variable& x);

Variable operator+(const Variable& x, const Variable& y);
Variable operator+(const Variable& x, Scalar y);
Variable operator+(Scalar x, const Variable& y);

Variable operator-(const Variable& x, const Variable& y);
Variable operator-(const Variable& x, Scalar y);
Variable operator-(Scalar x, const Variable& y);

Variable operator*(const Variable& x, const Variable& y);
Variable operator*(const Variable& x, Scalar y);
Variable operator*(Scalar x, const Variable& y);

Variable operator/(const Variable& x, const Variable& y);
Variable operator/(const Variable& x, Scalar y);
Variable operator/(Scalar x, const Variable& y);

}  // namespace cinn
