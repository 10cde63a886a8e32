#include "cinn/frontend/operators.h"

#include "cinn/frontend/net_builder.h"

namespace cinn {
namespace {

Variable Like(const Variable& model, Scalar value) {
  return NetBuilder::Of(model).ScalarLike(model, value);
}

}  // namespace

Variable operator-(const Variable& x) { return NetBuilder::Of(x).Negative(x); }

Variable operator+(const Variable& x, const Variable& y) { return NetBuilder::Of(x).Add(x, y); }
Variable operator+(const Variable& x, Scalar y) { return x + Like(x, y); }
Variable operator+(Scalar x, const Variable& y) { return Like(y, x) + y; }

Variable operator-(const Variable& x, const Variable& y) {
  return NetBuilder::Of(x).Subtract(x, y);
}
Variable operator-(const Variable& x, Scalar y) { return x - Like(x, y); }
Variable operator-(Scalar x, const Variable& y) { return Like(y, x) - y; }

Variable operator*(const Variable& x, const Variable& y) {
  return NetBuilder::Of(x).Multiply(x, y);
}
Variable operator*(const Variable& x, Scalar y) { return x * Like(x, y); }
Variable operator*(Scalar x, const Variable& y) { return Like(y, x) * y; }

Variable operator/(const Variable& x, const Variable& y) { return NetBuilder::Of(x).Divide(x, y); }
Variable operator/(const Variable& x, Scalar y) { return x / Like(x, y); }
Variable operator/(Scalar x, const Variable& y) { return Like(y, x) / y; }

}  // namespace cinn
