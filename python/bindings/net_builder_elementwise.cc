#include <optional>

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
    {"silu", &NetBuilder::Silu, "x * sigmoid(x), for floats. At -inf it is -0."},
    {"floor", &NetBuilder::Floor, "Rounds floats down. Integers are unchanged."},
    {"ceil", &NetBuilder::Ceil, "Rounds floats up. Integers are unchanged."},
    {"trunc", &NetBuilder::Trunc, "Rounds floats toward zero. Integers are unchanged."},
    {"round", &NetBuilder::Round,
     "Rounds floats to whole numbers, with ties away from zero, unlike NumPy. Integers are "
     "unchanged."},
    {"abs", &NetBuilder::Abs, "The absolute value."},
    {"negative", &NetBuilder::Negative, "-x. Integers wrap."},
    {"sign", &NetBuilder::Sign, "-1, 0 or 1, and NaN for NaN."},
    {"relu", &NetBuilder::Relu, "max(x, 0). NaN stays NaN."},
    {"is_nan", &NetBuilder::IsNan, "True where x is NaN."},
    {"is_inf", &NetBuilder::IsInf, "True where x is infinite."},
    {"is_finite", &NetBuilder::IsFinite, "True where x is neither infinite nor NaN."},
    {"identity", &NetBuilder::Identity, "A copy of x, of any dtype."},
    {"logical_not", &NetBuilder::LogicalNot, "True where x, of any dtype, is 0."},
    {"bitwise_not", &NetBuilder::BitwiseNot, "Flips every bit of integers, and negates bools."},
    {"clz", &NetBuilder::Clz, "The number of leading zero bits of integers."},
    {"popc", &NetBuilder::Popc, "The number of set bits of integers."},
};

constexpr const char* kBroadcastingDoc =
    "x and y must have one dtype. With `axis` -1 they broadcast as in NumPy. Otherwise the first "
    "dimension of the operand of lower rank lines up with dimension `axis` of the other: [2, 3, 4] "
    "and [3] combine with `axis` 1.";

// An op that any scale turns into its quantised form.
struct ScalableOp {
  const char* name;
  decltype(&NetBuilder::Add) plain;
  decltype(&NetBuilder::QuantizedAdd) quantized;
  const char* doc;
};

constexpr ScalableOp kScalableOps[] = {
    {"add", &NetBuilder::Add, &NetBuilder::QuantizedAdd, "x + y."},
    {"elementwise_add", &NetBuilder::ElementwiseAdd, &NetBuilder::QuantizedAdd,
     "x + y, the same as `add`."},
    {"subtract", &NetBuilder::Subtract, &NetBuilder::QuantizedSubtract, "x - y."},
    {"multiply", &NetBuilder::Multiply, &NetBuilder::QuantizedMultiply, "x * y, or AND for bools."},
    {"elementwise_mul", &NetBuilder::ElementwiseMul, &NetBuilder::QuantizedMultiply,
     "x * y, the same as `multiply`."},
};

constexpr const char* kScalesDoc =
    "Giving any scale makes the op quantised, and the other scales are then 1. x and y must be "
    "int8 or uint8, and stand for x / scale_x and y / scale_y. The op is applied to those in "
    "float64, and its result is stored as `quantize` does with `scale_out`. With no scale, "
    "integers wrap.";

void BindScalableOp(NetBuilderClass& builder, const ScalableOp& op) {
  using Scale = std::optional<double>;
  const auto record = [&op](NetBuilder& self, const Variable& x, const Variable& y, int64_t axis,
                            Scale scale_x, Scale scale_y, Scale scale_out) {
    if (!scale_x && !scale_y && !scale_out) return (self.*op.plain)(x, y, axis);
    return (self.*op.quantized)(x, y, scale_x.value_or(1), scale_y.value_or(1),
                                scale_out.value_or(1), axis);
  };
  const std::string doc = Cat(op.doc, "\n\n", kBroadcastingDoc, "\n\n", kScalesDoc);
  builder.def(op.name, record, "x"_a, "y"_a, "axis"_a = -1, py::kw_only(), "scale_x"_a = py::none(),
              "scale_y"_a = py::none(), "scale_out"_a = py::none(), doc.c_str());
}

constexpr Op<const Variable&, const Variable&, int64_t> kBinaryOps[] = {
    {"divide", &NetBuilder::Divide,
     "x / y. Integers stay integers, and truncate toward zero. An integer divisor of 0 gives 0, "
     "and the least integer divided by -1 wraps."},
    {"floor_divide", &NetBuilder::FloorDivide,
     "x / y rounded down. It treats integer divisors of 0 and -1 as `divide` does."},
    {"mod", &NetBuilder::Mod, "The remainder, with the sign of y. Integers give 0 if y is 0."},
    {"remainder", &NetBuilder::Remainder, "The same as `mod`."},
    {"max", &NetBuilder::Max, "The greater of x and y, or NaN if either is."},
    {"min", &NetBuilder::Min, "The lesser of x and y, or NaN if either is."},
    {"pow", &NetBuilder::Pow,
     "x to the power y. Exact for integers. There, a negative exponent gives 1 or -1 for those "
     "bases, INT64_MAX wrapped to the dtype for a base of 0, and otherwise 0."},
    {"atan2", &NetBuilder::Atan2, "The angle whose tangent is x / y, for floats."},
    {"equal", &NetBuilder::Equal, "True where x == y, for any dtype."},
    {"not_equal", &NetBuilder::NotEqual, "True where x != y, for any dtype."},
    {"greater_than", &NetBuilder::GreaterThan, "True where x > y, for any dtype."},
    {"less_than", &NetBuilder::LessThan, "True where x < y, for any dtype."},
    {"greater_equal", &NetBuilder::GreaterEqual, "True where x >= y, for any dtype."},
    {"less_equal", &NetBuilder::LessEqual, "True where x <= y, for any dtype."},
    {"logical_and", &NetBuilder::LogicalAnd, "True where both, of any dtype, are non-zero."},
    {"logical_or", &NetBuilder::LogicalOr, "True where either, of any dtype, is non-zero."},
    {"logical_xor", &NetBuilder::LogicalXor, "True where exactly one, of any dtype, is non-zero."},
    {"bitwise_and", &NetBuilder::BitwiseAnd, "x & y, for integers and bools."},
    {"bitwise_or", &NetBuilder::BitwiseOr, "x | y, for integers and bools."},
    {"bitwise_xor", &NetBuilder::BitwiseXor, "x ^ y, for integers and bools."},
    {"left_shift", &NetBuilder::LeftShift,
     "x << y, for integers. A count that is negative, or not below the width, shifts every bit "
     "out."},
    {"right_shift", &NetBuilder::RightShift,
     "x >> y for integers, with counts as in `left_shift`. A signed x keeps its sign."},
    {"logical_right_shift", &NetBuilder::LogicalRightShift,
     "Like `right_shift`, but fills with zero bits."},
};

