// The gradient rules: one for each op that can take floats and give floats.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "cinn/autodiff/expr.h"
#include "cinn/graph/op_call.h"

namespace cinn::autodiff {

// One gradient for each operand or result. An entry that is empty, or beyond the end, is zero.
using Grads = std::vector<std::optional<Expr>>;

// One use of an op, as its rule sees it. Halves have become float32. At least one result has a
// gradient, and such a result has elements.
struct Step {
  const Expr& x(int operand = 0) const { return operands[operand]; }
  const Expr& y(int result = 0) const { return results[result]; }
  Expr dy(int result = 0) const {
    return result_grads[result] ? *result_grads[result] : Zeros(results[result]);
  }

  double Number(std::string_view key) const { return op.Number(key).ToDouble(); }
  // The op's attributes, with some replaced or added.
  Attributes AttrsWith(Attributes changes) const {
    changes.insert(attrs.begin(), attrs.end());
    return changes;
  }

  OpCall op;
  const Attributes& attrs;
  std::vector<Expr> operands;
  std::vector<Expr> results;
  Grads result_grads;
};

// Gives the operands' gradients. The caller reshapes and casts each to its operand's type.
using Rule = std::function<Grads(const Step&)>;
using Rules = std::map<std::string_view, Rule>;

// For an op that keeps its operand's elements, in their order.
inline Grads PassThrough(const Step& s) { return {s.dy()}; }

Rules PointwiseRules();
// Reductions, softmax and the norms.
Rules ReductionRules();
// Views, gathers, scatters, ordering and resizing.
Rules IndexingRules();
// Linear algebra, convolution and pooling.
Rules DenseRules();

}  // namespace cinn::autodiff
