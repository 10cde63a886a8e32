#include "cinn/prim/depthwise_filters.h"

#include <algorithm>

#include "cinn/prim/factors.h"

namespace cinn::prim {
namespace {

constexpr int64_t kMinChannels = 4;
// A copy gathers each tap once.
constexpr int64_t kMinUsesOfEachTap = 16;

// The filters' axes with the channels last. None if they are not such filters, or need no change.
std::optional<std::vector<int>> TurnedOrder(const Graph& graph, const Factor& factor) {
  const Node& filters = graph.nodes[factor.In(graph)];
  const Node& images = graph.nodes[factor.other().In(graph)];
  if (Repeats(filters) < kMinUsesOfEachTap || Repeats(images) > 1) return std::nullopt;
  const Axes& summed = *graph.nodes[factor.product].reduced_axes();
  const Shape own = WithoutRepeats(filters);
  std::vector<int> order;
  int channels = 0;  // The innermost axis of the results.
  for (int axis = 0; axis < own.size(); ++axis) {
    if (filters.type.shape[axis] > 1 && !std::ranges::binary_search(summed, axis)) channels = axis;
    if (own[axis] > 1) order.push_back(axis);
  }
  if (own[channels] < kMinChannels || OffsetInSource(graph, images).Stride(channels) != 1 ||
      std::abs(OffsetInSource(graph, filters).Stride(channels)) <= 1) {
    return std::nullopt;
  }
  std::erase(order, channels);
  order.push_back(channels);
  return order;
}

}  // namespace

void TurnDepthwiseFilters(Graph& graph) {
  std::map<NodeId, std::vector<int>> orders;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    if (!IsProductOfViews(graph, graph.nodes[id])) continue;
    for (const Factor& factor : {Factor{id, 0}, Factor{id, 1}}) {
      if (const auto order = TurnedOrder(graph, factor)) orders.emplace(factor.In(graph), *order);
    }
  }
  StoreCopies(graph, orders);
}

}  // namespace cinn::prim
