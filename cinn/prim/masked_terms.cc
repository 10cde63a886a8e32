#include "cinn/prim/masked_terms.h"

#include <limits>
#include <map>

#include "cinn/prim/attention.h"
#include "cinn/prim/position_masks.h"

namespace cinn::prim {
namespace {

// With less, the pass over the values costs more than the terms that are left out.
constexpr int64_t kMinKeys = 256;
constexpr int64_t kMinQueries = 32;
constexpr int64_t kMaxKeysForEachMasked = 4;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// An exponential is zero wherever the cutoffs are not negative, unless all of its row are NaN.
struct Masked {
  Attention attention;
  Index in_scores;
  Index in_terms;  // Of the product with the values.
};

bool IsMinusInfinity(const Node& node) {
  return node.As<Fill>() != nullptr && node.As<Fill>()->value.ToDouble() == -kInfinity;
}

std::optional<Index> CutoffOfScores(const Graph& graph, const Attention& attention) {
  const Node& scores = graph.nodes[attention.scores];
  if (scores.As<Map>() == nullptr || scores.As<Map>()->op != ScalarOp::kSelect) return std::nullopt;
  const bool keeps_if = IsMinusInfinity(graph.nodes[scores.operands[2]]);
  if (!keeps_if && !IsMinusInfinity(graph.nodes[scores.operands[1]])) return std::nullopt;
  return CutoffOfMask(graph, scores.operands[0], keeps_if, attention.axis);
}

Index At(const Index& index, const std::vector<Index>& position) {
  return Apply(View{{index}}, position).front();
}

std::optional<Masked> Match(const Graph& graph, const Attention& attention) {
  const std::optional<Index> in_scores = CutoffOfScores(graph, attention);
  if (!in_scores) return std::nullopt;
  const Node& weights = graph.nodes[attention.values.other().In(graph)];
  const Index in_terms = At(*in_scores, weights.As<View>()->coordinates);
  const auto axis = static_cast<int>(graph.nodes[attention.values.product].reduced_axes()->front());
  if (!in_terms.IsLinearIn(axis) || in_terms.Stride(axis) != 1) return std::nullopt;

  const Node& values = graph.nodes[attention.values.In(graph)];
  const int64_t keys = WithoutRepeats(values)[axis];
  const bool masks_enough = (in_terms.range().max + 1) * kMaxKeysForEachMasked >= keys;
  if (keys < kMinKeys || !masks_enough || Repeats(values) < kMinQueries) return std::nullopt;
  return Masked{attention, *in_scores, in_terms};
}

// Zero times an infinity or a NaN is NaN, so a masked term with such a value spoils its sum.
class SpoiledSums {
 public:
  SpoiledSums(Graph& graph, const Node& product)
      : graph_(graph), product_(product), axis_(product.reduced_axes()->front()) {}

  // Appends the product, and puts NaN where a term past its cutoff would.
  NodeId Append(const Masked& masked) {
    const Node values = graph_.nodes[product_.operands[masked.attention.values.position]];
    const Shape distinct = WithoutRepeats(values);
    const NodeId last =
        LastNotFinite(Add(values.kind, {values.type.dtype, distinct}, values.operands));

    const Shape& shape = product_.type.shape;
    std::vector<Index> term = AxisVariables(shape);
    term.insert(term.begin() + axis_, 0);
    const int64_t keys = distinct[axis_];
    const Index cutoff = At(masked.in_terms, term);
    const NodeId first_masked = Key(Min(Max(cutoff * -1, 0), keys), keys + 1, shape);

    std::vector<Index> place = AxisVariables(shape);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (graph_.nodes[last].type.shape[axis] == 1) place[axis] = 0;
    }
    const NodeId last_of_each = Add(View{place}, {kInt32, shape}, {last});
    const NodeId is_spoiled =
        Add(Map{ScalarOp::kLessEqual}, {kBool, shape}, {first_masked, last_of_each});
    const NodeId nan = Constant(std::numeric_limits<double>::quiet_NaN(), product_.type);
    const NodeId sums = graph_.Append(product_);
    return Add(Map{ScalarOp::kSelect}, product_.type, {is_spoiled, nan, sums});
  }

