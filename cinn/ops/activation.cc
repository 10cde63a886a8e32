// The non-linearities of neural networks.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "cinn/ops/families.h"
#include "cinn/ops/log1p_expm1.h"
#include "cinn/ops/pointwise.h"
#include "cinn/ops/reduced_axes.h"

namespace cinn::ops {
namespace {

using enum ScalarOp;

Value ExpUpToZero(Value x) { return Value::Apply(kExpUpToZero, {x}); }

Value Relu(Value x) { return Max(x, 0); }

// 1 / (1 + exp(-x)). Far below 0, that exp would overflow before the result underflows.
Value Sigmoid(Value x) {
  const Value odds = ExpUpToZero(-Abs(x));
  return Select(x < 0, odds, 1) / (1 + odds);
}

Value Gelu(Value x) { return x * 0.5 * (1 + Value::Apply(kErf, {x * (std::numbers::sqrt2 / 2)})); }

// x / (1 + exp(-x)). Far below 0, exp would overflow before the result underflows, so both sides of
// the fraction are divided by exp(kShift). The 1 is lost in rounding there, with or without that.
Value Silu(Value x) {
  constexpr double kShift = 40;
  constexpr double kZeroBelow = -1000;  // Keeps -inf from giving -inf / inf.
  const Value is_far = x < -2 * kShift;
  const Value numerator = Select(is_far, Max(x, kZeroBelow) * std::exp(-kShift), x);
  return numerator / (1 + Value::Apply(kExp, {Select(is_far, -kShift - x, -x)}));
}

Types InferSoftplus(const OpCall& op) {
  const double beta = op.Number("beta").ToDouble();
  if (!std::isfinite(beta) || beta == 0) {
    throw op.Error("beta", "must be finite and not 0, got ", beta);
  }
  op.Number("threshold");
  return {op.Type(0)};
}

Values DecomposeSoftplus(prim::Builder& /*b*/, const OpCall& op, const Values& in) {
  const double beta = op.Number("beta").ToDouble();
  const Value z = beta == 1 ? in[0] : in[0] * beta;
  // log(1 + exp(z)), in a form that cannot overflow whatever the threshold.
  const Value soft = Relu(z) + Log1pOfFraction(ExpUpToZero(-Abs(z)));
  return {Select(z > op.Number("threshold"), in[0], beta == 1 ? soft : soft / beta)};
}

// A limit on the first operand. Beyond an integer dtype's range, it must not wrap.
Scalar Bound(const OpCall& op, std::string_view key) {
  const Scalar bound = op.Number(key);
  const DType dtype = op.Type(0).dtype;
  if (IsFloat(dtype)) return bound;
  if (bound.ToDouble() < 0) {
    return std::max(bound.CastTo(kInt64).ToInt64(), Scalar::Lowest(dtype).ToInt64());
  }
  return std::min(bound.CastTo(kUInt64).bits(), Scalar::Highest(dtype).bits());
}

Types InferRelu6(const OpCall& op) {
  Bound(op, "threshold");
  return {op.Type(0)};
}

Values DecomposeRelu6(prim::Builder& /*b*/, const OpCall& op, const Values& in) {
  return {Min(Relu(in[0]), Bound(op, "threshold"))};
}

Types InferClip(const OpCall& op) {
  for (const std::string_view key : {"min", "max"}) {
    if (op.Has(key) && std::isnan(op.Number(key).ToDouble())) {
      throw op.Error(key, "must not be NaN; leave it out for no limit");
    }
  }
  return {op.Type(0)};
}

Values DecomposeClip(prim::Builder& /*b*/, const OpCall& op, const Values& in) {
  const Value raised = op.Has("min") ? Max(in[0], Bound(op, "min")) : in[0];
  return {op.Has("max") ? Min(raised, Bound(op, "max")) : raised};
}

Types InferReluGrad(const OpCall& op) {
  op.CheckSameDType(1, 0);
  op.CheckSameShape(1, 0);
  return {op.Type(0)};
}

Values DecomposeReluGrad(prim::Builder& /*b*/, const OpCall& /*op*/, const Values& in) {
  return {Select(in[1] > 0, in[0], 0)};
}

Types InferSoftmax(const OpCall& op) {
  ReducedAxes(op, "axes");
  return {op.Type(0)};
}

// Keeps exp from overflowing. A NaN need not reach the maximum, since it reaches the sum.
Value LessMaximum(Value x, const Axes& axes) {
  return x - x.builder().ReduceKeepingDims(kMaxOrEither, x, axes);
}

Values DecomposeSoftmax(prim::Builder& b, const OpCall& op, const Values& in) {
  const Axes axes = ReducedAxes(op, "axes");
  const Value e = ExpUpToZero(LessMaximum(in[0], axes));
  // One division for each row, not one for each element.
  return {e * (1 / b.ReduceKeepingDims(kAdd, e, axes))};
}

Values DecomposeLogSoftmax(prim::Builder& b, const OpCall& op, const Values& in) {
  const Axes axes = ReducedAxes(op, "axes");
  const Value shifted = LessMaximum(in[0], axes);
  const Value sum = b.ReduceKeepingDims(kAdd, ExpUpToZero(shifted), axes);
  return {shifted - Value::Apply(kLog, {sum})};
}

constexpr OpDef kOps[] = {
    Unary<Relu>("relu", kNumbers),
    Unary<Sigmoid>("sigmoid", kFloats),
    Unary<Gelu>("gelu", kFloats),
    Unary<Silu>("silu", kFloats),
    {.name = "softplus",
     .operands = {"x"},
     .dtypes = kFloats,
     .infer = InferSoftplus,
     .decompose = DecomposeSoftplus},
    {.name = "clip",
     .operands = {"x"},
     .dtypes = kNumbers,
     .infer = InferClip,
     .decompose = DecomposeClip},
    {.name = "relu6",
     .operands = {"a"},
     .dtypes = kNumbers,
     .infer = InferRelu6,
     .decompose = DecomposeRelu6},
    {.name = "relu_grad",
     .operands = {"dout", "x"},
     .dtypes = kNumbers,
     .infer = InferReluGrad,
     .decompose = DecomposeReluGrad},
    {.name = "softmax",
     .operands = {"x"},
     .dtypes = kFloats,
     .infer = InferSoftmax,
     .decompose = DecomposeSoftmax},
    {.name = "log_softmax",
     .operands = {"x"},
     .dtypes = kFloats,
     .infer = InferSoftmax,
     .decompose = DecomposeLogSoftmax},
};

}  // namespace

std::span<const OpDef> ActivationOps() { return kOps; }

}  // namespace cinn::ops
