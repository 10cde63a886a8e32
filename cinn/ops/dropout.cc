// Dropout, in training and at inference.
#include <cmath>
#include <string>

#include "cinn/ops/families.h"
#include "cinn/ops/philox.h"

namespace cinn::ops {
namespace {

using prim::Value;

struct DropoutAttrs {
  explicit DropoutAttrs(const OpCall& op) : probability(op.Number("dropout_prob").ToDouble()) {
    if (std::isnan(probability) || probability < 0 || probability > 1) {
      throw op.Error("dropout_prob", "must be from 0 to 1, got ", probability);
    }
    const std::string& mode = op.Text("dropout_implementation");
    upscales = mode == "upscale_in_train";
    if (!upscales && mode != "downgrade_in_infer") {
      throw op.Error("dropout_implementation",
                     "must be 'downgrade_in_infer' or 'upscale_in_train', got '", mode, "'");
    }
  }

  double probability;
  bool upscales = false;
};

Value AtInference(Value x, const DropoutAttrs& attrs) {
  const Scalar factor = Scalar(1 - attrs.probability).CastTo(x.dtype());
  return attrs.upscales || factor.ToDouble() == 1 ? x : x * factor;
}

Value RandomMask(prim::Builder& b, const OpCall& op, const Shape& shape) {
  const double probability = DropoutAttrs(op).probability;
  if (probability == 0 || probability == 1) return b.Fill({kUInt8, shape}, 1 - probability);
  return b.Cast(Philox(b, op, shape).FalseWith(probability), kUInt8);
}

// A product would turn a dropped infinity into NaN.
Value Masked(Value x, Value mask, const DropoutAttrs& attrs) {
  if (attrs.probability == 0) return x;
  if (attrs.probability == 1) return x.Like(0);
  return Select(NotEqual(mask, 0), attrs.upscales ? x / (1 - attrs.probability) : x, 0);
}

Types InferResultAlone(const OpCall& op) {
  [[maybe_unused]] const DropoutAttrs checked(op);
  return {op.Type(0)};
}

Values DecomposeInference(prim::Builder& /*b*/, const OpCall& op, const Values& in) {
  return {AtInference(in[0], DropoutAttrs(op))};
}

Types InferDropout(const OpCall& op) {
  [[maybe_unused]] const DropoutAttrs checked(op);
  op.Flag("is_test");
  Philox::CheckAttributes(op);
  return {op.Type(0), {kUInt8, op.Type(0).shape}};
}

Values DecomposeDropout(prim::Builder& b, const OpCall& op, const Values& in) {
  const DropoutAttrs attrs(op);
  const Value x = in[0];
  if (op.Flag("is_test")) return {AtInference(x, attrs), b.Fill({kUInt8, x.shape()}, 1)};
  // The result reads the mask itself, so that a later reader of the mask finds it stored.
  const Value mask = RandomMask(b, op, x.shape());
  return {Masked(x, mask, attrs), mask};
}

Types InferDrawMask(const OpCall& op) {
  [[maybe_unused]] const DropoutAttrs checked(op);
  Philox::CheckAttributes(op);
  return {{kUInt8, op.ShapeAttr("shape")}};
}

Values DecomposeDrawMask(prim::Builder& b, const OpCall& op, const Values& /*in*/) {
  return {RandomMask(b, op, op.ShapeAttr("shape"))};
}

Types InferApplyMask(const OpCall& op) {
  if (op.Type(1).dtype != kUInt8) throw op.Error("mask", "must be uint8, got ", op.Type(1));
  op.CheckSameShape(1, 0);
  return InferResultAlone(op);
}

Values DecomposeApplyMask(prim::Builder& /*b*/, const OpCall& op, const Values& in) {
  return {Masked(in[0], in[1], DropoutAttrs(op))};
}

constexpr OpDef kOps[] = {
    {.name = "dropout",
     .operands = {"x"},
     .dtypes = kFloats,
     .infer = InferDropout,
     .decompose = DecomposeDropout},
    {.name = "dropout_infer",
     .operands = {"x"},
     .dtypes = kFloats,
     .infer = InferResultAlone,
     .decompose = DecomposeInference},

    // The two halves of a training dropout, which take its attributes. NetBuilder has no methods
    // for them: they let a program that runs unfused draw all its random values at once.
    {.name = "dropout_draw_mask", .infer = InferDrawMask, .decompose = DecomposeDrawMask},
    {.name = "dropout_apply_mask",
     .operands = {"x", "mask"},
     .dtypes = kFloats,
     .infer = InferApplyMask,
     .decompose = DecomposeApplyMask},
};

}  // namespace

std::span<const OpDef> DropoutOps() { return kOps; }

}  // namespace cinn::ops
