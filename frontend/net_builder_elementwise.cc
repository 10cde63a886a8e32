// NetBuilder's ops on each element by itself.
#include "cinn/frontend/net_builder.h"

namespace cinn {

// Unary ops.

Variable NetBuilder::Sqrt(const Variable& x) { return Record("sqrt", {x}); }
Variable NetBuilder::Rsqrt(const Variable& x) { return Record("rsqrt", {x}); }
Variable NetBuilder::Cbrt(const Variable& x) { return Record("cbrt", {x}); }
Variable NetBuilder::Reciprocal(const Variable& x) { return Record("reciprocal", {x}); }
Variable NetBuilder::Exp(const Variable& x) { return Record("exp", {x}); }
Variable NetBuilder::Expm1(const Variable& x) { return Record("expm1", {x}); }
Variable NetBuilder::Erf(const Variable& x) { return Record("erf", {x}); }
Variable NetBuilder::Log(const Variable& x) { return Record("log", {x}); }
Variable NetBuilder::Log2(const Variable& x) { return Record("log2", {x}); }
Variable NetBuilder::Log10(const Variable& x) { return Record("log10", {x}); }
Variable NetBuilder::Log1p(const Variable& x) { return Record("log1p", {x}); }
Variable NetBuilder::Sin(const Variable& x) { return Record("sin", {x}); }
Variable NetBuilder::Cos(const Variable& x) { return Record("cos", {x}); }
Variable NetBuilder::Tan(const Variable& x) { return Record("tan", {x}); }
Variable NetBuilder::Sinh(const Variable& x) { return Record("sinh", {x}); }
Variable NetBuilder::Cosh(const Variable& x) { return Record("cosh", {x}); }
Variable NetBuilder::Tanh(const Variable& x) { return Record("tanh", {x}); }
Variable NetBuilder::Asin(const Variable& x) { return Record("asin", {x}); }
Variable NetBuilder::Acos(const Variable& x) { return Record("acos", {x}); }
Variable NetBuilder::Atan(const Variable& x) { return Record("atan", {x}); }
Variable NetBuilder::Asinh(const Variable& x) { return Record("asinh", {x}); }
Variable NetBuilder::Acosh(const Variable& x) { return Record("acosh", {x}); }
Variable NetBuilder::Atanh(const Variable& x) { return Record("atanh", {x}); }
Variable NetBuilder::Sigmoid(const Variable& x) { return Record("sigmoid", {x}); }
Variable NetBuilder::Gelu(const Variable& x) { return Record("gelu", {x}); }
Variable NetBuilder::Silu(const Variable& x) { return Record("silu", {x}); }
Variable NetBuilder::Floor(const Variable& x) { return Record("floor", {x}); }
Variable NetBuilder::Ceil(const Variable& x) { return Record("ceil", {x}); }
Variable NetBuilder::Trunc(const Variable& x) { return Record("trunc", {x}); }
Variable NetBuilder::Round(const Variable& x) { return Record("round", {x}); }
Variable NetBuilder::Abs(const Variable& x) { return Record("abs", {x}); }
Variable NetBuilder::Negative(const Variable& x) { return Record("negative", {x}); }
Variable NetBuilder::Sign(const Variable& x) { return Record("sign", {x}); }
Variable NetBuilder::Relu(const Variable& x) { return Record("relu", {x}); }
Variable NetBuilder::IsNan(const Variable& x) { return Record("is_nan", {x}); }
Variable NetBuilder::IsInf(const Variable& x) { return Record("is_inf", {x}); }
Variable NetBuilder::IsFinite(const Variable& x) { return Record("is_finite", {x}); }
Variable NetBuilder::Identity(const Variable& x) { return Record("identity", {x}); }
Variable NetBuilder::LogicalNot(const Variable& x) { return Record("logical_not", {x}); }
Variable NetBuilder::BitwiseNot(const Variable& x) { return Record("bitwise_not", {x}); }
Variable NetBuilder::Clz(const Variable& x) { return Record("clz", {x}); }
Variable NetBuilder::Popc(const Variable& x) { return Record("popc", {x}); }

// Binary ops.

Variable NetBuilder::RecordBinary(std::string_view op, const Variable& x, const Variable& y,
                                  int64_t axis) {
  return Record(op, {x, y}, {{"axis", axis}});
}

Variable NetBuilder::Add(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("elementwise_add", x, y, axis);
}

Variable NetBuilder::ElementwiseAdd(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("elementwise_add", x, y, axis);
}

Variable NetBuilder::Subtract(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("subtract", x, y, axis);
}

Variable NetBuilder::Multiply(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("elementwise_mul", x, y, axis);
}

Variable NetBuilder::ElementwiseMul(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("elementwise_mul", x, y, axis);
}

Variable NetBuilder::Divide(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("divide", x, y, axis);
}

Variable NetBuilder::FloorDivide(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("floor_divide", x, y, axis);
}

Variable NetBuilder::Mod(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("mod", x, y, axis);
}

Variable NetBuilder::Remainder(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("remainder", x, y, axis);
}

Variable NetBuilder::Max(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("max", x, y, axis);
}

Variable NetBuilder::Min(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("min", x, y, axis);
}

Variable NetBuilder::Pow(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("pow", x, y, axis);
}

Variable NetBuilder::Atan2(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("atan2", x, y, axis);
}

Variable NetBuilder::Equal(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("equal", x, y, axis);
}

Variable NetBuilder::NotEqual(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("not_equal", x, y, axis);
}

Variable NetBuilder::GreaterThan(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("greater_than", x, y, axis);
}

Variable NetBuilder::LessThan(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("less_than", x, y, axis);
}

Variable NetBuilder::GreaterEqual(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("greater_equal", x, y, axis);
}

Variable NetBuilder::LessEqual(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("less_equal", x, y, axis);
}

Variable NetBuilder::LogicalAnd(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("logical_and", x, y, axis);
}

Variable NetBuilder::LogicalOr(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("logical_or", x, y, axis);
}

Variable NetBuilder::LogicalXor(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("logical_xor", x, y, axis);
}

Variable NetBuilder::BitwiseAnd(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("bitwise_and", x, y, axis);
}

Variable NetBuilder::BitwiseOr(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("bitwise_or", x, y, axis);
}

Variable NetBuilder::BitwiseXor(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("bitwise_xor", x, y, axis);
}

Variable NetBuilder::LeftShift(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("left_shift", x, y, axis);
}

Variable NetBuilder::RightShift(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("right_shift", x, y, axis);
}

Variable NetBuilder::LogicalRightShift(const Variable& x, const Variable& y, int64_t axis) {
  return RecordBinary("logical_right_shift", x, y, axis);
}

// Other elementwise ops.

Variable NetBuilder::Scale(const Variable& x, Scalar scale, Scalar bias, bool bias_after_scale) {
  return Record("scale", {x},
                {{"scale", scale}, {"bias", bias}, {"bias_after_scale", bias_after_scale}});
}

Variable NetBuilder::Cast(const Variable& x, DType dtype) {
  return Record("cast", {x}, {{"dtype", dtype}});
}

Variable NetBuilder::BitcastConvert(const Variable& x, DType dtype) {
  return Record("bitcast_convert", {x}, {{"dtype", dtype}});
}

Variable NetBuilder::Select(const Variable& condition, const Variable& true_value,
                            const Variable& false_value) {
  return Record("select", {condition, true_value, false_value});
}

Variable NetBuilder::Sum(const std::vector<Variable>& inputs) { return Record("sum", inputs); }

Variable NetBuilder::IsClose(const Variable& x, const Variable& y, double rtol, double atol,
                             bool equal_nan) {
  return Record("isclose", {x, y}, {{"rtol", rtol}, {"atol", atol}, {"equal_nan", equal_nan}});
}

Variable NetBuilder::Relu6(const Variable& a, double threshold) {
  return Record("relu6", {a}, {{"threshold", threshold}});
}

Variable NetBuilder::Softplus(const Variable& x, double beta, double threshold) {
  return Record("softplus", {x}, {{"beta", beta}, {"threshold", threshold}});
}

Variable NetBuilder::Clip(const Variable& x, std::optional<Scalar> min, std::optional<Scalar> max) {
  Attributes bounds;
  if (min) bounds.emplace("min", *min);
  if (max) bounds.emplace("max", *max);
  return Record("clip", {x}, std::move(bounds));
}

Variable NetBuilder::DropoutInfer(const Variable& x, double dropout_prob,
                                  const std::string& dropout_implementation) {
  return Record(
      "dropout_infer", {x},
      {{"dropout_prob", dropout_prob}, {"dropout_implementation", dropout_implementation}});
}

Variable NetBuilder::ReluGrad(const Variable& dout, const Variable& x) {
  return Record("relu_grad", {dout, x});
}

std::vector<Variable> NetBuilder::ElementwiseAddGrad(const Variable& dout, const Variable& x,
                                                     const Variable& y, int64_t axis) {
  return RecordSeveral("elementwise_add_grad", {dout, x, y}, {{"axis", axis}});
}

// Quantised values.

Variable NetBuilder::Quantize(const Variable& x, double scale, DType dtype) {
  return Record("quantize", {x}, {{"scale", scale}, {"dtype", dtype}});
}

Variable NetBuilder::Dequantize(const Variable& x, double scale, DType dtype) {
  return Record("dequantize", {x}, {{"scale", scale}, {"dtype", dtype}});
}

Variable NetBuilder::QuantizedAdd(const Variable& x, const Variable& y, double scale_x,
                                  double scale_y, double scale_out, int64_t axis) {
  return Record(
      "quantized_add", {x, y},
      {{"scale_x", scale_x}, {"scale_y", scale_y}, {"scale_out", scale_out}, {"axis", axis}});
}

Variable NetBuilder::QuantizedSubtract(const Variable& x, const Variable& y, double scale_x,
                                       double scale_y, double scale_out, int64_t axis) {
  return Record(
      "quantized_subtract", {x, y},
      {{"scale_x", scale_x}, {"scale_y", scale_y}, {"scale_out", scale_out}, {"axis", axis}});
}

Variable NetBuilder::QuantizedMultiply(const Variable& x, const Variable& y, double scale_x,
                                       double scale_y, double scale_out, int64_t axis) {
  return Record(
      "quantized_multiply", {x, y},
      {{"scale_x", scale_x}, {"scale_y", scale_y}, {"scale_out", scale_out}, {"axis", axis}});
}

}  // namespace cinn
