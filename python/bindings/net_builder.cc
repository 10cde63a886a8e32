#include "cinn/frontend/net_builder.h"

#include "cinn/common/text.h"
#include "python/bindings/bindings.h"
#include "python/bindings/casters.h"
#include "python/bindings/placeholder.h"

namespace cinn::python {
namespace {

namespace py = pybind11;
using py::literals::operator""_a;
using Binding = py::class_<NetBuilder>;

// An op whose parameters are those of the rest of its table.
template <typename... Parameters>
struct Op {
  const char* name;
  Variable (NetBuilder::*record)(Parameters...);
  const char* doc;
};

constexpr Op<const Variable&> kUnaryOps[] = {
    {"sqrt", &NetBuilder::Sqrt, "The square root of floats."},
    {"rsqrt", &NetBuilder::Rsqrt, "1 / sqrt(x), for floats."},
    {"cbrt", &NetBuilder::Cbrt, "The real cube root of floats."},
    {"reciprocal", &NetBuilder::Reciprocal, "1 / x, for floats."},
    {"exp", &NetBuilder::Exp, "e to the power x, for floats."},
    {"erf", &NetBuilder::Erf, "The error function of floats."},
    {"log", &NetBuilder::Log, "The natural logarithm of floats."},
    {"log2", &NetBuilder::Log2, "The base-2 logarithm of floats."},
    {"log10", &NetBuilder::Log10, "The base-10 logarithm of floats."},
    {"sin", &NetBuilder::Sin, "The sine of floats, in radians."},
    {"cos", &NetBuilder::Cos, "The cosine of floats, in radians."},
    {"tan", &NetBuilder::Tan, "The tangent of floats, in radians."},
    {"sinh", &NetBuilder::Sinh, "The hyperbolic sine of floats."},
    {"cosh", &NetBuilder::Cosh, "The hyperbolic cosine of floats."},
    {"tanh", &NetBuilder::Tanh, "The hyperbolic tangent of floats."},
    {"asin", &NetBuilder::Asin, "The inverse sine of floats."},
    {"acos", &NetBuilder::Acos, "The inverse cosine of floats."},
    {"atan", &NetBuilder::Atan, "The inverse tangent of floats."},
    {"asinh", &NetBuilder::Asinh, "The inverse hyperbolic sine of floats."},
    {"acosh", &NetBuilder::Acosh, "The inverse hyperbolic cosine of floats."},
    {"atanh", &NetBuilder::Atanh, "The inverse hyperbolic tangent of floats."},
    {"sigmoid", &NetBuilder::Sigmoid, "1 / (1 + exp(-x)), for floats."},
    {"gelu", &NetBuilder::Gelu, "x / 2 * (1 + erf(x / sqrt(2))), for floats."},
    {"floor", &NetBuilder::Floor, "Rounds down. Integers are unchanged."},
    {"ceil", &NetBuilder::Ceil, "Rounds up. Integers are unchanged."},
    {"trunc", &NetBuilder::Trunc, "Rounds toward zero. Integers are unchanged."},
    {"round", &NetBuilder::Round, "Rounds to the nearest whole number, ties away from zero."},
    {"abs", &NetBuilder::Abs, "The absolute value."},
    {"negative", &NetBuilder::Negative, "-x. Integers wrap."},
    {"sign", &NetBuilder::Sign, "-1, 0 or 1, and NaN for NaN."},
    {"relu", &NetBuilder::Relu, "max(x, 0). NaN stays NaN."},
    {"is_nan", &NetBuilder::IsNan, "True where x is NaN."},
    {"is_inf", &NetBuilder::IsInf, "True where x is infinite."},
    {"is_finite", &NetBuilder::IsFinite, "True where x is neither infinite nor NaN."},
    {"identity", &NetBuilder::Identity, "A copy of x."},
    {"logical_not", &NetBuilder::LogicalNot, "True where x is 0."},
    {"bitwise_not", &NetBuilder::BitwiseNot, "Flips every bit of integers, and negates bools."},
    {"clz", &NetBuilder::Clz, "The number of leading zero bits of integers."},
    {"popc", &NetBuilder::Popc, "The number of set bits of integers."},
};

constexpr const char* kBroadcastingDoc =
    "x and y must have one dtype. With `axis` -1 they broadcast as in NumPy. Otherwise the first "
    "dimension of the operand of lower rank lines up with dimension `axis` of the other.";

constexpr Op<const Variable&, const Variable&, int64_t> kBinaryOps[] = {
    {"add", &NetBuilder::Add, "x + y."},
    {"elementwise_add", &NetBuilder::ElementwiseAdd, "x + y, the same as `add`."},
    {"subtract", &NetBuilder::Subtract, "x - y."},
    {"multiply", &NetBuilder::Multiply, "x * y, or AND for bools."},
    {"elementwise_mul", &NetBuilder::ElementwiseMul, "x * y, the same as `multiply`."},
    {"divide", &NetBuilder::Divide, "x / y. Integers truncate toward zero, and give 0 if y is 0."},
    {"floor_divide", &NetBuilder::FloorDivide, "x / y rounded down. Integers give 0 if y is 0."},
    {"mod", &NetBuilder::Mod, "The remainder, with the sign of y. Integers give 0 if y is 0."},
    {"remainder", &NetBuilder::Remainder, "The same as `mod`."},
    {"max", &NetBuilder::Max, "The greater of x and y, or NaN if either is."},
    {"min", &NetBuilder::Min, "The lesser of x and y, or NaN if either is."},
    {"pow", &NetBuilder::Pow, "x to the power y. Exact for integers."},
    {"atan2", &NetBuilder::Atan2, "The angle whose tangent is x / y, for floats."},
    {"equal", &NetBuilder::Equal, "x == y."},
    {"not_equal", &NetBuilder::NotEqual, "x != y."},
    {"greater_than", &NetBuilder::GreaterThan, "x > y."},
    {"less_than", &NetBuilder::LessThan, "x < y."},
    {"greater_equal", &NetBuilder::GreaterEqual, "x >= y."},
    {"less_equal", &NetBuilder::LessEqual, "x <= y."},
    {"logical_and", &NetBuilder::LogicalAnd, "True where both are non-zero."},
    {"logical_or", &NetBuilder::LogicalOr, "True where either is non-zero."},
    {"logical_xor", &NetBuilder::LogicalXor, "True where exactly one is non-zero."},
    {"bitwise_and", &NetBuilder::BitwiseAnd, "x & y, for integers and bools."},
    {"bitwise_or", &NetBuilder::BitwiseOr, "x | y, for integers and bools."},
    {"bitwise_xor", &NetBuilder::BitwiseXor, "x ^ y, for integers and bools."},
    {"left_shift", &NetBuilder::LeftShift, "x << y, for integers."},
    {"right_shift", &NetBuilder::RightShift, "x >> y, for integers. A signed x keeps its sign."},
    {"logical_right_shift", &NetBuilder::LogicalRightShift, "x >> y, filling with zero bits."},
};

constexpr const char* kReductionDoc =
    "No axes means all of them. A reduced axis vanishes, or becomes 1 if it is kept. If no "
    "dimension is left, the shape is [1]. The dtype is x's.";

constexpr Op<const Variable&, const Axes&, bool> kReductions[] = {
    {"reduce_sum", &NetBuilder::ReduceSum, "The sum over axes."},
    {"reduce_prod", &NetBuilder::ReduceProd, "The product over axes."},
    {"reduce_max", &NetBuilder::ReduceMax, "The maximum over axes, or NaN if there is one."},
    {"reduce_min", &NetBuilder::ReduceMin, "The minimum over axes, or NaN if there is one."},
    {"reduce_all", &NetBuilder::ReduceAll, "True where all bools along the axes are."},
    {"reduce_any", &NetBuilder::ReduceAny, "True where any bool along the axes is."},
};

void BindOpTables(Binding& builder) {
  for (const auto& op : kUnaryOps) builder.def(op.name, op.record, "x"_a, op.doc);
  for (const auto& op : kBinaryOps) {
    const std::string doc = Cat(op.doc, "\n\n", kBroadcastingDoc);
    builder.def(op.name, op.record, "x"_a, "y"_a, "axis"_a = -1, doc.c_str());
  }
  for (const auto& op : kReductions) {
    const std::string doc = Cat(op.doc, "\n\n", kReductionDoc);
    builder.def(op.name, op.record, "x"_a, "axis"_a = py::list(), "keepdim"_a = false, doc.c_str());
    builder.def(op.name, op.record, "x"_a, "dim"_a = py::list(), "keep_dim"_a = false,
                "The same, in its other spelling.");
  }
}

Variable Constant(NetBuilder& builder, py::handle value, const std::string& name,
                  py::handle dtype_argument) {
  std::optional<DType> dtype;
  if (!py::str("").equal(dtype_argument)) {
    dtype = ReadDType(dtype_argument);
    if (!dtype) throw py::type_error("constant: argument 'dtype' must be a Type or a string");
  }
  return builder.Constant(ReadConstant(value, dtype), name);
}

void BindInputsAndConstants(Binding& builder) {
  builder
      .def(
          "create_input",
          [](NetBuilder& self, DType dtype, const Shape& shape, const std::string& id_hint) {
            return Placeholder(self.CreateInput(dtype, shape, id_hint));
          },
          "type"_a, "shape"_a, "id_hint"_a,
          "A new input. Its id is `id_hint`, or is generated if that is empty.")
      .def(
          "create_input",
          [](NetBuilder& self, const Variable& var) { return Placeholder(self.CreateInput(var)); },
          "var"_a, "Makes an existing variable an input.")
      .def("constant", Constant, "value"_a, "name"_a = "", "dtype"_a = "",
           "A number, a rectangular nested list of numbers, or a NumPy array.\n\n"
           "A number has shape [1]. Without `dtype`, numbers are bool, int64 or float64 by their "
           "Python type, and an array keeps its own.")
      .def(
          "fill_constant",
          [](NetBuilder& self, const Shape& shape, py::handle value, const std::string& name,
             DType dtype, bool /*force_cpu*/) {
            return self.FillConstant(shape, ReadFillValue(value, dtype), name);
          },
          "shape"_a, "value"_a, "name"_a = "", "dtype"_a, "force_cpu"_a = false,
          "A tensor full of `value`: a number, or a string to parse, converted as in `cast`. "
          "`force_cpu` has no effect.")
      .def(
          "fill_constant",
          [](NetBuilder& self, const Shape& shape, py::handle value, const std::string& name,
             bool /*force_cpu*/) {
            return self.FillConstant(shape, ReadFillValue(value, std::nullopt), name);
          },
          // Without noconvert, a NumPy dtype in the fourth place would pass for `force_cpu`.
          "shape"_a, "value"_a, "name"_a = "", "force_cpu"_a.noconvert() = false,
          "The same, as bool, int64 or float64 by the Python type of `value`.")
      .def("arange", &NetBuilder::Arange, "start"_a, "stop"_a, "step"_a, "dtype"_a,
           "start, start + step and so on, short of stop.");
}

void BindOtherElementwiseOps(Binding& builder) {
  builder
      .def("scale", &NetBuilder::Scale, "x"_a, "scale"_a = 1.0, "bias"_a = 0.0,
           "bias_after_scale"_a = true,
           "scale * x + bias, or scale * (x + bias) without `bias_after_scale`.\n\n"
           "For integers, `scale` and `bias` are first truncated to x's dtype.")
      .def("cast", &NetBuilder::Cast, "x"_a, "dtype"_a,
           "Converts to a dtype. Floats truncate to integers, and narrowed integers wrap.")
      .def("bitcast_convert", &NetBuilder::BitcastConvert, "x"_a, "dtype"_a,
           "Reinterprets the bytes. A narrower dtype appends a dimension, and a wider one drops "
           "the last.")
      .def("select", &NetBuilder::Select, "condition"_a, "true_value"_a, "false_value"_a,
           "Picks each element by a bool condition. The three shapes must be equal.")
      .def("sum", &NetBuilder::Sum, "inputs"_a,
           "Adds a list of tensors of one shape and dtype, left to right.")
      .def("isclose", &NetBuilder::IsClose, "x"_a, "y"_a, "rtol"_a = 1e-5, "atol"_a = 1e-8,
           "equal_nan"_a = false,
           "True where x == y or abs(x - y) <= atol + rtol * abs(y). Two NaNs give `equal_nan`.")
      .def("relu6", &NetBuilder::Relu6, "a"_a, "threshold"_a = 6.0, "min(max(a, 0), threshold).")
      .def("dropout_infer", &NetBuilder::DropoutInfer, "x"_a, "dropout_prob"_a = 0.5,
           "dropout_implementation"_a = "downgrade_in_infer",
           "Dropout at inference: x * (1 - dropout_prob), or x itself with \"upscale_in_train\".")
      .def("relu_grad", &NetBuilder::ReluGrad, "dout"_a, "x"_a, "dout where x > 0, and else 0.")
      .def("elementwise_add_grad", &NetBuilder::ElementwiseAddGrad, "dout"_a, "x"_a, "y"_a,
           "axis"_a = -1,
           "[dx, dy]: dout summed over the dimensions along which each operand was broadcast.");
}

void BindSoftmax(Binding& builder) {
  builder.def("softmax", &NetBuilder::Softmax, "x"_a, "axes"_a = Axes{-1}, "mode"_a = "fast",
              "data_format"_a = "AnyLayout",
              "exp(x), scaled to sum to 1 over `axes` together. It is stable in every mode, and "
              "`data_format` has no effect.");
}

void BindViews(Binding& builder) {
  builder
      .def("reshape", &NetBuilder::Reshape, "x"_a, "shape"_a,
           "The same elements in another shape. A 0 copies x's dimension at that position, and "
           "one -1 is inferred.")
      .def("transpose", &NetBuilder::Transpose, "x"_a, "axis"_a,
           "Dimension i of the result is dimension axis[i] of x.")
      .def("squeeze", &NetBuilder::Squeeze, "a"_a, "axes"_a = py::list(),
           "Drops the listed dimensions of 1, or all of them. If none is left, the shape is [1].")
      .def("expand_dims", &NetBuilder::ExpandDims, "x"_a, "axes"_a,
           "Inserts dimensions of 1. `axes` are positions in the result.")
      .def("broadcast_to",
           py::overload_cast<const Variable&, const Shape&, const Axes&>(&NetBuilder::BroadcastTo),
           "x"_a, "out_shape"_a, "broadcast_axes"_a,
           "Repeats x. Its dimension i becomes dimension broadcast_axes[i] of the result.")
      .def("broadcast_to",
           py::overload_cast<const Variable&, const Shape&>(&NetBuilder::BroadcastTo), "x"_a,
           "out_shape"_a,
           "Aligns trailing dimensions, except that a 1-D x of length n > 1 maps to the first "
           "dimension equal to n.")
      .def("slice", &NetBuilder::Slice, "x"_a, "axes"_a, "starts"_a, "ends"_a,
           "infer_flags"_a = py::list(), "strides"_a = py::list(), "decrease_axis"_a = py::list(),
           "Python's start:end:stride on each of `axes`. The dimensions in `decrease_axis`, which "
           "must be 1, are then dropped. `infer_flags` has no effect.")
      .def("reverse", &NetBuilder::Reverse, "x"_a, "axis"_a,
           "Reverses each listed axis in turn, so an axis named twice is unchanged.")
      .def("flip", &NetBuilder::Flip, "x"_a, "axis"_a, "The same as `reverse`.");
}

}  // namespace

void BindNetBuilder(py::module_& module) {
  Binding builder(module, "NetBuilder",
                  "Records a program, one op at a time.\n\n"
                  "Each op infers its result's shape and dtype at once, and raises ValueError if "
                  "it cannot. Dtypes are never promoted. Negative axes count from the end.");
  builder.def(py::init<std::string>(), "name"_a = "")
      .def(
          "name", [](const NetBuilder& self) { return self.name(); }, "The name as given.")
      .def("build", &NetBuilder::Build, "in_reverse"_a = false,
           "The Program recorded so far. The builder and its variables stay usable.")
      .def("append_instruction", &NetBuilder::AppendInstruction, "instr"_a,
           "Adds an instruction of another program.");
  BindInputsAndConstants(builder);
  BindOpTables(builder);
  BindOtherElementwiseOps(builder);
  BindSoftmax(builder);
  BindViews(builder);
}

}  // namespace cinn::python
