#include "cinn/ops/log1p_expm1.h"

#include <cmath>
#include <limits>

namespace cinn::ops {
namespace {

using prim::Value;

double InverseFactorial(int n) {
  double factorial = 1;
  for (int factor = 2; factor <= n; ++factor) factorial *= factor;
  return 1 / factorial;
}

}  // namespace

// The sum 1 + x loses the low digits of x. They are recovered exactly, and added back along the
// slope of the logarithm.
Value Log1p(Value x) {
  const Value sum = 1 + x;
  const Value lost = x - (sum - 1);
  const Value has_slope = (sum > 0) & (sum < std::numeric_limits<double>::infinity());
  const Value result = Value::Apply(ScalarOp::kLog, {sum}) + Select(has_slope, lost / sum, 0);
  return CopySign(result, x);  // For -0.
}

// log(1 + x) = 2 atanh(t / 2) for t = x / (1 + x / 2). Each term of that series is less than a
// ninth of the one before.
Value Log1pOfFraction(Value x) {
  const auto coefficient = [](int term) { return std::ldexp(1.0 / (2 * term + 1), -2 * term); };
  const int last_term = x.dtype() == kFloat32 ? 6 : 15;
  const Value t = x / MulAdd(x, 0.5, 1);
  const Value t_squared = t * t;
  Value tail = x.Like(coefficient(last_term));
  for (int term = last_term - 1; term >= 1; --term)
    tail = MulAdd(tail, t_squared, coefficient(term));
  return MulAdd(t, t_squared * tail, t);
}

// Beyond the limit, subtracting 1 cancels at most one bit. Within it, the first term that Taylor's
// series leaves out is below a fifth of the last place.
Value Expm1(Value x) {
  constexpr double kSeriesLimit = 0.5;
  const int degree = x.dtype() == kFloat32 ? 8 : 15;
  Value curvature = x.Like(InverseFactorial(degree));
  for (int power = degree - 1; power >= 2; --power) {
    curvature = MulAdd(curvature, x, InverseFactorial(power));
  }
  const Value series = CopySign(MulAdd(x * x, curvature, x), x);  // For -0.
  return Select(Abs(x) < kSeriesLimit, series, Value::Apply(ScalarOp::kExp, {x}) - 1);
}

}  // namespace cinn::ops
