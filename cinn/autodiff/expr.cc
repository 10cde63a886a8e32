#include "cinn/autodiff/expr.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "cinn/ops/table.h"

namespace cinn::autodiff {
namespace {

std::vector<Variable> VariablesOf(const std::vector<Expr>& exprs) {
  std::vector<Variable> variables;
  variables.reserve(exprs.size());
  for (const Expr& expr : exprs) variables.push_back(expr.variable());
  return variables;
}

Expr Resolve(const Term& term, const Term& other) {
  if (term.expr) return *term.expr;
  const Expr& model = other.expr.value();
  return model.draft().Fill({model.dtype(), {}}, term.number);
}

Shape BroadcastShape(const Shape& x, const Shape& y) {
  const int64_t rank = std::max(std::ssize(x), std::ssize(y));
  Shape shape = WithRank(x, rank);
  std::ranges::transform(shape, WithRank(y, rank), shape.begin(),
                         [](int64_t one, int64_t other) { return one == 1 ? other : one; });
  return shape;
}

}  // namespace

std::vector<Expr> Draft::Record(std::string_view op, const std::vector<Expr>& operands,
                                Attributes attrs) {
  Entry entry{.def = &ops::Find(op), .operands = VariablesOf(operands), .attrs = std::move(attrs)};
  entry.results = copy_.Record(*entry.def, entry.operands, entry.attrs);
  std::vector<Expr> results;
  results.reserve(entry.results.size());
  for (const Variable& result : entry.results) results.emplace_back(*this, result);
  entries_.push_back(std::move(entry));
  return results;
}

Expr Draft::Fill(const TensorType& type, Scalar value) {
  const Attributes attrs = {{"shape", type.shape}, {"value", value}, {"dtype", type.dtype}};
  return Record("fill_constant", {}, attrs).front();
}

Expr Draft::Iota(int64_t length, int64_t axis, int64_t rank) {
  const Attributes attrs = {{"start", 0}, {"stop", length}, {"step", 1}, {"dtype", kInt64}};
  Shape shape(rank, 1);
  shape[axis] = length;
  return Reshape(Record("arange", {}, attrs).front(), shape);
}

std::vector<Variable> Draft::Commit(const std::vector<Expr>& results,
                                    ProgramBuilder& builder) const {
  std::unordered_set<Variable> needed;
  for (const Expr& result : results) needed.insert(result.variable());
  const auto is_needed = [&](const Variable& variable) { return needed.contains(variable); };
  std::vector<const Entry*> kept;
  for (const Entry& entry : std::views::reverse(entries_)) {
    if (std::ranges::none_of(entry.results, is_needed)) continue;
    needed.insert(entry.operands.begin(), entry.operands.end());
    kept.push_back(&entry);
  }

  std::unordered_map<Variable, Variable> committed;
  const auto in_builder = [&](std::vector<Variable> variables) {
    for (Variable& variable : variables) {
      const auto found = committed.find(variable);
      if (found != committed.end()) variable = found->second;
    }
    return variables;
  };
  for (const Entry* entry : std::views::reverse(kept)) {
    const std::vector<Variable> recorded =
        builder.Record(*entry->def, in_builder(entry->operands), entry->attrs);
    for (size_t i = 0; i < recorded.size(); ++i) committed.emplace(entry->results[i], recorded[i]);
  }
  return in_builder(VariablesOf(results));
}

Expr Call(std::string_view op, const std::vector<Expr>& operands, Attributes attrs) {
  return operands.front().draft().Record(op, operands, std::move(attrs)).front();
}

Expr Binary(std::string_view op, const Term& x, const Term& y) {
  return Call(op, {Resolve(x, y), Resolve(y, x)}, {{"axis", -1}});
}

Expr Where(const Expr& condition, const Term& x, const Term& y) {
  std::vector<Expr> operands = {condition, Resolve(x, y), Resolve(y, x)};
  Shape shape;
  for (const Expr& operand : operands) shape = BroadcastShape(shape, operand.shape());
  for (Expr& operand : operands) operand = Broadcast(operand, shape);
  return Call("select", operands);
}

Expr operator-(const Expr& x) { return Call("negative", {x}); }

Expr Exp(const Expr& x) { return Call("exp", {x}); }

Expr Rsqrt(const Expr& x) { return Call("rsqrt", {x}); }

Expr Zeros(const Expr& like, const Shape& shape) {
  return like.draft().Fill({like.dtype(), shape}, 0);
}

Expr Zeros(const Expr& like) { return Zeros(like, like.shape()); }

Expr Slice(const Expr& x, const Shape& starts, const Shape& ends) {
  return Call("slice", {x},
              {{"axes", AxisRange(0, x.rank())},
               {"starts", starts},
               {"ends", ends},
               {"infer_flags", Axes{}},
               {"strides", Shape{}},
               {"decrease_axis", Axes{}}});
}

Expr Gather(const Expr& x, const Expr& index, int64_t axis) {
  return Call("gather", {x, index}, {{"axis", axis}});
}

Expr Cast(const Expr& x, DType dtype) {
  return x.dtype() == dtype ? x : Call("cast", {x}, {{"dtype", dtype}});
}

Expr Reshape(const Expr& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  return x.size() == 0 ? Zeros(x, shape) : Call("reshape", {x}, {{"shape", shape}});
}

Expr Transpose(const Expr& x, const Axes& permutation) {
  return std::ranges::is_sorted(permutation) ? x : Call("transpose", {x}, {{"axis", permutation}});
}

Expr Broadcast(const Expr& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  const Axes axes = AxisRange(std::ssize(shape) - x.rank(), std::ssize(shape));
  return Call("broadcast_to", {x}, {{"out_shape", shape}, {"broadcast_axes", axes}});
}

Expr Reduce(std::string_view op, const Expr& x, const Axes& axes) {
  return axes.empty() ? x : Call(op, {x}, {{"axis", axes}, {"keepdim", true}});
}

Expr SumTo(const Expr& x, const Shape& shape) {
  const Shape padded = WithRank(shape, x.rank());
  Axes stretched;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (padded[axis] != x.shape()[axis]) stretched.push_back(axis);
  }
  return Reshape(Sum(x, stretched), shape);
}

Axes AxisRange(int64_t begin, int64_t end) {
  Axes axes(end - begin);
  std::iota(axes.begin(), axes.end(), begin);
  return axes;
}

Axes OtherAxes(const Axes& axes, int64_t rank) {
  Axes others = AxisRange(0, rank);
  for (const int64_t axis : axes) std::erase(others, axis);
  return others;
}

Axes Inverse(const Axes& permutation) {
  Axes inverse(permutation.size());
  for (int64_t axis = 0; axis < std::ssize(inverse); ++axis) inverse[permutation[axis]] = axis;
  return inverse;
}

Shape WithRank(Shape shape, int64_t rank) {
  shape.insert(shape.begin(), rank - std::ssize(shape), 1);
  return shape;
}

int64_t Extent(const Shape& shape, const Axes& axes) {
  int64_t extent = 1;
  for (const int64_t axis : axes) extent *= shape[axis];
  return extent;
}

}  // namespace cinn::autodiff
