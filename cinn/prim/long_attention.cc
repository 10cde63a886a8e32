#include "cinn/prim/long_attention.h"

#include <algorithm>
#include <map>

#include "cinn/common/arithmetic.h"
#include "cinn/prim/attention.h"

namespace cinn::prim {
namespace {

// One task takes fewer queries than this whole, and packs their head only once.
constexpr int64_t kMinQueries = 256;

// A factor's elements without its repeats.
struct Head {
  Shape shape;
  Index offset;  // In its source.
  std::vector<int>
      batch;  // The axes along which the other factor varies too, but for the summed one.
  std::vector<int> matrix;  // The rest, from the largest stride to the smallest.
};

Head HeadOf(const Graph& graph, const Factor& factor) {
  const Node& view = graph.nodes[factor.In(graph)];
  Head head{.shape = WithoutRepeats(view),
            .offset = Flatten(view.As<View>()->coordinates,
                              graph.nodes[view.operands.front()].type.shape)};
  const Shape other = WithoutRepeats(graph.nodes[factor.other().In(graph)]);
  const int64_t summed = graph.nodes[factor.product].reduced_axes()->front();
  for (int axis = 0; axis < head.shape.size(); ++axis) {
    if (head.shape[axis] == 1) continue;
    (other[axis] > 1 && axis != summed ? head.batch : head.matrix).push_back(axis);
  }
  std::ranges::stable_sort(head.matrix, std::greater(),
                           [&](int axis) { return std::abs(head.offset.Stride(axis)); });
  return head;
}

bool IsContiguous(const Head& head) {
  int64_t stride = 1;
  for (auto axis = head.matrix.rbegin(); axis != head.matrix.rend(); ++axis) {
    if (head.offset.Stride(*axis) != stride) return false;
    stride *= head.shape[*axis];
  }
  return true;
}

// How many neighbours along `axis` show the same elements, as heads that share their keys do.
int64_t Sharing(const Head& head, int axis) {
  const Index variable = Index::Variable(axis, head.shape[axis]);
  for (const auto& [atom, stride] : head.offset.terms()) {
    if (atom->kind != Atom::Kind::kFloorDiv || atom->operand != variable) continue;
    const Index first_neighbour = variable / atom->bound * atom->bound;
    if (head.offset.Substitute(axis, first_neighbour) == head.offset) return atom->bound;
  }
  return 1;
}

// Returns a view of the copy that shows what `view` does.
NodeId AppendCompacted(Graph& graph, Node view, const Head& head) {
  const std::vector<Index> variables = AxisVariables(view.type.shape);
  std::vector<Index> in_view(variables.size());
  std::vector<Index> in_copy;
  Node copy{.type = {view.type.dtype, {}}, .operands = view.operands, .origin = view.origin};
  for (const std::vector<int>* axes : {&head.batch, &head.matrix}) {
    for (const int axis : *axes) {
      const int64_t sharing = Sharing(head, axis);
      const int64_t extent = CeilDiv(head.shape[axis], sharing);
      in_view[axis] = Index::Variable(copy.type.rank(), extent) * sharing;
      in_copy.push_back(variables[axis] / sharing);
      copy.type.shape.push_back(extent);
    }
  }
  copy.kind = View{Apply(*view.As<View>(), in_view)};
  copy.is_stored = true;
  view.kind = View{std::move(in_copy)};
  view.operands = {graph.Append(std::move(copy))};
  return graph.Append(std::move(view));
}

}  // namespace

void PrepareLongAttention(Graph& graph) {
  std::map<NodeId, Head> heads;
  const auto consider = [&](const Factor& factor) {
    const Node& view = graph.nodes[factor.In(graph)];
    Head head = HeadOf(graph, factor);
    const bool is_computed = graph.nodes[view.operands.front()].As<Map>() != nullptr;
    if (is_computed || !IsContiguous(head)) heads.emplace(factor.In(graph), std::move(head));
  };
  for (const Attention& attention : FindAttention(graph)) {
    if (Repeats(graph.nodes[attention.values.In(graph)]) < kMinQueries) continue;
    consider(attention.values);
    if (!attention.keys) continue;
    consider(*attention.keys);
    std::get<Contract>(graph.nodes[attention.keys->product].kind).keys = attention.keys->position;
  }
  if (heads.empty()) return;

  Graph compacted;
  ReplaceNodes(graph, [&](NodeId id) {
    const Node& node = graph.nodes[id];
    return heads.contains(id) ? AppendCompacted(compacted, node, heads.at(id))
                              : compacted.Append(node);
  });
  graph.nodes = std::move(compacted.nodes);
  Verify(graph);
}

}  // namespace cinn::prim
