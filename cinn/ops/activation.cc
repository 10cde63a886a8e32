// The non-linearities of neural networks.
#include <numbers>

#include "cinn/ops/families.h"
#include "cinn/ops/pointwise.h"
#include "cinn/ops/reduced_axes.h"

namespace cinn::ops {
namespace {

using enum ScalarOp;

Value Relu(Value x) { return Max(x, 0); }

Value Sigmoid(Value x) { return 1 / (1 + Value::Apply(kExp, {-x})); }

Value Gelu(Value x) { return x * 0.5 * (1 + Value::Apply(kErf, {x * (std::numbers::sqrt2 / 2)})); }

// A threshold beyond an integer dtype's range must not wrap.
Scalar Threshold(const OpCall& op) {
  const Scalar threshold = op.Number("threshold");
  const DType dtype = op.Type(0).dtype;
  if (IsFloat(dtype)) return threshold;
  if (threshold.ToDouble() >= Scalar::Highest(dtype).ToDouble()) return Scalar::Highest(dtype);
  if (threshold.ToDouble() <= Scalar::Lowest(dtype).ToDouble()) return Scalar::Lowest(dtype);
  return threshold;
}

Types InferRelu6(const OpCall& op) {
  Threshold(op);
  return {op.Type(0)};
}

Values DecomposeRelu6(prim::Builder& /*b*/, const OpCall& op, const Values& in) {
  return {Min(Relu(in[0]), Threshold(op))};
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

Values DecomposeSoftmax(prim::Builder& b, const OpCall& op, const Values& in) {
  const Axes axes = ReducedAxes(op, "axes");
  // Shifting by the maximum keeps exp from overflowing.
  const Value e = Value::Apply(kExp, {in[0] - b.ReduceKeepingDims(kMax, in[0], axes)});
  // One division for each row, not one for each element.
  return {e * (1 / b.ReduceKeepingDims(kAdd, e, axes))};
}

constexpr OpDef kOps[] = {
    Unary<Relu>("relu", kNumbers),
    Unary<Sigmoid>("sigmoid", kFloats),
    Unary<Gelu>("gelu", kFloats),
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
};

}  // namespace

std::span<const OpDef> ActivationOps() { return kOps; }

}  // namespace cinn::ops
