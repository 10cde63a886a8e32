// Ops that only gradient rules record. NetBuilder has no methods for them.
#include <optional>

#include "cinn/ops/families.h"
#include "cinn/ops/pointwise.h"

namespace cinn::ops {
namespace {

std::optional<double> UniformValue(Value x) {
  prim::Builder& b = x.builder();
  while (b.node(x).As<prim::View>() != nullptr) x = Value(b, b.node(x).operands.front());
  const auto* fill = b.node(x).As<prim::Fill>();
  return fill == nullptr ? std::nullopt : std::optional(fill->value.ToDouble());
}

// y * x^(y - 1), and 0 where y is 0. As an op, it is cheap for a constant y, as in a square, and
// can still be differentiated with respect to that constant.
Value PowSlope(Value x, Value y) {
  const std::optional<double> constant = UniformValue(y);
  if (constant == 2) return 2 * x;
  const Value lowered = constant ? x.Like(*constant - 1) : y - 1;
  return Select(Equal(y, 0), 0, y * Value::Apply(ScalarOp::kPow, {x, lowered}));
}

constexpr OpDef kOps[] = {Binary<PowSlope>("pow_slope", kFloats)};

}  // namespace

std::span<const OpDef> DerivativeOps() { return kOps; }

}  // namespace cinn::ops
