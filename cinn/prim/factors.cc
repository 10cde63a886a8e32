#include "cinn/prim/factors.h"

#include <algorithm>

#include "cinn/common/arithmetic.h"

namespace cinn::prim {
namespace {

// How many neighbours along `axis` show the same elements, as heads that share their keys do.
int64_t Sharing(const Index& offset, int axis, int64_t extent) {
  const Index variable = Index::Variable(axis, extent);
  for (const auto& [atom, stride] : offset.terms()) {
    if (atom->kind != Atom::Kind::kFloorDiv || atom->operand != variable) continue;
    if (offset.Substitute(axis, variable / atom->bound * atom->bound) == offset) return atom->bound;
  }
  return 1;
}

// Returns a view of the copy that shows what `view` does.
NodeId AppendCopy(Graph& graph, Node view, const std::vector<int>& order) {
  const Index offset = OffsetInSource(graph, view);
  const std::vector<Index> variables = AxisVariables(view.type.shape);
  std::vector<Index> in_view(variables.size());
  std::vector<Index> in_copy;
  Node copy{.type = {view.type.dtype, {}}, .operands = view.operands, .origin = view.origin};
  for (const int axis : order) {
    const int64_t sharing = Sharing(offset, axis, view.type.shape[axis]);
    const int64_t extent = CeilDiv(view.type.shape[axis], sharing);
    in_view[axis] = Index::Variable(copy.type.rank(), extent) * sharing;
    in_copy.push_back(variables[axis] / sharing);
    copy.type.shape.push_back(extent);
  }
  copy.kind = View{Apply(*view.As<View>(), in_view)};
  copy.is_stored = true;
  view.kind = View{std::move(in_copy)};
  view.operands = {graph.Append(std::move(copy))};
  return graph.Append(std::move(view));
}

}  // namespace

bool IsProductOfViews(const Graph& graph, const Node& node) {
  return node.As<Contract>() != nullptr && std::ranges::all_of(node.operands, [&](NodeId id) {
           return graph.nodes[id].As<View>() != nullptr;
         });
}

Index OffsetInSource(const Graph& graph, const Node& view) {
  return Flatten(view.As<View>()->coordinates, graph.nodes[view.operands.front()].type.shape);
}

Shape WithoutRepeats(const Node& view) {
  Shape shape = view.type.shape;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const auto varies = [&](const Index& index) { return index.DependsOn(axis); };
    if (std::ranges::none_of(view.As<View>()->coordinates, varies)) shape[axis] = 1;
  }
  return shape;
}

int64_t Repeats(const Node& view) {
  return view.type.num_elements() / NumElements(WithoutRepeats(view));
}

void StoreCopies(Graph& graph, const std::map<NodeId, std::vector<int>>& orders) {
  if (orders.empty()) return;
  Graph copied;
  ReplaceNodes(graph, [&](NodeId id) {
    const Node& node = graph.nodes[id];
    return orders.contains(id) ? AppendCopy(copied, node, orders.at(id)) : copied.Append(node);
  });
  graph.nodes = std::move(copied.nodes);
  Verify(graph);
}

}  // namespace cinn::prim
