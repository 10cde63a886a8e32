#include "cinn/prim/channel_blocks.h"

#include <algorithm>
#include <utility>

#include "cinn/prim/blocking.h"
#include "cinn/prim/rewrites.h"

namespace cinn::prim {
namespace {

NodeId AppendBlockedView(Graph& graph, NodeId id, const Blocking& blocking) {
  const Node& node = graph.nodes[id];
  const Shape shape = blocking.Of(node.type.shape);
  const View view{blocking.Join(AxisVariables(shape))};
  return graph.Append({view, {node.type.dtype, shape}, {id}, node.origin});
}

// Computes `node` in blocks, and returns a view of that in the plain order.
NodeId AppendInBlocks(Graph& graph, Node node, const Blocking& blocking) {
  const Axes* reduced = node.reduced_axes();
  const Blocking of_operands = reduced != nullptr ? blocking.Before(*reduced) : blocking;
  for (NodeId& operand : node.operands) operand = AppendBlockedView(graph, operand, of_operands);
  if (auto* overlay = std::get_if<Overlay>(&node.kind)) {
    overlay->first.push_back(0);
    overlay->strides.push_back(1);
  }
  if (auto* concat = std::get_if<Concat>(&node.kind); concat && concat->axis == blocking.axis) {
    for (int64_t& start : concat->starts) start /= blocking.width;
  }
  Node plain{View{blocking.Split(AxisVariables(node.type.shape))}, node.type, {}, node.origin};
  node.type.shape = blocking.Of(node.type.shape);
  plain.operands = {graph.Append(std::move(node))};
  return graph.Append(std::move(plain));
}

}  // namespace

void KeepChannelsInBlocks(Graph& graph) {
  const std::vector<std::optional<Blocking>> blockings = ChooseBlockings(graph);
  if (std::ranges::none_of(blockings, &std::optional<Blocking>::has_value)) return;
  std::vector<Node> nodes = std::exchange(graph.nodes, {});
  std::vector<NodeId> places;
  places.reserve(nodes.size());
  for (Node& node : nodes) {
    const std::optional<Blocking>& blocking = blockings[places.size()];
    // Terms are taken in the order of the first factor, and the panels must be read in theirs.
    if (node.As<Contract>() != nullptr && blockings[node.operands.front()]) {
      std::ranges::reverse(node.operands);
    }
    for (NodeId& operand : node.operands) operand = places[operand];
    // A view needs no change. It is composed with those that cancel around it.
    const bool changes = blocking && node.As<View>() == nullptr;
    places.push_back(changes ? AppendInBlocks(graph, std::move(node), *blocking)
                             : graph.Append(std::move(node)));
  }
  for (NodeId& output : graph.outputs) output = places[output];
  ComposeViews(graph);
  RemoveDead(graph);
  Verify(graph);
}

}  // namespace cinn::prim
