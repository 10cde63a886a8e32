#include "cinn/prim/padded_terms.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "cinn/prim/sources.h"

namespace cinn::prim {
namespace {

// Along an axis. A thinner border saves less than the tests for it cost.
constexpr int64_t kMaxCellsForEachPadded = 64;

bool SeldomFails(const Index& condition) {
  const Range range = condition.range();
  return (range.max + 1) * kMaxCellsForEachPadded < range.max - range.min + 1;
}

bool IsPaddedWithZeros(const Graph& graph, const Node& node) {
  if (node.As<Overlay>() == nullptr) return false;
  const auto* fill = graph.nodes[node.operands.front()].As<Fill>();
  return fill != nullptr && fill->value.ToDouble() == 0;
}

template <typename Float>
bool AreAllFinite(const Tensor& tensor) {
  return std::ranges::all_of(tensor.elements<Float>(), [](Float x) { return std::isfinite(x); });
}

bool IsFiniteLiteral(const Node& node) {
  const auto* literal = node.As<Literal>();
  if (literal == nullptr) return false;
  if (literal->data.data() == nullptr) return true;
  if (node.type.dtype == kFloat32) return AreAllFinite<float>(literal->data);
  return node.type.dtype == kFloat64 && AreAllFinite<double>(literal->data);
}

}  // namespace

void MarkPaddedTerms(Graph& graph) {
  std::map<NodeId, bool> known;
  const auto is_finite = [&](NodeId id) {
    const auto [entry, is_new] = known.try_emplace(id);
    if (is_new) entry->second = IsFiniteLiteral(graph.nodes[id]);
    return entry->second;
  };
  for (Node& node : graph.nodes) {
    auto* contract = std::get_if<Contract>(&node.kind);
    if (contract == nullptr) continue;
    for (const int factor : {0, 1}) {
      const Node& cells = graph.nodes[node.operands[factor]];
      const Node& weights = graph.nodes[node.operands[1 - factor]];
      if (cells.As<View>() == nullptr || weights.As<View>() == nullptr) continue;
      const Node& padded = graph.nodes[cells.operands.front()];
      if (!IsPaddedWithZeros(graph, padded)) continue;
      std::vector<Index> conditions =
          PossibleSources(graph.nodes, padded, cells.As<View>()->coordinates).front().conditions;
      std::erase_if(conditions, SeldomFails);
      if (!conditions.empty() && is_finite(weights.operands.front()))
        contract->conditions = std::move(conditions);
    }
  }
}

}  // namespace cinn::prim
