// NetBuilder's ops that combine or order the elements along axes.
#include "cinn/frontend/net_builder.h"

namespace cinn {

// Reductions.

Variable NetBuilder::RecordReduction(std::string_view op, const Variable& x, const Axes& axis,
                                     bool keepdim) {
  return Record(op, {x}, {{"axis", axis}, {"keepdim", keepdim}});
}

Variable NetBuilder::ReduceSum(const Variable& x, const Axes& axis, bool keepdim) {
  return RecordReduction("reduce_sum", x, axis, keepdim);
}

Variable NetBuilder::ReduceProd(const Variable& x, const Axes& axis, bool keepdim) {
  return RecordReduction("reduce_prod", x, axis, keepdim);
}

Variable NetBuilder::ReduceMax(const Variable& x, const Axes& axis, bool keepdim) {
  return RecordReduction("reduce_max", x, axis, keepdim);
}

Variable NetBuilder::ReduceMin(const Variable& x, const Axes& axis, bool keepdim) {
  return RecordReduction("reduce_min", x, axis, keepdim);
}

Variable NetBuilder::ReduceAll(const Variable& x, const Axes& axis, bool keepdim) {
  return RecordReduction("reduce_all", x, axis, keepdim);
}

Variable NetBuilder::ReduceAny(const Variable& x, const Axes& axis, bool keepdim) {
  return RecordReduction("reduce_any", x, axis, keepdim);
}

Variable NetBuilder::ReduceMean(const Variable& x, const Axes& axis, bool keepdim) {
  return RecordReduction("reduce_mean", x, axis, keepdim);
}

// Ordering and scans.

Variable NetBuilder::Argmax(const Variable& x, int64_t axis, bool keep_dim) {
  return Record("argmax", {x}, {{"axis", axis}, {"keep_dim", keep_dim}});
}

Variable NetBuilder::Argmin(const Variable& x, int64_t axis, bool keep_dim) {
  return Record("argmin", {x}, {{"axis", axis}, {"keep_dim", keep_dim}});
}

Variable NetBuilder::Sort(const Variable& operand, int64_t axis, bool is_ascend) {
  return Record("sort", {operand}, {{"axis", axis}, {"is_ascend", is_ascend}});
}

std::vector<Variable> NetBuilder::ArgSort(const Variable& operand, int64_t axis, bool is_ascend) {
  return RecordSeveral("argsort", {operand}, {{"axis", axis}, {"is_ascend", is_ascend}});
}

std::vector<Variable> NetBuilder::TopK(const Variable& x, int64_t k, int64_t axis, bool largest) {
  return RecordSeveral("top_k", {x}, {{"k", k}, {"axis", axis}, {"largest", largest}});
}

Variable NetBuilder::Cumsum(const Variable& x, int64_t axis, bool exclusive, bool reverse) {
  return Record("cumsum", {x}, {{"axis", axis}, {"exclusive", exclusive}, {"reverse", reverse}});
}

// Normalisation.

Variable NetBuilder::Softmax(const Variable& x, const Axes& axes, const std::string& mode,
                             const std::string& data_format) {
  return Record("softmax", {x}, {{"axes", axes}, {"mode", mode}, {"data_format", data_format}});
}

Variable NetBuilder::LogSoftmax(const Variable& x, const Axes& axes) {
  return Record("log_softmax", {x}, {{"axes", axes}});
}

Variable NetBuilder::LayerNorm(const Variable& x, const std::optional<Variable>& scale,
                               const std::optional<Variable>& bias, double epsilon,
                               int64_t begin_norm_axis) {
  std::vector<Variable> operands = {x};
  if (scale) operands.push_back(*scale);
  if (bias) operands.push_back(*bias);
  return Record("layer_norm", std::move(operands),
                {{"has_scale", scale.has_value()},
                 {"has_bias", bias.has_value()},
                 {"epsilon", epsilon},
                 {"begin_norm_axis", begin_norm_axis}});
}

Variable NetBuilder::RmsNorm(const Variable& x, const std::optional<Variable>& scale,
                             double epsilon, int64_t begin_norm_axis) {
  std::vector<Variable> operands = {x};
  if (scale) operands.push_back(*scale);
  return Record("rms_norm", std::move(operands),
                {{"has_scale", scale.has_value()},
                 {"epsilon", epsilon},
                 {"begin_norm_axis", begin_norm_axis}});
}

std::vector<Variable> NetBuilder::BatchNorm(const Variable& x, const Variable& scale,
                                            const Variable& bias, const Variable& mean,
                                            const Variable& variance, double epsilon,
                                            double momentum, const std::string& data_layout,
                                            bool is_test) {
  return RecordSeveral("batchnorm", {x, scale, bias, mean, variance},
                       {{"epsilon", epsilon},
                        {"momentum", momentum},
                        {"data_layout", data_layout},
                        {"is_test", is_test}});
}

std::vector<Variable> NetBuilder::BatchNormGrad(const Variable& dy, const Variable& x,
                                                const Variable& scale, const Variable& save_mean,
                                                const Variable& save_variance, double epsilon,
                                                const std::string& data_layout) {
  return RecordSeveral("batch_norm_grad", {dy, x, scale, save_mean, save_variance},
                       {{"epsilon", epsilon}, {"data_layout", data_layout}});
}

}  // namespace cinn
