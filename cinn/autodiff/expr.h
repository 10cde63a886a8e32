// The notation of gradient rules: expressions that record ordinary ops in a draft.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "cinn/graph/program_builder.h"

namespace cinn::autodiff {

class Draft;

// A variable of a draft.
class Expr {
 public:
  Expr(Draft& draft, const Variable& variable) : draft_(&draft), variable_(variable) {}

  Draft& draft() const { return *draft_; }
  const Variable& variable() const { return variable_; }
  const Shape& shape() const { return variable_.shape(); }
  DType dtype() const { return variable_.dtype(); }
  int64_t rank() const { return variable_.type().rank(); }
  int64_t size() const { return variable_.type().num_elements(); }

 private:
  Draft* draft_;
  Variable variable_;
};

// Ops that continue a builder's program, but are not yet part of it. Only those that turn out to be
// needed are committed, so a rule may compute gradients that nobody asked for.
class Draft {
 public:
  explicit Draft(const ProgramBuilder& builder) : copy_(builder) {}

  std::vector<Expr> Record(std::string_view op, const std::vector<Expr>& operands,
                           Attributes attrs);
  Expr Fill(const TensorType& type, Scalar value);
  // 0 to length - 1, as int64, along `axis` of a tensor of `rank` whose other extents are 1.
  Expr Iota(int64_t length, int64_t axis = 0, int64_t rank = 1);

  // The builder's program and the draft so far, which must not both be empty.
  Program Build() const { return copy_.Build(/*in_reverse=*/false); }

  // Records in `builder` the ops that `results` need, and returns the results there.
  std::vector<Variable> Commit(const std::vector<Expr>& results, ProgramBuilder& builder) const;

 private:
  struct Entry {
    const OpDef* def;
    std::vector<Variable> operands;
    Attributes attrs;
    std::vector<Variable> results;
  };

  ProgramBuilder copy_;
  std::vector<Entry> entries_;
};

// The first result of an op that has operands.
Expr Call(std::string_view op, const std::vector<Expr>& operands, Attributes attrs = {});

// An expression, or a number that takes the dtype of the expression beside it.
struct Term {
  // NOLINTBEGIN(google-explicit-constructor): formulas mix both freely.
  Term(const Expr& value) : expr(value) {}
  Term(double value) : number(value) {}
  // NOLINTEND(google-explicit-constructor)

  std::optional<Expr> expr;
  double number = 0;
};

// These broadcast as NumPy does. At least one term is an expression.
Expr Binary(std::string_view op, const Term& x, const Term& y);
Expr Where(const Expr& condition, const Term& x, const Term& y);

inline Expr operator+(const Term& x, const Term& y) { return Binary("elementwise_add", x, y); }
inline Expr operator-(const Term& x, const Term& y) { return Binary("subtract", x, y); }
inline Expr operator*(const Term& x, const Term& y) { return Binary("elementwise_mul", x, y); }
inline Expr operator/(const Term& x, const Term& y) { return Binary("divide", x, y); }
inline Expr operator<(const Term& x, const Term& y) { return Binary("less_than", x, y); }
inline Expr operator>(const Term& x, const Term& y) { return Binary("greater_than", x, y); }
inline Expr operator>=(const Term& x, const Term& y) { return Binary("greater_equal", x, y); }
inline Expr operator&(const Term& x, const Term& y) { return Binary("logical_and", x, y); }
inline Expr operator|(const Term& x, const Term& y) { return Binary("logical_or", x, y); }
inline Expr Equal(const Term& x, const Term& y) { return Binary("equal", x, y); }
Expr operator-(const Expr& x);

Expr Exp(const Expr& x);
Expr Rsqrt(const Expr& x);
Expr Zeros(const Expr& like, const Shape& shape);
Expr Zeros(const Expr& like);
// Has a start and an end for each axis.
Expr Slice(const Expr& x, const Shape& starts, const Shape& ends);
Expr Gather(const Expr& x, const Expr& index, int64_t axis);

// These record nothing where they would change nothing, and have none of the ops' special cases: a
// 0 in a shape is an extent, and no axes means no reduction.
Expr Cast(const Expr& x, DType dtype);
Expr Reshape(const Expr& x, const Shape& shape);
Expr Transpose(const Expr& x, const Axes& permutation);
// Aligns the trailing axes.
Expr Broadcast(const Expr& x, const Shape& shape);
// Each of `axes` is left with extent 1.
Expr Reduce(std::string_view op, const Expr& x, const Axes& axes);
inline Expr Sum(const Expr& x, const Axes& axes) { return Reduce("reduce_sum", x, axes); }
inline Expr Mean(const Expr& x, const Axes& axes) { return Reduce("reduce_mean", x, axes); }
// The reverse of Broadcast.
Expr SumTo(const Expr& x, const Shape& shape);

// begin to end - 1.
Axes AxisRange(int64_t begin, int64_t end);
// The axes below `rank` that are not among `axes`.
Axes OtherAxes(const Axes& axes, int64_t rank);
Axes Inverse(const Axes& permutation);
// With 1s in front.
Shape WithRank(Shape shape, int64_t rank);
// The product of the extents along `axes`.
int64_t Extent(const Shape& shape, const Axes& axes);

}  // namespace cinn::autodiff
