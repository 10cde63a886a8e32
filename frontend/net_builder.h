/// @file
/// Records a program, one op at a time.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cinn/graph/program.h"

namespace cinn {

/// Each op method infers its result's type at once, and throws InvalidArgument, naming the op and
/// the argument, if it cannot. A refused call records nothing. Operands must come from this
/// builder, and dtypes are never promoted. Negative axes count from the end.
///
/// Copies of a NetBuilder record into the same program. Use one from one thread at a time.
class NetBuilder {
 public:
  explicit NetBuilder(std::string name = "");

  // No moves, so that no NetBuilder is ever empty.
  NetBuilder(const NetBuilder&) = default;
  NetBuilder& operator=(const NetBuilder&) = default;

  /// The builder that returned `variable`.
  /// @throws InvalidArgument if there is none, or if it has been destroyed.
  static NetBuilder Of(const Variable& variable);

  const std::string& name() const;

  /// Everything recorded so far. The builder and its variables stay usable. `in_reverse` is for
  /// instructions that were appended last to first.
  /// @throws InvalidArgument if there is no instruction.
  Program Build(bool in_reverse = false) const;

  /// Adds an instruction of another program. By the time of `Build`, each of its operands must be
  /// an input or a result here.
  void AppendInstruction(const Instruction& instruction);

  /// @name Inputs and constants
  /// An empty name is replaced by a generated one. No two inputs may share a name.
  /// @{
  Variable CreateInput(DType dtype, const Shape& shape, const std::string& id_hint = "");
  /// Makes an existing variable an input.
  Variable CreateInput(const Variable& variable);
  /// Copies the elements of `value`.
  Variable Constant(const Tensor& value, const std::string& name = "");
  /// Has shape [1] and the dtype of `value`.
  Variable Constant(Scalar value, const std::string& name = "");
  /// `value` converts to `dtype` as in `Cast`.
  Variable FillConstant(const Shape& shape, Scalar value, const std::string& name, DType dtype);
  /// Has the dtype of `value`.
  Variable FillConstant(const Shape& shape, Scalar value, const std::string& name = "");
  /// A 0-D constant of x's dtype, to combine with x. Floats round. An integer or bool dtype must
  /// hold `value` exactly.
  Variable ScalarLike(const Variable& x, Scalar value);
  /// start, start + step... short of stop. Exact when all three are whole numbers.
  Variable Arange(Scalar start, Scalar stop, Scalar step, DType dtype);
  /// @}

  /// @name Unary ops on floats
  /// @{
  Variable Sqrt(const Variable& x);
  Variable Rsqrt(const Variable& x);
  Variable Cbrt(const Variable& x);
  Variable Reciprocal(const Variable& x);
  Variable Exp(const Variable& x);
  Variable Erf(const Variable& x);
  Variable Log(const Variable& x);
  Variable Log2(const Variable& x);
  Variable Log10(const Variable& x);
  Variable Sin(const Variable& x);
  Variable Cos(const Variable& x);
  Variable Tan(const Variable& x);
  Variable Sinh(const Variable& x);
  Variable Cosh(const Variable& x);
  Variable Tanh(const Variable& x);
  Variable Asin(const Variable& x);
  Variable Acos(const Variable& x);
  Variable Atan(const Variable& x);
  Variable Asinh(const Variable& x);
  Variable Acosh(const Variable& x);
  Variable Atanh(const Variable& x);
  Variable Sigmoid(const Variable& x);
  /// The exact form, with erf.
  Variable Gelu(const Variable& x);
  /// @}

  /// @name Unary ops on integers and floats
  /// @{
  Variable Floor(const Variable& x);
  Variable Ceil(const Variable& x);
  Variable Trunc(const Variable& x);
  /// Ties go away from zero.
  Variable Round(const Variable& x);
  Variable Abs(const Variable& x);
  Variable Negative(const Variable& x);
  Variable Sign(const Variable& x);
  Variable Relu(const Variable& x);
  Variable IsNan(const Variable& x);
  Variable IsInf(const Variable& x);
  Variable IsFinite(const Variable& x);
  /// @}

  /// @name Other unary ops
  /// @{
  Variable Identity(const Variable& x);
  Variable LogicalNot(const Variable& x);
  Variable BitwiseNot(const Variable& x);
  /// The number of leading zero bits.
  Variable Clz(const Variable& x);
  /// The number of set bits.
  Variable Popc(const Variable& x);
  /// @}

