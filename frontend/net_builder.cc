#include "cinn/frontend/net_builder.h"

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/graph/program_builder.h"
#include "cinn/ops/table.h"

namespace cinn {
namespace {

bool HoldsExactly(DType dtype, Scalar value) {
  const Scalar converted = value.CastTo(dtype);
  // The round trip finds lost digits, and the comparison a wrapped sign.
  const bool survives = converted.CastTo(value.dtype()) == value || value.ToDouble() == 0;
  return survives && converted.ToDouble() == value.ToDouble();
}

}  // namespace

NetBuilder::NetBuilder(std::string name)
    : builder_(std::make_shared<ProgramBuilder>(std::move(name))) {}

NetBuilder NetBuilder::Of(const Variable& variable) {
  std::shared_ptr<ProgramBuilder> builder = ProgramBuilder::Of(variable);
  if (builder == nullptr) {
    throw InvalidArgument(
        Cat("variable '", variable, "' did not come from a NetBuilder that still exists"));
  }
  return NetBuilder(std::move(builder));
}

const std::string& NetBuilder::name() const { return builder_->name(); }

Program NetBuilder::Build(bool in_reverse) const { return builder_->Build(in_reverse); }

void NetBuilder::AppendInstruction(const Instruction& instruction) {
  builder_->Append(instruction);
}

Variable NetBuilder::Record(std::string_view op, std::vector<Variable> operands, Attributes attrs,
                            const std::string& result_id) {
  return builder_->Record(ops::Find(op), std::move(operands), std::move(attrs), result_id).front();
}

Variable NetBuilder::RecordBinary(std::string_view op, const Variable& x, const Variable& y,
                                  int64_t axis) {
  return Record(op, {x, y}, {{"axis", axis}});
}

Variable NetBuilder::RecordReduction(std::string_view op, const Variable& x, const Axes& axis,
                                     bool keepdim) {
  return Record(op, {x}, {{"axis", axis}, {"keepdim", keepdim}});
}

// Inputs and constants.

Variable NetBuilder::CreateInput(DType dtype, const Shape& shape, const std::string& id_hint) {
  if (const std::string problem = ShapeProblem(shape); !problem.empty()) {
    throw InvalidArgument(Cat("create_input: argument 'shape' ", problem, ": ", ToString(shape)));
  }
  return CreateInput(builder_->NewVariable(id_hint, {dtype, shape}));
}

Variable NetBuilder::CreateInput(const Variable& variable) { return builder_->AddInput(variable); }

Variable NetBuilder::Constant(const Tensor& value, const std::string& name) {
  return Record("constant", {}, {{"value", value.Clone()}}, name);
}

Variable NetBuilder::Constant(Scalar value, const std::string& name) {
  return FillConstant({1}, value, name);
}

Variable NetBuilder::FillConstant(const Shape& shape, Scalar value, const std::string& name,
                                  DType dtype) {
  return Record("fill_constant", {}, {{"shape", shape}, {"value", value}, {"dtype", dtype}}, name);
}

Variable NetBuilder::FillConstant(const Shape& shape, Scalar value, const std::string& name) {
  return FillConstant(shape, value, name, value.dtype());
}

Variable NetBuilder::ScalarLike(const Variable& x, Scalar value) {
  if (!IsFloat(x.dtype()) && !HoldsExactly(x.dtype(), value)) {
    throw InvalidArgument(Cat("cannot combine ", value, " with '", x, "', which is ", x.type(),
                              ": ", x.dtype(),
                              " cannot hold that number; cast the variable first"));
  }
  return FillConstant({}, value, "", x.dtype());
}

Variable NetBuilder::Arange(Scalar start, Scalar stop, Scalar step, DType dtype) {
  return Record("arange", {}, {{"start", start}, {"stop", stop}, {"step", step}, {"dtype", dtype}});
}

// Unary ops.

Variable NetBuilder::Sqrt(const Variable& x) { return Record("sqrt", {x}); }
Variable NetBuilder::Rsqrt(const Variable& x) { return Record("rsqrt", {x}); }
Variable NetBuilder::Cbrt(const Variable& x) { return Record("cbrt", {x}); }
Variable NetBuilder::Reciprocal(const Variable& x) { return Record("reciprocal", {x}); }
Variable NetBuilder::Exp(const Variable& x) { return Record("exp", {x}); }
Variable NetBuilder::Erf(const Variable& x) { return Record("erf", {x}); }
Variable NetBuilder::Log(const Variable& x) { return Record("log", {x}); }
Variable NetBuilder::Log2(const Variable& x) { return Record("log2", {x}); }
Variable NetBuilder::Log10(const Variable& x) { return Record("log10", {x}); }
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
  return builder_->Record(ops::Find("elementwise_add_grad"), {dout, x, y}, {{"axis", axis}});
}

// Reductions.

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

Variable NetBuilder::Softmax(const Variable& x, const Axes& axes, const std::string& mode,
                             const std::string& data_format) {
  return Record("softmax", {x}, {{"axes", axes}, {"mode", mode}, {"data_format", data_format}});
}

// Views.

Variable NetBuilder::Reshape(const Variable& x, const Shape& shape) {
  return Record("reshape", {x}, {{"shape", shape}});
}

Variable NetBuilder::Transpose(const Variable& x, const Axes& axis) {
  return Record("transpose", {x}, {{"axis", axis}});
}

Variable NetBuilder::Squeeze(const Variable& a, const Axes& axes) {
  return Record("squeeze", {a}, {{"axes", axes}});
}

Variable NetBuilder::ExpandDims(const Variable& x, const Axes& axes) {
  return Record("expand_dims", {x}, {{"axes", axes}});
}

Variable NetBuilder::BroadcastTo(const Variable& x, const Shape& out_shape,
                                 const Axes& broadcast_axes) {
  return Record("broadcast_to", {x},
                {{"out_shape", out_shape}, {"broadcast_axes", broadcast_axes}});
}

Variable NetBuilder::BroadcastTo(const Variable& x, const Shape& out_shape) {
  return Record("broadcast_to", {x}, {{"out_shape", out_shape}});
}

Variable NetBuilder::Slice(const Variable& x, const Axes& axes, const std::vector<int64_t>& starts,
                           const std::vector<int64_t>& ends,
                           const std::vector<int64_t>& infer_flags,
                           const std::vector<int64_t>& strides, const Axes& decrease_axis) {
  return Record("slice", {x},
                {{"axes", axes},
                 {"starts", starts},
                 {"ends", ends},
                 {"infer_flags", infer_flags},
                 {"strides", strides},
                 {"decrease_axis", decrease_axis}});
}

Variable NetBuilder::Reverse(const Variable& x, const Axes& axis) {
  return Record("reverse", {x}, {{"axis", axis}});
}

Variable NetBuilder::Flip(const Variable& x, const Axes& axis) {
  return Record("flip", {x}, {{"axis", axis}});
}

}  // namespace cinn
