// Short spellings for the simple ops that composite ones expand into.
#pragma once

#include <string_view>

#include "cinn/passes/rewriter.h"

namespace cinn::passes {

class Arithmetic {
 public:
  // A vector lines up with axis `vector_axis` of an operand of higher rank; by default the last.
  explicit Arithmetic(Rewriter& rewriter, int64_t vector_axis = -1)
      : rewriter_(rewriter), vector_axis_(vector_axis) {}

  // Has shape [].
  Variable Constant(DType dtype, Scalar value) {
    return rewriter_.Emit("fill_constant", {},
                          {{"shape", Shape()}, {"value", value}, {"dtype", dtype}});
  }

  Variable Unary(std::string_view op, const Variable& x) { return rewriter_.Emit(op, {x}); }

  Variable Binary(std::string_view op, const Variable& x, const Variable& y) {
    const bool meets_vector = x.type().rank() > 1 && y.type().rank() == 1;
    return rewriter_.Emit(op, {x, y}, {{"axis", meets_vector ? vector_axis_ : -1}});
  }

  Variable Add(const Variable& x, const Variable& y) { return Binary("elementwise_add", x, y); }
  Variable Subtract(const Variable& x, const Variable& y) { return Binary("subtract", x, y); }
  Variable Multiply(const Variable& x, const Variable& y) {
    return Binary("elementwise_mul", x, y);
  }
  Variable Relu(const Variable& x) { return Binary("max", x, Constant(x.dtype(), 0)); }

  // Adding -0.0 changes no value, not even a zero's sign.
  Variable Scale(const Variable& x, double factor, double bias = -0.0) {
    return rewriter_.Emit("scale", {x},
                          {{"scale", factor}, {"bias", bias}, {"bias_after_scale", true}});
  }

  Variable Reduce(std::string_view op, const Variable& x, const Axes& axes, bool keepdim = false) {
    return rewriter_.Emit(op, {x}, {{"axis", axes}, {"keepdim", keepdim}});
  }

 private:
  Rewriter& rewriter_;
  int64_t vector_axis_;
};

}  // namespace cinn::passes
