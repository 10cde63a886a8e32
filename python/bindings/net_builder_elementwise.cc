#include "cinn/common/text.h"
#include "python/bindings/net_builder.h"

namespace cinn::python {
namespace {

namespace py = pybind11;
using py::literals::operator""_a;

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
    {"expm1", &NetBuilder::Expm1, "exp(x) - 1 for floats, accurate near 0."},
    {"erf", &NetBuilder::Erf, "The error function of floats."},
    {"log", &NetBuilder::Log, "The natural logarithm of floats."},
    {"log2", &NetBuilder::Log2, "The base-2 logarithm of floats."},
    {"log10", &NetBuilder::Log10, "The base-10 logarithm of floats."},
    {"log1p", &NetBuilder::Log1p, "log(1 + x) for floats, accurate near 0."},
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
    {"silu", &NetBuilder::Silu, "x * sigmoid(x), for floats."},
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

void BindOtherElementwiseOps(NetBuilderClass& builder) {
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
      .def("softplus", &NetBuilder::Softplus, "x"_a, "beta"_a = 1.0, "threshold"_a = 20.0,
           "log(1 + exp(beta * x)) / beta for floats, or x itself where beta * x > threshold.")
      .def(
          "clip", &NetBuilder::Clip, "x"_a, "min"_a = py::none(), "max"_a = py::none(),
          "Limits integers or floats to [min, max]. Each bound is a number or None. NaN stays NaN.")
      .def("dropout_infer", &NetBuilder::DropoutInfer, "x"_a, "dropout_prob"_a = 0.5,
           "dropout_implementation"_a = "downgrade_in_infer",
           "Dropout at inference: x * (1 - dropout_prob), or x itself with \"upscale_in_train\".")
      .def("relu_grad", &NetBuilder::ReluGrad, "dout"_a, "x"_a, "dout where x > 0, and else 0.")
      .def("elementwise_add_grad", &NetBuilder::ElementwiseAddGrad, "dout"_a, "x"_a, "y"_a,
           "axis"_a = -1,
           "[dx, dy]: dout summed over the dimensions along which each operand was broadcast.");
}

}  // namespace

void BindElementwiseOps(NetBuilderClass& builder) {
  for (const auto& op : kUnaryOps) builder.def(op.name, op.record, "x"_a, op.doc);
  for (const auto& op : kBinaryOps) {
    const std::string doc = Cat(op.doc, "\n\n", kBroadcastingDoc);
    builder.def(op.name, op.record, "x"_a, "y"_a, "axis"_a = -1, doc.c_str());
  }
  BindOtherElementwiseOps(builder);
}

}  // namespace cinn::python
