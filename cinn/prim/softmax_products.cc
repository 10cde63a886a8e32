#include "cinn/prim/softmax_products.h"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>

#include "cinn/prim/rewrites.h"

namespace cinn::prim {
namespace {

// Within this, no difference of unscaled scores overflows unless its exponential is zero.
constexpr double kMaxGain = 0x1p20;

// The scores of a softmax, where they are a contraction's results times a constant.
struct Gain {
  NodeId scores;
  size_t unscaled;  // Which operand of `scores` the results are.
  double factor;
};

struct Fold {
  NodeId exponentials;
  NodeId reciprocal;  // Of their sum.
  NodeId softmax;
  NodeId contraction;
  View scales;  // Of the reciprocal, at each of the contraction's results.
  // For the exponentials. Each is then at most its share of the softmax, so no sum overflows that
  // would not have.
  double shrinkage;
  std::optional<Gain> gain;
};

class Matcher {
 public:
  explicit Matcher(const Graph& graph) : nodes_(graph.nodes), users_(CountUsers(graph)) {}

  std::optional<Fold> Match(NodeId contraction, NodeId factor) const {
    if (!IsPrivate<View>(factor)) return std::nullopt;
    const NodeId softmax = nodes_[factor].operands.front();
    if (!IsMap(softmax, ScalarOp::kMul) || users_[softmax] != 1) return std::nullopt;
    const NodeId exponentials = nodes_[softmax].operands.front();
    const NodeId broadcast = nodes_[softmax].operands.back();
    if (!IsMap(exponentials, ScalarOp::kExpUpToZero) || !IsPrivate<View>(broadcast)) {
      return std::nullopt;
    }
    const NodeId reciprocal = nodes_[broadcast].operands.front();
    const int64_t elements = nodes_[softmax].type.num_elements();
    if (!IsReciprocalOfPrivateSum(reciprocal) || users_[exponentials] != 2 ||
        nodes_[contraction].type.num_elements() >= elements) {
      return std::nullopt;
    }
    const View in_terms{
        Apply(*nodes_[broadcast].As<View>(), nodes_[factor].As<View>()->coordinates)};
    std::optional<View> scales = AtResults(in_terms, nodes_[contraction]);
    if (!scales) return std::nullopt;
    const uint64_t row = elements / nodes_[reciprocal].type.num_elements();
    return Fold{.exponentials = exponentials,
                .reciprocal = reciprocal,
                .softmax = softmax,
                .contraction = contraction,
                .scales = *std::move(scales),
                .shrinkage = 1 / static_cast<double>(std::bit_ceil(row)),
                .gain = GainBefore(exponentials)};
  }

 private:
  template <typename Kind>
  bool IsPrivate(NodeId id) const {
    return nodes_[id].As<Kind>() != nullptr && users_[id] == 1;
  }

  bool IsMap(NodeId id, ScalarOp op) const {
    const auto* map = nodes_[id].As<Map>();
    return map != nullptr && map->op == op;
  }

  // Only softmax scales exponentials by a quotient, so its terms need no check. A log_softmax of
  // the same scores would share the sum.
  bool IsReciprocalOfPrivateSum(NodeId id) const {
    if (!IsMap(id, ScalarOp::kDiv) || users_[id] != 1) return false;
    const NodeId divisor = nodes_[id].operands.back();
    return IsPrivate<View>(divisor) && IsPrivate<Reduce>(nodes_[divisor].operands.front());
  }

  bool IsContraction(NodeId id) const {
    if (nodes_[id].As<View>() != nullptr) id = nodes_[id].operands.front();
    return nodes_[id].As<Contract>() != nullptr;
  }

