#include "cinn/prim/rewrites.h"

namespace cinn::prim {
namespace {

NodeId ComposeView(Graph& graph, NodeId id) {
  Node& node = graph.nodes[id];
  View* view = std::get_if<View>(&node.kind);
  if (view == nullptr) return id;

  const Node& operand = graph.nodes[node.operands.front()];
  if (const auto* fill = operand.As<Fill>()) {
    node.kind = *fill;
    node.operands.clear();
    return id;
  }
  if (const auto* inner = operand.As<View>()) {
    std::vector<Index> composed = Apply(*inner, view->coordinates);
    if (!IsTooIntricate(composed)) {
      view->coordinates = std::move(composed);
      node.operands = operand.operands;
    }
  }
  const NodeId source = node.operands.front();
  const bool moves_nothing =
      graph.nodes[source].type == node.type && view->coordinates == AxisVariables(node.type.shape);
  return moves_nothing ? source : id;
}

}  // namespace

void ComposeViews(Graph& graph) {
  ReplaceNodes(graph, [&](NodeId id) { return ComposeView(graph, id); });
}

}  // namespace cinn::prim
