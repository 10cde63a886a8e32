#include "cinn/prim/rewrites.h"

namespace cinn::prim {

std::vector<bool> NeededNodes(const Graph& graph) {
  std::vector<bool> is_needed(graph.nodes.size());
  for (const NodeId output : graph.outputs) is_needed[output] = true;
  for (size_t id = graph.nodes.size(); id-- > 0;) {
    if (!is_needed[id]) continue;
    for (const NodeId operand : graph.nodes[id].operands) is_needed[operand] = true;
  }
  return is_needed;
}

void RemoveDead(Graph& graph) {
  const std::vector<bool> is_needed = NeededNodes(graph);
  std::vector<Node> kept;
  ReplaceNodes(graph, [&](NodeId id) {
    if (is_needed[id]) kept.push_back(std::move(graph.nodes[id]));
    return static_cast<NodeId>(kept.size()) - 1;
  });
  graph.nodes = std::move(kept);
}

}  // namespace cinn::prim
