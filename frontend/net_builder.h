/// @file
/// Records a program, one op at a time.
#pragma once

#include <memory>
#include <optional>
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

  /// Records the backward ops, and returns the gradient of the sum of all the elements of `outputs`
  /// with respect to each of `inputs`, which must be floating point.
  std::vector<Variable> Grad(const std::vector<Variable>& outputs,
                             const std::vector<Variable>& inputs);
  /// Weights each output by its entry in `grad_outputs`, which has its type. No value means ones.
  std::vector<Variable> Grad(const std::vector<Variable>& outputs,
                             const std::vector<Variable>& inputs,
                             const std::vector<std::optional<Variable>>& grad_outputs);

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
  /// exp(x) - 1, accurate near 0.
  Variable Expm1(const Variable& x);
  Variable Erf(const Variable& x);
  Variable Log(const Variable& x);
  Variable Log2(const Variable& x);
  Variable Log10(const Variable& x);
  /// log(1 + x), accurate near 0.
  Variable Log1p(const Variable& x);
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
  /// x * sigmoid(x).
  Variable Silu(const Variable& x);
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

  /// @name Add, subtract and multiply
  /// With `axis` -1 the operands broadcast as in NumPy. Otherwise the first dimension of the
  /// operand of lower rank lines up with dimension `axis` of the other.
  /// @{
  Variable Add(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable ElementwiseAdd(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable Subtract(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable Multiply(const Variable& x, const Variable& y, int64_t axis = -1);
  Variable ElementwiseMul(const Variable& x, const Variable& y, int64_t axis = -1);
  /// @}

  /// @name Other binary ops
  /// They broadcast in the same way.
  /// @{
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
  /// log(1 + exp(beta * x)) / beta, or x itself where beta * x > threshold.
  Variable Softplus(const Variable& x, double beta = 1.0, double threshold = 20.0);
  /// min(max(x, min), max), where either bound may be left out. NaN stays NaN.
  Variable Clip(const Variable& x, std::optional<Scalar> min = {}, std::optional<Scalar> max = {});
  /// x * (1 - dropout_prob), or x itself with "upscale_in_train".
  Variable DropoutInfer(const Variable& x, double dropout_prob = 0.5,
                        const std::string& dropout_implementation = "downgrade_in_infer");
  Variable ReluGrad(const Variable& dout, const Variable& x);
  /// Returns {dx, dy}.
  std::vector<Variable> ElementwiseAddGrad(const Variable& dout, const Variable& x,
                                           const Variable& y, int64_t axis = -1);
  /// @}

  /// @name Quantised values
  /// A stored int8 or uint8 value is the real one times its scale, which is finite and positive.
  /// These ops compute in float64. They round a stored value to nearest even and saturate it, and
  /// store NaN as 0.
  /// @{
  /// x * scale, for floats.
  Variable Quantize(const Variable& x, double scale, DType dtype = kInt8);
  /// x / scale.
  Variable Dequantize(const Variable& x, double scale, DType dtype = kFloat32);
  /// (x / scale_x + y / scale_y) * scale_out, in the dtype of x and y, which broadcast as in Add.
  Variable QuantizedAdd(const Variable& x, const Variable& y, double scale_x, double scale_y,
                        double scale_out, int64_t axis = -1);
  Variable QuantizedSubtract(const Variable& x, const Variable& y, double scale_x, double scale_y,
                             double scale_out, int64_t axis = -1);
  Variable QuantizedMultiply(const Variable& x, const Variable& y, double scale_x, double scale_y,
                             double scale_out, int64_t axis = -1);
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
  Variable ReduceMean(const Variable& x, const Axes& axis = {}, bool keepdim = false);
  /// @}

  /// @name Ordering and scans
  /// Of equal values, the one with the lower index comes first.
  /// @{
  /// An int32 index, shaped as by a reduction. In both ops a NaN wins.
  Variable Argmax(const Variable& x, int64_t axis, bool keep_dim = false);
  Variable Argmin(const Variable& x, int64_t axis, bool keep_dim = false);
  /// Here and in the next two ops, NaN is the largest value.
  Variable Sort(const Variable& operand, int64_t axis, bool is_ascend);
  /// Returns {the indices that sort, each element's position once sorted}, both int32.
  std::vector<Variable> ArgSort(const Variable& operand, int64_t axis, bool is_ascend);
  /// Returns {values, int64 indices}, best first. `k` is clamped to the length of the axis.
  std::vector<Variable> TopK(const Variable& x, int64_t k, int64_t axis, bool largest);
  /// Running sums. With `exclusive`, each leaves out its own element.
  Variable Cumsum(const Variable& x, int64_t axis = -1, bool exclusive = false,
                  bool reverse = false);
  /// @}

  /// @name Normalisation
  /// @{
  /// Normalises jointly over `axes`. Neither `mode` nor `data_format` changes the result.
  Variable Softmax(const Variable& x, const Axes& axes = {-1}, const std::string& mode = "fast",
                   const std::string& data_format = "AnyLayout");
  Variable LogSoftmax(const Variable& x, const Axes& axes = {-1});
  /// (x - mean) / sqrt(variance + epsilon) * scale + bias, over the axes from `begin_norm_axis` on.
  /// `scale` and `bias` have the shape of those axes, or are flat. Their dtype is x's, or float32
  /// if x is a half.
  Variable LayerNorm(const Variable& x, const std::optional<Variable>& scale = {},
                     const std::optional<Variable>& bias = {}, double epsilon = 1e-5,
                     int64_t begin_norm_axis = -1);
  /// x / sqrt(mean(x * x) + epsilon) * scale, with axes and `scale` as in `LayerNorm`.
  Variable RmsNorm(const Variable& x, const std::optional<Variable>& scale = {},
                   double epsilon = 1e-6, int64_t begin_norm_axis = -1);
  /// With `is_test`, uses the given statistics and returns {y}. Otherwise uses the batch's, and
  /// returns {y, batch_mean, batch_variance, new_mean, new_variance}.
  std::vector<Variable> BatchNorm(const Variable& x, const Variable& scale, const Variable& bias,
                                  const Variable& mean, const Variable& variance,
                                  double epsilon = 1e-5, double momentum = 0.9,
                                  const std::string& data_layout = "NCHW", bool is_test = true);
  /// Returns {dx, dscale, dbias}, given the batch's mean and variance from `BatchNorm`.
  std::vector<Variable> BatchNormGrad(const Variable& dy, const Variable& x, const Variable& scale,
                                      const Variable& save_mean, const Variable& save_variance,
                                      double epsilon = 1e-5,
                                      const std::string& data_layout = "NCHW");
  /// @}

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

  /// @name Joining and splitting
  /// @{
  Variable Concat(const std::vector<Variable>& xs, int64_t axis = 0);
  /// {n} means n equal parts. A longer list gives sizes, of which one may be -1.
  std::vector<Variable> Split(const Variable& x, const std::vector<int64_t>& num_or_sections,
                              int64_t axis = 0);
  /// A copy of x in which `assign` replaces what `Slice` would read.
  Variable SliceAssign(const Variable& x, const Variable& assign, const Axes& axes,
                       const std::vector<int64_t>& starts, const std::vector<int64_t>& ends,
                       const std::vector<int64_t>& strides = {});
  /// Repeats each element in place.
  Variable Repeat(const Variable& x, int64_t repeats, int64_t axis);
  /// `paddings` is {before0, after0, before1, after1...}, with a pair for every axis.
  Variable Pad(const Variable& x, const std::vector<int64_t>& paddings, Scalar value = 0);
  /// @}

  /// @name Indexing
  /// Indices may have any integer dtype. Except in `OneHot`, one that is out of range makes the
  /// compiled program throw when it runs.
  /// @{
  /// A 1-D index picks slices. An index of x's rank picks elements, as in NumPy's take_along_axis.
  Variable Gather(const Variable& x, const Variable& index, int64_t axis = 0);
  /// The last dimension of `index` holds coordinates in the leading dimensions of x.
  Variable GatherNd(const Variable& x, const Variable& index);
  /// A copy of x whose slice index[j] is slice j of `updates`. Of duplicates, the last wins.
  Variable ScatterAssign(const Variable& x, const Variable& updates, const Variable& index,
                         int64_t axis = 0);
  /// The same, adding every update instead.
  Variable ScatterAdd(const Variable& x, const Variable& updates, const Variable& index,
                      int64_t axis = 0);
  /// Rows of a [V, D] table, for `ids` of shape [..., 1]. The id `padding_idx` gives zeros, unless
  /// it is -1.
  Variable LookupTable(const Variable& table, const Variable& ids, int64_t padding_idx);
  /// Inserts a dimension `depth` at `axis`. Both values have shape [1], and are cast to `dtype`.
  Variable OneHot(const Variable& indices, const Variable& on_value, const Variable& off_value,
                  int64_t depth, int64_t axis = -1, DType dtype = kFloat32);
  /// @}

  /// @name Linear algebra
  /// @{
  /// alpha * (x @ y), as in NumPy, except that two vectors give shape [1]. A flag swaps the last
  /// two dimensions of its operand, unless that is 1-D.
  Variable Matmul(const Variable& x, const Variable& y, bool transpose_x = false,
                  bool transpose_y = false, double alpha = 1.0);
  /// Multiplies two operands flattened to matrices, whose rows span the first `*_num_col_dims`
  /// dimensions. `is_infer` transposes y's matrix.
  Variable Mul(const Variable& x, const Variable& y, int64_t x_num_col_dims = 1,
               int64_t y_num_col_dims = 1, bool is_infer = false);
  /// L with L @ transpose(L) = x, or its transpose. NaNs if x is not positive definite.
  Variable Cholesky(const Variable& x, bool upper = false);
  /// Solves op(A) X = B, or X op(A) = B, where A is `input1` and B is `input2`. `upper` picks the
  /// triangle of A as stored.
  Variable TriangularSolve(const Variable& input1, const Variable& input2, bool left_side = true,
                           bool upper = false, bool transpose_a = false,
                           bool unit_diagonal = false);
  /// @}

  /// @name Convolution, pooling and resizing
  /// Images have rank 4. `data_format` is "NCHW" or "NHWC", and `padding_algorithm` is "EXPLICIT",
  /// "VALID" or "SAME".
  /// @{
  /// Cross-correlation. `w` is [O, C / groups, kh, kw], or [O, kh, kw, C / groups] for NHWC.
  Variable Conv2d(const Variable& x, const Variable& w,
                  const std::vector<int64_t>& strides = {1, 1},
                  const std::vector<int64_t>& paddings = {0, 0},
                  const std::vector<int64_t>& dilations = {1, 1}, int64_t groups = 1,
                  const std::string& data_format = "NCHW",
                  const std::string& padding_algorithm = "EXPLICIT");
  /// `Conv2d` with one group for each channel.
  Variable DepthwiseConv2d(const Variable& x, const Variable& w,
                           const std::vector<int64_t>& strides = {1, 1},
                           const std::vector<int64_t>& paddings = {0, 0},
                           const std::vector<int64_t>& dilations = {1, 1}, int64_t groups = 1,
                           const std::string& data_format = "NCHW",
                           const std::string& padding_algorithm = "EXPLICIT");
  /// "forward" is `Conv2d`. "backward_data" takes (weights, dy) and gives dx; "backward_filter"
  /// takes (x, dy) and gives dw. Both need `output_shape`.
  Variable Conv(const Variable& x, const Variable& w, const std::vector<int64_t>& strides = {1, 1},
                const std::vector<int64_t>& paddings = {0, 0},
                const std::vector<int64_t>& dilations = {1, 1}, int64_t groups = 1,
                const std::string& conv_type = "forward", const std::string& data_format = "NCHW",
                const std::string& padding_algorithm = "EXPLICIT", const Shape& output_shape = {});
  /// `pooling_type` is "max" or "avg". `padding` is {h, w} or {top, left, bottom, right}. With
  /// `adaptive`, `kernel_size` is the size of the result.
  Variable Pool2d(const Variable& x, const std::string& pooling_type,
                  const std::vector<int64_t>& kernel_size,
                  const std::vector<int64_t>& stride = {1, 1},
                  const std::vector<int64_t>& padding = {0, 0}, bool ceil_mode = false,
                  bool exclusive = true, bool global_pooling = false,
                  const std::string& data_format = "NCHW", bool adaptive = false,
                  const std::string& padding_algorithm = "EXPLICIT");
  /// dx, for y = `Pool2d` of x with the same attributes.
  Variable Pool2dGrad(const Variable& x, const Variable& y, const Variable& dy,
                      const std::string& pooling_type, const std::vector<int64_t>& kernel_size,
                      const std::vector<int64_t>& stride = {1, 1},
                      const std::vector<int64_t>& padding = {0, 0}, bool ceil_mode = false,
                      bool exclusive = true, bool global_pooling = false,
                      const std::string& data_format = "NCHW", bool adaptive = false,
                      const std::string& padding_algorithm = "EXPLICIT");
  /// Resamples NCHW images to {H, W}. `mode` is "nearest", "bilinear" or "bicubic".
  Variable Resize(const Variable& x, const Shape& out_shape, const std::string& mode = "bilinear");
  /// @}

  /// @name Random numbers
  /// `seed` is any int64 or uint64. One that is not 0 makes the result repeatable; 0 uses the
  /// global seed, or entropy if there is none.
  /// @{
  Variable GaussianRandom(const Shape& shape, double mean = 0.0, double std = 1.0, Scalar seed = 0,
                          DType dtype = kFloat32);
  /// In [min, max). Flat positions j * (diag_step + 1), for j < diag_num, hold `diag_val`.
  Variable UniformRandom(const Shape& shape, double min = -1.0, double max = 1.0, Scalar seed = 0,
                         DType dtype = kFloat32, int64_t diag_num = 0, int64_t diag_step = 0,
                         double diag_val = 1.0);
  /// In [min, max).
  Variable RandInt(const Shape& shape, int64_t min = 0, int64_t max = 0, Scalar seed = 0,
                   DType dtype = kInt64);
  /// Returns {out, mask}. The mask is uint8, and 0 with probability `dropout_prob`. There `out` is
  /// 0. Elsewhere it is x, or x / (1 - dropout_prob) with "upscale_in_train". With `is_test`, `out`
  /// is that of DropoutInfer, and the mask is all 1.
  std::vector<Variable> Dropout(const Variable& x, double dropout_prob = 0.5,
                                const std::string& dropout_implementation = "downgrade_in_infer",
                                bool is_test = false, Scalar seed = 0);
  /// @}

 private:
  struct Recorder;

  explicit NetBuilder(std::shared_ptr<Recorder> builder) : builder_(std::move(builder)) {}

  std::vector<Variable> RecordSeveral(std::string_view op, std::vector<Variable> operands,
                                      Attributes attrs);
  Variable Record(std::string_view op, std::vector<Variable> operands, Attributes attrs = {},
                  const std::string& result_id = "");
  Variable RecordBinary(std::string_view op, const Variable& x, const Variable& y, int64_t axis);
  Variable RecordReduction(std::string_view op, const Variable& x, const Axes& axis, bool keepdim);
  std::vector<Variable> RecordRandom(std::string_view op, std::vector<Variable> operands,
                                     Attributes attrs);

  std::shared_ptr<Recorder> builder_;
};

}  // namespace cinn
