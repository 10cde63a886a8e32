// Ops that centre and scale values by their statistics.
#include <cmath>
#include <numeric>

#include "cinn/ops/families.h"
#include "cinn/ops/mean.h"

namespace cinn::ops {
namespace {

using prim::Value;

// What all the norms share.

double Epsilon(const OpCall& op) {
  const double epsilon = op.Number("epsilon").ToDouble();
  if (!std::isfinite(epsilon) || epsilon < 0) {
    throw op.Error("epsilon", "must be finite and not negative, got ", epsilon);
  }
  return epsilon;
}

void CheckParameterDType(const OpCall& op, std::string_view name, const TensorType& parameter,
                         DType x) {
  if (parameter.dtype == x || (IsHalf(x) && parameter.dtype == kFloat32)) return;
  throw op.Error(name, "must be ", x, IsHalf(x) ? " or float32" : "", ", since 'x' is ", x,
                 ", got ", parameter, "; cast it first");
}

Value InverseDeviation(const OpCall& op, Value variance) {
  return 1 / Value::Apply(ScalarOp::kSqrt, {variance + Epsilon(op)});
}

// The mean and the biased variance keep the reduced axes, with extent 1.
struct Moments {
  Value mean;
  Value variance;
  Value centred;
};

// The mean is taken out before squaring, so that nothing cancels. Far from 0, its rounding error is
// large beside the deviation, so the second pass measures that error and takes it out too.
Moments MomentsOf(Value x, const Axes& axes) {
  const Value mean = MeanKeepingDims(x, axes);
  const Value offset = x - mean;
  const Value error = MeanKeepingDims(offset, axes);
  const Value variance = Max(MeanKeepingDims(offset * offset, axes) - error * error, 0);
  return {mean, variance, offset - error};
}

// Layer norm and RMS norm. Their operands are x, then those of scale and bias that are given.

Axes TrailingAxes(const OpCall& op) {
  const int64_t rank = op.Type(0).rank();
  const int64_t given = op.Int("begin_norm_axis");
  if (given < -rank || given >= rank) {
    throw op.Error("begin_norm_axis", "is ", given, ", which is out of range for ", op.Type(0));
  }
  const int64_t begin = given < 0 ? given + rank : given;
  Axes axes(rank - begin);
  std::iota(axes.begin(), axes.end(), begin);
  return axes;
}

Shape TrailingShape(const OpCall& op) {
  const Shape& shape = op.Type(0).shape;
  return {shape.begin() + TrailingAxes(op).front(), shape.end()};
}

bool HasBias(const OpCall& op) { return op.Has("has_bias") && op.Flag("has_bias"); }

void CheckTrailingParameter(const OpCall& op, std::string_view name, int operand) {
  const TensorType& parameter = op.Type(operand);
  CheckParameterDType(op, name, parameter, op.Type(0).dtype);
  const Shape shape = TrailingShape(op);
  if (parameter.shape != shape && parameter.shape != Shape{NumElements(shape)}) {
    throw op.Error(name, "must have the shape of the normalised axes, ", ToString(shape),
                   ", or be flat and of that size, got ", parameter);
  }
}

Types InferTrailingNorm(const OpCall& op) {
  const TensorType& x = op.Type(0);
  if (!IsFloat(x.dtype)) throw op.Error("x", "must be floating point, got ", x, "; cast it first");
  Epsilon(op);
  TrailingAxes(op);
  const bool has_scale = op.Flag("has_scale");
  if (op.num_operands() != 1 + int{has_scale} + int{HasBias(op)}) {
    throw op.Error("has_scale", "and 'has_bias' must say which operands follow 'x'");
  }
  if (has_scale) CheckTrailingParameter(op, "scale", 1);
  if (HasBias(op)) CheckTrailingParameter(op, "bias", op.num_operands() - 1);
  return {x};
}

Value ScaleAndShift(prim::Builder& b, const OpCall& op, const Values& in, Value y) {
  if (op.Flag("has_scale")) y = y * b.Reshape(in[1], TrailingShape(op));
  return HasBias(op) ? y + b.Reshape(in.back(), TrailingShape(op)) : y;
}

Values DecomposeLayerNorm(prim::Builder& b, const OpCall& op, const Values& in) {
  const Moments moments = MomentsOf(in[0], TrailingAxes(op));
  return {ScaleAndShift(b, op, in, moments.centred * InverseDeviation(op, moments.variance))};
}

Values DecomposeRmsNorm(prim::Builder& b, const OpCall& op, const Values& in) {
  const Value mean_square = MeanKeepingDims(in[0] * in[0], TrailingAxes(op));
  return {ScaleAndShift(b, op, in, in[0] * InverseDeviation(op, mean_square))};
}

// Batch norm and its gradient.

// Where the channels are in the images that the first operand holds.
struct Channels {
  explicit Channels(const OpCall& op) {
    const TensorType& images = op.Type(0);
    if (images.rank() != 4) throw op.Error(op.OperandName(0), "must have rank 4, got ", images);
    const std::string& layout = op.Text("data_layout");
    if (layout != "NCHW" && layout != "NHWC" && layout != "AnyLayout") {
      throw op.Error("data_layout", "must be 'NCHW', 'NHWC' or 'AnyLayout', got '", layout, "'");
    }
    const int axis = layout == "NHWC" ? 3 : 1;
    count = aligned[axis] = images.shape[axis];
    others.erase(others.begin() + axis);
  }

