#include "cinn/prim/attention.h"

#include <algorithm>

namespace cinn::prim {
namespace {

bool IsMatrixProduct(const Graph& graph, const Node& node) {
  return IsProductOfViews(graph, node) && node.reduced_axes()->size() == 1;
}

std::optional<Factor> FindKeys(const Graph& graph, const std::vector<int>& users, NodeId scores,
                               int axis) {
  const auto may_lead_to_product = [&](NodeId id) {
    const Node& node = graph.nodes[id];
    return users[id] == 1 && IsFloat(node.type.dtype) &&
           (node.As<Map>() != nullptr || node.As<Contract>() != nullptr);
  };
  NodeId id = scores;
  while (graph.nodes[id].As<Map>() != nullptr) {
    const std::vector<NodeId>& operands = graph.nodes[id].operands;
    const auto next = std::ranges::find_if(operands, may_lead_to_product);
    if (next == operands.end()) return std::nullopt;
    id = *next;
  }
  const Node& product = graph.nodes[id];
  if (!IsMatrixProduct(graph, product)) return std::nullopt;
  const int in_terms = axis + (product.reduced_axes()->front() <= axis ? 1 : 0);
  return Factor{id, WithoutRepeats(graph.nodes[product.operands.back()])[in_terms] > 1 ? 1U : 0U};
}

std::optional<Attention> Match(const Graph& graph, const std::vector<int>& users, Factor weights) {
  const std::vector<Node>& nodes = graph.nodes;
  const NodeId exponentials = nodes[weights.In(graph)].operands.front();
  const auto* map = nodes[exponentials].As<Map>();
  if (map == nullptr || map->op != ScalarOp::kScaledExp) return std::nullopt;
  const Node& differences = nodes[nodes[exponentials].operands.front()];
  const NodeId scores = differences.operands.front();
  const Node& maxima = nodes[differences.operands.back()];
  if (maxima.As<View>() == nullptr) return std::nullopt;
  const Axes* axes = nodes[maxima.operands.front()].reduced_axes();
  if (axes == nullptr || axes->size() != 1) return std::nullopt;
  const auto axis = static_cast<int>(axes->front());
  return Attention{FindKeys(graph, users, scores, axis), scores, axis, exponentials,
                   weights.other()};
}

}  // namespace

std::vector<Attention> FindAttention(const Graph& graph) {
  const std::vector<int> users = CountUsers(graph);
  std::vector<Attention> found;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    if (!IsMatrixProduct(graph, graph.nodes[id])) continue;
    std::optional<Attention> attention = Match(graph, users, {id, 0});
    if (!attention) attention = Match(graph, users, {id, 1});
    if (attention) found.push_back(*attention);
  }
  return found;
}

}  // namespace cinn::prim