  // A positive factor keeps the maximum in its place, so it can wait until that is subtracted.
  std::optional<Gain> GainBefore(NodeId exponentials) const {
    const NodeId differences = nodes_[exponentials].operands.front();
    const NodeId scores = nodes_[differences].operands.front();
    const NodeId maxima = nodes_[differences].operands.back();
    const bool divides = IsMap(scores, ScalarOp::kDiv);
    if (!divides && !IsMap(scores, ScalarOp::kMul)) return std::nullopt;
    if (users_[scores] != 2 || users_[differences] != 1 || !IsPrivate<View>(maxima) ||
        !IsPrivate<Reduce>(nodes_[maxima].operands.front())) {
      return std::nullopt;
    }
    const std::vector<NodeId>& operands = nodes_[scores].operands;
    const size_t unscaled = divides || IsContraction(operands.front()) ? 0 : 1;
    const auto* constant = nodes_[operands[1 - unscaled]].As<Fill>();
    if (constant == nullptr || !IsContraction(operands[unscaled])) return std::nullopt;
    const double factor = divides ? 1 / constant->value.ToDouble() : constant->value.ToDouble();
    if (factor >= 1 / kMaxGain && factor <= kMaxGain) return Gain{scores, unscaled, factor};
    return std::nullopt;
  }

  // None if the view differs between the terms of one sum.
  std::optional<View> AtResults(const View& view, const Node& contraction) const {
    std::vector<Index> position = AxisVariables(contraction.type.shape);
    for (const int64_t axis : *contraction.reduced_axes()) {
      const auto varies = [&](const Index& index) {
        return index.DependsOn(static_cast<int>(axis));
      };
      if (std::ranges::any_of(view.coordinates, varies)) return std::nullopt;
      position.insert(position.begin() + axis, 0);
    }
    return View{Apply(view, position)};
  }

  const std::vector<Node>& nodes_;
  std::vector<int> users_;
};

// By each of the nodes that a fold touches.
std::map<NodeId, Fold> FindFolds(const Graph& graph) {
  const Matcher matcher(graph);
  std::map<NodeId, Fold> folds;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    if (node.As<Contract>() == nullptr) continue;
    std::optional<Fold> fold = matcher.Match(id, node.operands.front());
    if (!fold) fold = matcher.Match(id, node.operands.back());
    if (!fold) continue;
    for (const NodeId part : {fold->exponentials, fold->reciprocal, fold->softmax, id}) {
      folds.emplace(part, *fold);
    }
    if (fold->gain) folds.emplace(fold->gain->scores, *fold);
  }
  return folds;
}

NodeId AppendExponentials(Graph& graph, Node node, const Fold& fold) {
  node.kind = Map{ScalarOp::kScaledExp};
  for (const double constant : {fold.gain ? fold.gain->factor : 1, fold.shrinkage}) {
    const Fill fill{Scalar(constant).CastTo(node.type.dtype)};
    node.operands.push_back(graph.Append({fill, node.type, {}, node.origin}));
  }
  return graph.Append(std::move(node));
}

}  // namespace

void FoldSoftmaxScales(Graph& graph) {
  const std::map<NodeId, Fold> folds = FindFolds(graph);
  if (folds.empty()) return;
  Graph folded;
  std::map<NodeId, NodeId> new_reciprocals;
  ReplaceNodes(graph, [&](NodeId id) {
    Node node = graph.nodes[id];
    if (!folds.contains(id)) return folded.Append(std::move(node));
    const Fold& fold = folds.at(id);
    if (id == fold.softmax) return node.operands.front();
    if (id == fold.reciprocal) return new_reciprocals[id] = folded.Append(std::move(node));
    if (id == fold.exponentials) return AppendExponentials(folded, std::move(node), fold);
    if (fold.gain && id == fold.gain->scores) return node.operands[fold.gain->unscaled];
    const NodeId scales =
        folded.Append({fold.scales, node.type, {new_reciprocals.at(fold.reciprocal)}, node.origin});
    const NodeId sums = folded.Append(node);
    return folded.Append({Map{ScalarOp::kMul}, node.type, {sums, scales}, node.origin});
  });
  graph.nodes = std::move(folded.nodes);
  Simplify(graph);
}

}  // namespace cinn::prim