  /// @name Binary ops
  /// With `axis` -1 the operands broadcast as in NumPy. Otherwise the first dimension of the
  /// operand of lower rank lines up with dimension `axis` of the other.
  /// @{
  Variable Add(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable ElementwiseAdd(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable Subtract(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable Multiply(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable ElementwiseMul(const Variable& x, const Variable& y, int64_t axis = -1);
  /// Integers truncate toward zero. Here and in the next three ops, an integer divisor of 0
  /// gives 0.
  Variable Divide(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable FloorDivide(const Variable& x, const Variable& y, int64_t axis = -1);
  /// The result has the sign of y.
  Variable Mod(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable Remainder(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable Max(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable Min(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable Pow(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable Atan2(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable Equal(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable NotEqual(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable GreaterThan(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable LessThan(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable GreaterEqual(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable LessEqual(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable LogicalAnd(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable LogicalOr(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable LogicalXor(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable BitwiseAnd(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable BitwiseOr(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable BitwiseXor(const Variable& x, const Variable& y, int64_t axis = -1);
  /// In all three shifts, a count that is negative or not below the width shifts every bit out.
  Variable LeftShift(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable RightShift(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable LogicalRightShift(const Variable& x, const Variable& y, int64_t axis = -1);
  /// @}

  /// @name Other elementwise ops
  /// @{
  /// scale * x + bias, or scale * (x + bias). For integers, both are first cast to x's dtype.
  Variable Scale(const Variable& x, Scalar scale = 1.0, Scalar bias = 0.0,
                 bool bias_after_scale = true);
  Variable Cast(const Variable& x, DType dtype);
  /// Reinterprets the bytes. A narrower dtype appends a dimension; a wider one drops the last.
  Variable BitcastConvert(const Variable& x, DType dtype);
  /// The three shapes must be equal.
  Variable Select(const Variable& condition, const Variable& true_value,
                  const Variable& false_value);
  /// Adds tensors of one type, left to right.
  Variable Sum(const std::vector<Variable>& inputs);
  Variable IsClose(const Variable& x, const Variable& y, double rtol = 1e-5, double atol = 1e-8,
                   bool equal_nan = false);
  Variable Relu6(const Variable& a, double threshold = 6.0);
  /// x * (1 - dropout_prob), or x itself with "upscale_in_train".
  Variable DropoutInfer(const Variable& x, double dropout_prob = 0.5,
                        const std::string& dropout_implementation = "downgrade_in_infer");
  Variable ReluGrad(const Variable& dout, const Variable& x);
  /// Returns {dx, dy}.
  std::vector<Variable> ElementwiseAddGrad(const Variable& dout, const Variable& x,
                                           const Variable& y, int64_t axis = -1);
  /// @}

  /// @name Reductions
  /// No axes means all of them. If no dimension is left, the shape is [1].
  /// @{
  Variable ReduceSum(const Variable& x, const Axes& axis = {}, bool keepdim = false);
  Variable ReduceProd(const Variable& x, const Axes& axis = {}, bool keepdim = false);
  Variable ReduceMax(const Variable& x, const Axes& axis = {}, bool keepdim = false);
  Variable ReduceMin(const Variable& x, const Axes& axis = {}, bool keepdim = false);
  Variable ReduceAll(const Variable& x, const Axes& axis = {}, bool keepdim = false);
  Variable ReduceAny(const Variable& x, const Axes& axis = {}, bool keepdim = false);
  /// @}

  /// Normalises jointly over `axes`. Neither `mode` nor `data_format` changes the result.
  Variable Softmax(const Variable& x, const Axes& axes = {-1}, const std::string& mode = "fast",
                   const std::string& data_format = "AnyLayout");

  /// @name Views
  /// @{
  /// A 0 copies x's dimension at that position, and one -1 is inferred.
  Variable Reshape(const Variable& x, const Shape& shape);
  Variable Transpose(const Variable& x, const Axes& axis);
  /// No axes means every dimension of 1. If no dimension is left, the shape is [1].
  Variable Squeeze(const Variable& a, const Axes& axes = {});
  /// `axes` are positions in the result.
  Variable ExpandDims(const Variable& x, const Axes& axes);
  /// Dimension i of x becomes dimension broadcast_axes[i] of the result.
  Variable BroadcastTo(const Variable& x, const Shape& out_shape, const Axes& broadcast_axes);
  /// Aligns trailing dimensions, except that a 1-D x of length n > 1 maps to the first dimension
  /// equal to n.
  Variable BroadcastTo(const Variable& x, const Shape& out_shape);
  /// Python's start:end:stride on each of `axes`; then drops the dimensions in `decrease_axis`.
  /// `infer_flags` is unused.
  Variable Slice(const Variable& x, const Axes& axes, const std::vector<int64_t>& starts,
                 const std::vector<int64_t>& ends, const std::vector<int64_t>& infer_flags = {},
                 const std::vector<int64_t>& strides = {}, const Axes& decrease_axis = {});
  /// An axis named twice is reversed twice.
  Variable Reverse(const Variable& x, const Axes& axis);
  Variable Flip(const Variable& x, const Axes& axis);
  /// @}

 private:
  explicit NetBuilder(std::shared_ptr<ProgramBuilder> builder) : builder_(std::move(builder)) {}

  Variable Record(std::string_view op, std::vector<Variable> operands, Attributes attrs = {},
                  const std::string& result_id = "");
  Variable RecordBinary(std::string_view op, const Variable& x, const Variable& y, int64_t axis);
  Variable RecordReduction(std::string_view op, const Variable& x, const Axes& axis, bool keepdim);

  std::shared_ptr<ProgramBuilder> builder_;
};

}  // namespace cinn
