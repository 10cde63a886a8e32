#include "cinn/prim/long_attention.h"

#include <algorithm>
#include <ranges>

#include "cinn/prim/attention.h"

namespace cinn::prim {
namespace {

// One task takes fewer queries than this whole, and packs their head only once.
constexpr int64_t kMinQueries = 256;

// The factor's axes with the heads first. None if each head is ready in one piece already.
std::optional<std::vector<int>> OrderOfHeads(const Graph& graph, const Factor& factor) {
  const Node& view = graph.nodes[factor.In(graph)];
  const Index offset = OffsetInSource(graph, view);
  const Shape own = WithoutRepeats(view);
  const Shape other = WithoutRepeats(graph.nodes[factor.other().In(graph)]);
  const int64_t summed = graph.nodes[factor.product].reduced_axes()->front();
  std::vector<int> order;
  std::vector<int> in_head;
  for (int axis = 0; axis < own.size(); ++axis) {
    if (own[axis] > 1) (other[axis] > 1 && axis != summed ? order : in_head).push_back(axis);
  }
  std::ranges::sort(in_head, {},
                    [&](int axis) { return std::pair(-std::abs(offset.Stride(axis)), axis); });

  bool is_ready = graph.nodes[view.operands.front()].As<Map>() == nullptr;
  int64_t stride = 1;
  for (const int axis : std::views::reverse(in_head)) {
    is_ready = is_ready && offset.Stride(axis) == stride;
    stride *= own[axis];
  }
  if (is_ready) return std::nullopt;
  order.insert(order.end(), in_head.begin(), in_head.end());
  return order;
}

}  // namespace

void PrepareLongAttention(Graph& graph) {
  std::map<NodeId, std::vector<int>> orders;
  const auto consider = [&](const Factor& factor) {
    if (const auto order = OrderOfHeads(graph, factor)) orders.emplace(factor.In(graph), *order);
  };
  for (const Attention& attention : FindAttention(graph)) {
    if (Repeats(graph.nodes[attention.values.In(graph)]) < kMinQueries) continue;
    consider(attention.values);
    if (!attention.keys) continue;
    consider(*attention.keys);
    std::get<Contract>(graph.nodes[attention.keys->product].kind).keys = attention.keys->position;
  }
  StoreCopies(graph, orders);
}

}  // namespace cinn::prim
