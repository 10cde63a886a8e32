#include "cinn/passes/expand_batch_norms.h"

#include "cinn/passes/arithmetic.h"

namespace cinn::passes {
namespace {

int64_t ChannelAxis(const OpCall& op) { return op.Text("data_layout") == "NHWC" ? 3 : 1; }

Axes OtherAxes(const OpCall& op) { return ChannelAxis(op) == 1 ? Axes{0, 2, 3} : Axes{0, 1, 2}; }

Variable InverseDeviation(Arithmetic& math, const OpCall& op, const Variable& variance) {
  return math.Unary("rsqrt", math.Scale(variance, 1, op.Number("epsilon").ToDouble()));
}

}  // namespace

Variables ExpandBatchNorm(Rewriter& rewriter, const OpCall& op, const Variables& in) {
  Arithmetic math(rewriter, ChannelAxis(op));
  const auto normalise = [&](const Variable& centred, const Variable& variance) {
    const Variable gain = math.Multiply(in[1], InverseDeviation(math, op, variance));
    return math.Add(math.Multiply(centred, gain), in[2]);
  };
  if (op.Flag("is_test")) return {normalise(math.Subtract(in[0], in[3]), in[4])};

  const auto average = [&](const Variable& x) {
    return math.Reduce("reduce_mean", x, OtherAxes(op));
  };
  const Variable mean = average(in[0]);
  const Variable offset = math.Subtract(in[0], mean);
  const Variable error = average(offset);
  const Variable mean_square = average(math.Multiply(offset, offset));
  const Variable variance = math.Relu(math.Subtract(mean_square, math.Multiply(error, error)));

  const double momentum = op.Number("momentum").ToDouble();
  const auto blend = [&](const Variable& given, const Variable& batch) {
    const Variable kept = math.Scale(given, momentum);
    return math.Add(kept, math.Scale(batch, 1 - momentum));
  };
  return {normalise(math.Subtract(offset, error), variance), mean, variance, blend(in[3], mean),
          blend(in[4], variance)};
}

Variables ExpandBatchNormGrad(Rewriter& rewriter, const OpCall& op, const Variables& in) {
  Arithmetic math(rewriter, ChannelAxis(op));
  const Variable& dy = in[0];
  const Axes axes = OtherAxes(op);
  const Variable centred = math.Subtract(in[1], in[3]);
  const Variable inverse_deviation = InverseDeviation(math, op, in[4]);
  const Variable dbias = math.Reduce("reduce_sum", dy, axes);
  const Variable covariance = math.Reduce("reduce_sum", math.Multiply(dy, centred), axes);
  const Variable dscale = math.Multiply(covariance, inverse_deviation);

  int64_t count = 1;
  for (const int64_t axis : axes) count *= dy.shape()[axis];
  const auto per_element = [&](const Variable& total) {
    return math.Binary("divide", total, math.Constant(total.dtype(), count));
  };
  const Variable without_mean = math.Subtract(dy, per_element(dbias));
  const Variable through_variance =
      math.Multiply(centred, per_element(math.Multiply(dscale, inverse_deviation)));
  const Variable gain = math.Multiply(in[2], inverse_deviation);
  return {math.Multiply(math.Subtract(without_mean, through_variance), gain), dscale, dbias};
}

}  // namespace cinn::passes