void BindOtherElementwiseOps(NetBuilderClass& builder) {
  builder
      .def("scale", &NetBuilder::Scale, "x"_a, "scale"_a = 1.0, "bias"_a = 0.0,
           "bias_after_scale"_a = true,
           "scale * x + bias, or scale * (x + bias) without `bias_after_scale`.\n\n"
           "For integers, `scale` and `bias` are first truncated to x's dtype.")
      .def("cast", &NetBuilder::Cast, "x"_a, "dtype"_a,
           "Converts from any dtype to any other. To a float it rounds once, to nearest even. To "
           "bool it is x != 0. Between integers it wraps.\n\n"
           "From a float to an integer it truncates, and NaN gives 0. Beyond the range of int32, "
           "int64 or the top of uint64 it saturates. Other integer dtypes wrap the int32 result, "
           "or the int64 one for uint32 and negative values of uint64.")
      .def("quantize", &NetBuilder::Quantize, "x"_a, "scale"_a, "dtype"_a = "int8",
           "Floats to int8 or uint8: x * scale in float64, rounded to nearest even and saturated. "
           "NaN gives 0. `scale` must be finite and positive.")
      .def("dequantize", &NetBuilder::Dequantize, "x"_a, "scale"_a, "dtype"_a = "float32",
           "int8 or uint8 to floats: x / scale in float64, rounded to `dtype`. `scale` must be "
           "finite and positive.")
      .def("bitcast_convert", &NetBuilder::BitcastConvert, "x"_a, "dtype"_a,
           "Reinterprets the little-endian bytes of any dtype. A dtype r times narrower appends a "
           "dimension r, and one r times wider drops a last dimension r.")
      .def("select", &NetBuilder::Select, "condition"_a, "true_value"_a, "false_value"_a,
           "Picks each element, of any dtype, by a bool condition. The three shapes must be equal.")
      .def("sum", &NetBuilder::Sum, "inputs"_a,
           "Adds a list of tensors of one shape and dtype, left to right.")
      .def("isclose", &NetBuilder::IsClose, "x"_a, "y"_a, "rtol"_a = 1e-5, "atol"_a = 1e-8,
           "equal_nan"_a = false,
           "True where x == y or abs(x - y) <= atol + rtol * abs(y), for floats, which broadcast. "
           "Two NaNs give `equal_nan`. As in Paddle, and unlike in NumPy, any number is close to "
           "an infinite y.")
      .def("relu6", &NetBuilder::Relu6, "a"_a, "threshold"_a = 6.0, "min(max(a, 0), threshold).")
      .def("softplus", &NetBuilder::Softplus, "x"_a, "beta"_a = 1.0, "threshold"_a = 20.0,
           "log(1 + exp(beta * x)) / beta for floats, or x itself where beta * x > threshold. "
           "`beta` must be finite and not 0.")
      .def("clip", &NetBuilder::Clip, "x"_a, "min"_a = py::none(), "max"_a = py::none(),
           "min(max(x, min), max), where each bound is a number or None. NaN stays NaN, and cannot "
           "be a bound.\n\n"
           "For integers, a bound is truncated toward zero and limited to the range of x's dtype.")
      .def("dropout_infer", &NetBuilder::DropoutInfer, "x"_a, "dropout_prob"_a = 0.5,
           "dropout_implementation"_a = "downgrade_in_infer",
           "Dropout of floats at inference: x * (1 - dropout_prob), or x itself with "
           "\"upscale_in_train\".")
      .def("relu_grad", &NetBuilder::ReluGrad, "dout"_a, "x"_a, "dout where x > 0, and else 0.")
      .def("elementwise_add_grad", &NetBuilder::ElementwiseAddGrad, "dout"_a, "x"_a, "y"_a,
           "axis"_a = -1,
           "[dx, dy]: dout summed over the dimensions along which each operand was broadcast.");
}

}  // namespace

void BindElementwiseOps(NetBuilderClass& builder) {
  for (const auto& op : kUnaryOps) builder.def(op.name, op.record, "x"_a, op.doc);
  for (const ScalableOp& op : kScalableOps) BindScalableOp(builder, op);
  for (const auto& op : kBinaryOps) {
    const std::string doc = Cat(op.doc, "\n\n", kBroadcastingDoc);
    builder.def(op.name, op.record, "x"_a, "y"_a, "axis"_a = -1, doc.c_str());
  }
  BindOtherElementwiseOps(builder);
}

}  // namespace cinn::python