 private:
  NodeId Add(decltype(Node::kind) kind, TensorType type, std::vector<NodeId> operands = {}) {
    return graph_.Append({std::move(kind), std::move(type), std::move(operands), product_.origin});
  }

  NodeId Constant(double value, const TensorType& type) {
    return Add(Fill{Scalar(value).CastTo(type.dtype)}, type);
  }

  // `index` as int32. It is below `count`.
  NodeId Key(const Index& index, int64_t count, const Shape& shape) {
    const NodeId wide = Add(View{{index}}, {kInt64, shape}, {Add(Iota{}, {kInt64, {count}})});
    return Add(Map{ScalarOp::kCast}, {kInt32, shape}, {wide});
  }

  // Along the summed axis, which it drops. It is -1 where all values are finite.
  NodeId LastNotFinite(NodeId values) {
    const TensorType type = graph_.nodes[values].type;
    const NodeId sizes = Add(Map{ScalarOp::kAbs}, type, {values});
    const NodeId is_finite =
        Add(Map{ScalarOp::kLess}, {kBool, type.shape}, {sizes, Constant(kInfinity, type)});
    const NodeId keys = Key(AxisVariables(type.shape)[axis_], type.shape[axis_], type.shape);
    TensorType found{kInt32, type.shape};
    const NodeId flagged =
        Add(Map{ScalarOp::kSelect}, found, {is_finite, Constant(-1, found), keys});
    found.shape.erase(found.shape.begin() + axis_);
    return Add(Reduce{ScalarOp::kMax, {axis_}}, found, {flagged});
  }

  Graph& graph_;
  const Node& product_;
  int64_t axis_;
};

void MarkReduction(Reduce& reduce, NodeId operand, const Masked& masked) {
  const bool is_maximum =
      reduce.combiner == ScalarOp::kMax || reduce.combiner == ScalarOp::kMaxOrEither;
  const bool ignores_masked =
      operand == masked.attention.scores ? is_maximum : reduce.combiner == ScalarOp::kAdd;
  if (ignores_masked && reduce.axes == Axes{masked.attention.axis})
    reduce.cutoff = masked.in_scores;
}

}  // namespace

void MarkMaskedTerms(Graph& graph) {
  std::map<NodeId, Masked> by_product;
  std::map<NodeId, Masked> by_reduced;
  for (const Attention& attention : FindAttention(graph)) {
    const std::optional<Masked> masked = Match(graph, attention);
    if (!masked) continue;
    std::get<Contract>(graph.nodes[attention.values.product].kind).cutoff = masked->in_terms;
    // Its tasks must have a few queries each, to stop at different keys.
    if (const std::optional<Factor>& keys = attention.keys) {
      std::get<Contract>(graph.nodes[keys->product].kind).keys = keys->position;
    }
    by_product.emplace(attention.values.product, *masked);
    by_reduced.emplace(attention.scores, *masked);
    by_reduced.emplace(attention.exponentials, *masked);
  }
  if (by_product.empty()) return;
  for (Node& node : graph.nodes) {
    auto* reduce = std::get_if<Reduce>(&node.kind);
    if (reduce == nullptr || !by_reduced.contains(node.operands.front())) continue;
    MarkReduction(*reduce, node.operands.front(), by_reduced.at(node.operands.front()));
  }

  Graph marked;
  ReplaceNodes(graph, [&](NodeId id) {
    const Node& node = graph.nodes[id];
    return by_product.contains(id) ? SpoiledSums(marked, node).Append(by_product.at(id))
                                   : marked.Append(node);
  });
  graph.nodes = std::move(marked.nodes);
  Verify(graph);
}

}  // namespace cinn::prim
