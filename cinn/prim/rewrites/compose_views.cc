#include <optional>

#include "cinn/prim/rewrites.h"
#include "cinn/prim/sources.h"

namespace cinn::prim {
namespace {

// Without a bound, reading back each piece of a long chain of assignments would take quadratic
// time.
constexpr int kMaxDepth = 64;

// What `view` shows of `operand`, as a view of one of that node's own operands.
std::optional<Source> LookThrough(const Graph& graph, const Node& operand, const View& view) {
  if (const auto* inner = operand.As<View>()) {
    return Source{operand.operands.front(), Apply(*inner, view.coordinates)};
  }
  if (!HasSources(operand)) return std::nullopt;
  std::vector<Source> sources = PossibleSources(graph.nodes, operand, view.coordinates);
  if (sources.size() > 1) return std::nullopt;
  return std::move(sources.front());
}

NodeId ComposeView(Graph& graph, NodeId id) {
  Node& node = graph.nodes[id];
  View* view = std::get_if<View>(&node.kind);
  if (view == nullptr) return id;

  for (int depth = 0; depth < kMaxDepth; ++depth) {
    std::optional<Source> inner = LookThrough(graph, graph.nodes[node.operands.front()], *view);
    if (!inner || IsTooIntricate(inner->coordinates)) break;
    view->coordinates = std::move(inner->coordinates);
    node.operands = {inner->operand};
  }
  if (const auto* fill = graph.nodes[node.operands.front()].As<Fill>()) {
    node.kind = *fill;
    node.operands.clear();
    return id;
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