  // From shape [C] to one that broadcasts to the images, and back.
  Value Align(Value parameter) const { return parameter.builder().Reshape(parameter, aligned); }
  Value Flatten(Value statistic) const { return statistic.builder().Reshape(statistic, {count}); }

  int64_t count;
  Shape aligned = {1, 1, 1, 1};
  Axes others = {0, 1, 2, 3};
};

// Checks the operands from `first` on, and returns the type that they share.
TensorType ChannelParameterType(const OpCall& op, int first) {
  const Shape shape = {Channels(op).count};
  const DType x = op.Type(0).dtype;
  const DType given = op.Type(first).dtype;
  if (IsHalf(x)) {
    CheckParameterDType(op, op.OperandName(first), op.Type(first), x);
  } else if (given != kFloat32 && given != kFloat64) {
    throw op.Error(op.OperandName(first), "must be float32 or float64, got ", op.Type(first),
                   "; cast it first");
  }
  for (int operand = first; operand < op.num_operands(); ++operand) {
    op.CheckSameDType(operand, first);
    if (op.Type(operand).shape != shape) {
      throw op.Error(op.OperandName(operand), "must have shape ", ToString(shape),
                     ", with an element for each channel, got ", op.Type(operand));
    }
  }
  return op.Type(first);
}

Types InferBatchNorm(const OpCall& op) {
  const TensorType statistic = ChannelParameterType(op, 1);
  Epsilon(op);
  op.Number("momentum");
  if (op.Flag("is_test")) return {op.Type(0)};
  return {op.Type(0), statistic, statistic, statistic, statistic};
}

Values DecomposeBatchNorm(prim::Builder& /*b*/, const OpCall& op, const Values& in) {
  const Channels channels(op);
  const auto normalise = [&](Value centred, Value variance) {
    const Value gain = in[1] * InverseDeviation(op, variance);
    return centred * channels.Align(gain) + channels.Align(in[2]);
  };
  const Value given_mean = in[3];
  const Value given_variance = in[4];
  if (op.Flag("is_test")) return {normalise(in[0] - channels.Align(given_mean), given_variance)};

  const Moments batch = MomentsOf(in[0], channels.others);
  const Value mean = channels.Flatten(batch.mean);
  const Value variance = channels.Flatten(batch.variance);
  const double momentum = op.Number("momentum").ToDouble();
  return {normalise(batch.centred, variance), mean, variance,
          given_mean * momentum + mean * (1 - momentum),
          given_variance * momentum + variance * (1 - momentum)};
}

Types InferBatchNormGrad(const OpCall& op) {
  op.CheckSameDType(1, 0);
  op.CheckSameShape(1, 0);
  const TensorType statistic = ChannelParameterType(op, 2);
  Epsilon(op);
  return {op.Type(0), statistic, statistic};
}

Values DecomposeBatchNormGrad(prim::Builder& b, const OpCall& op, const Values& in) {
  const Channels channels(op);
  const Value dy = in[0];
  const Value centred = in[1] - channels.Align(in[3]);
  const Value inverse_deviation = InverseDeviation(op, in[4]);
  const Value dbias = b.Reduce(ScalarOp::kAdd, dy, channels.others);
  const Value dscale = b.Reduce(ScalarOp::kAdd, dy * centred, channels.others) * inverse_deviation;

  // Each x also moves its channel's mean and variance, which takes back a part of dy.
  const int64_t count = NumReduced(dy.shape(), channels.others);
  const Value through_mean = channels.Align(dbias / count);
  const Value through_variance = centred * channels.Align(dscale * inverse_deviation / count);
  const Value gain = channels.Align(in[2] * inverse_deviation);
  return {(dy - through_mean - through_variance) * gain, dscale, dbias};
}

// Where float32 and float64 meet, computes in float64.
template <auto Infer, auto Decompose>
Values InOneDType(prim::Builder& b, const OpCall& op, const Values& in) {
  if (in.front().dtype() == in.back().dtype()) return Decompose(b, op, in);
  Values wide = in;
  for (Value& operand : wide) operand = b.Cast(operand, kFloat64);
  Values results = Decompose(b, op, wide);
  const Types types = Infer(op);
  for (size_t i = 0; i < results.size(); ++i) results[i] = b.Cast(results[i], types[i].dtype);
  return results;
}

constexpr OpDef kOps[] = {
    {.name = "layer_norm",
     .operands = {"x"},
     .is_variadic = true,
     .infer = InferTrailingNorm,
     .decompose = DecomposeLayerNorm},
    {.name = "rms_norm",
     .operands = {"x"},
     .is_variadic = true,
     .infer = InferTrailingNorm,
     .decompose = DecomposeRmsNorm},
    {.name = "batchnorm",
     .operands = {"x", "scale", "bias", "mean", "variance"},
     .dtypes = kFloats,
     .infer = InferBatchNorm,
     .decompose = InOneDType<InferBatchNorm, DecomposeBatchNorm>},
    {.name = "batch_norm_grad",
     .operands = {"dy", "x", "scale", "save_mean", "save_variance"},
     .dtypes = kFloats,
     .infer = InferBatchNormGrad,
     .decompose = InOneDType<InferBatchNormGrad, DecomposeBatchNormGrad>},
};

}  // namespace

std::span<const OpDef> NormalizationOps() { return kOps; }

}  // namespace cinn::ops
