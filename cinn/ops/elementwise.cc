// Elementwise ops that take attributes, or more than two operands.
#include "cinn/ops/broadcasting.h"
#include "cinn/ops/families.h"

namespace cinn::ops {
namespace {

using prim::Value;

// Multiplying by 1 changes no value, so it is left out.
Value Times(Value x, Scalar factor) {
  return factor.CastTo(x.dtype()) == Scalar(1).CastTo(x.dtype()) ? x : x * factor;
}

// Among floats only -0.0 can be left out: adding 0.0 turns -0.0 into 0.0.
Value Plus(Value x, Scalar term) {
  return term.CastTo(x.dtype()) == Scalar(-0.0).CastTo(x.dtype()) ? x : x + term;
}

Types InferIdentity(const OpCall& op) { return {op.Type(0)}; }

Values DecomposeIdentity(prim::Builder& /*b*/, const OpCall& /*op*/, const Values& in) {
  return in;
}

struct ScaleAttrs {
  explicit ScaleAttrs(const OpCall& op)
      : scale(op.Number("scale")),
        bias(op.Number("bias")),
        bias_after_scale(op.Flag("bias_after_scale")) {}

  Scalar scale;
  Scalar bias;
  bool bias_after_scale;
};

Types InferScale(const OpCall& op) {
  [[maybe_unused]] const ScaleAttrs checked(op);
  return {op.Type(0)};
}

Values DecomposeScale(prim::Builder& /*b*/, const OpCall& op, const Values& in) {
  const ScaleAttrs attrs(op);
  if (attrs.bias_after_scale) return {Plus(Times(in[0], attrs.scale), attrs.bias)};
  return {Times(Plus(in[0], attrs.bias), attrs.scale)};
}

Types InferSelect(const OpCall& op) {
  op.CheckSameShape(1, 0);
  op.CheckSameShape(2, 0);
  op.CheckSameDType(2, 1);
  return {op.Type(1)};
}

Values DecomposeSelect(prim::Builder& b, const OpCall& /*op*/, const Values& in) {
  return {b.Map(ScalarOp::kSelect, in)};
}

Types InferSum(const OpCall& op) {
  for (int operand = 1; operand < op.num_operands(); ++operand) {
    op.CheckSameDType(operand, 0);
    op.CheckSameShape(operand, 0);
  }
  return {op.Type(0)};
}

Values DecomposeSum(prim::Builder& /*b*/, const OpCall& /*op*/, const Values& in) {
  Value sum = in[0];
  for (size_t operand = 1; operand < in.size(); ++operand) sum = sum + in[operand];
  return {sum};
}

struct IsCloseAttrs {
  explicit IsCloseAttrs(const OpCall& op)
      : rtol(op.Number("rtol")), atol(op.Number("atol")), equal_nan(op.Flag("equal_nan")) {}

  Scalar rtol;
  Scalar atol;
  bool equal_nan;
};

Types InferIsClose(const OpCall& op) {
  [[maybe_unused]] const IsCloseAttrs checked(op);
  op.CheckSameDType(1, 0);
  return {{kBool, Align(op, 0, 1).result}};
}

Values DecomposeIsClose(prim::Builder& /*b*/, const OpCall& op, const Values& in) {
  const IsCloseAttrs attrs(op);
  const Value x = in[0];
  const Value y = in[1];
  const Value close = Equal(x, y) | (Abs(x - y) <= attrs.atol + attrs.rtol * Abs(y));
  return {attrs.equal_nan ? close | (NotEqual(x, x) & NotEqual(y, y)) : close};
}

Types InferAddGrad(const OpCall& op) {
  op.CheckSameDType(1, 0);
  op.CheckSameDType(2, 0);
  const Shape sum = Align(op, 1, 2, op.Int("axis")).result;
  if (op.Type(0).shape != sum) {
    throw op.Error("dout", "must have the shape of x + y, ", ToString(sum), ", got ", op.Type(0));
  }
  return {op.Type(1), op.Type(2)};
}

// Sums `x` along the axes on which `padded` was stretched to x's shape.
Value SumOverStretchedAxes(Value x, const Shape& padded) {
  const Shape shape = x.shape();
  Axes stretched;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (padded[axis] != shape[axis]) stretched.push_back(axis);
  }
  return x.builder().Reduce(ScalarOp::kAdd, x, stretched);
}

Values DecomposeAddGrad(prim::Builder& b, const OpCall& op, const Values& in) {
  const Alignment alignment = Align(op, 1, 2, op.Int("axis"));
  return {b.Reshape(SumOverStretchedAxes(in[0], alignment.x), op.Type(1).shape),
          b.Reshape(SumOverStretchedAxes(in[0], alignment.y), op.Type(2).shape)};
}

constexpr OpDef kOps[] = {
    {.name = "identity",
     .operands = {"x"},
     .halves = Halves::kKeep,
     .infer = InferIdentity,
     .decompose = DecomposeIdentity},
    {.name = "scale",
     .operands = {"x"},
     .dtypes = kNumbers,
     .infer = InferScale,
     .decompose = DecomposeScale},
    {.name = "select",
     .operands = {"condition", "true_value", "false_value"},
     .dtypes = kBoolOnly,
     .halves = Halves::kKeep,
     .infer = InferSelect,
     .decompose = DecomposeSelect},
    {.name = "sum",
     .operands = {"inputs"},
     .is_variadic = true,
     .dtypes = kNumbers,
     .infer = InferSum,
     .decompose = DecomposeSum},
    {.name = "isclose",
     .operands = {"x", "y"},
     .dtypes = kFloats,
     .infer = InferIsClose,
     .decompose = DecomposeIsClose},
    {.name = "elementwise_add_grad",
     .operands = {"dout", "x", "y"},
     .dtypes = kNumbers,
     .infer = InferAddGrad,
     .decompose = DecomposeAddGrad},
};

}  // namespace

std::span<const OpDef> ElementwiseOps() { return kOps; }

}  // namespace cinn::ops
