#include "cinn/prim/constants.h"

#include <algorithm>
#include <map>

#include "cinn/prim/rewrites.h"

namespace cinn::prim {
namespace {

constexpr int64_t kVaries = -1;
constexpr NodeId kUnplaced = -1;

// So few elements are worth keeping, however small the literals behind them.
constexpr int64_t kFewElements = 1024;

// Bounds all folded values together, against all literals. Bytes may become float32 panels in two
// orders, one of them for a gradient.
constexpr int64_t kMaxGrowth = 8;

// With few rows a product is bound by memory, unless its weights stay in the cache.
constexpr int64_t kMinRowsToWiden = 8;
constexpr int64_t kMaxBytesForOneRow = int64_t{2} << 20;

// When the nodes that depend on their order may be computed.
enum class Sums : uint8_t { kAnyTime, kInCalls };

// For each node, kVaries or the size of the literals that it depends on.
struct Origins {
  Origins(const Graph& graph, Sums sums)
      : elements(graph.nodes.size(), kVaries), bytes(graph.nodes.size(), kVaries) {
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
      const Node& node = graph.nodes[id];
      const bool varies = node.As<Input>() != nullptr || node.As<RandomKey>() != nullptr ||
                          node.As<CheckIndex>() != nullptr ||
                          (sums == Sums::kInCalls && node.depends_on_order());
      if (varies || std::ranges::any_of(node.operands, [&](NodeId one) { return Varies(one); })) {
        continue;
      }
      const bool is_literal = node.As<Literal>() != nullptr;
      elements[id] = is_literal ? node.type.num_elements() : 0;
      bytes[id] = is_literal ? node.type.num_bytes() : 0;
      all_bytes += bytes[id];
      all_elements += elements[id];
      const auto combine = [&](int64_t a, int64_t b, int64_t all) {
        return node.As<Concat>() != nullptr ? std::min(a + b, all) : std::max(a, b);
      };
      for (const NodeId operand : node.operands) {
        elements[id] = combine(elements[id], elements[operand], all_elements);
        bytes[id] = combine(bytes[id], bytes[operand], all_bytes);
      }
    }
  }

  bool Varies(NodeId id) const { return bytes[id] == kVaries; }

  std::vector<int64_t> elements;
  std::vector<int64_t> bytes;
  int64_t all_elements = 0;
  int64_t all_bytes = 0;
};

struct Parts {
  Graph ahead;  // For compile time.
  Graph rest;   // For calls.
  bool repeat_a_sum;
};

class Splitter {
 public:
  Splitter(const Graph& whole, const PanelWidth& panel_width, Sums sums)
      : whole_(whole),
        panel_width_(panel_width),
        origins_(whole, sums),
        spare_bytes_(kMaxGrowth * origins_.all_bytes),
        ahead_{.nodes = whole.nodes},
        rest_{.inputs = whole.inputs},
        places_(whole.nodes.size()) {}

  Parts Split() && {
    const std::vector<Fate> fates = ChooseFates();
    for (NodeId id = 0; id < whole_.nodes.size(); ++id) {
      if (fates[id] == Fate::kFolded) places_[id] = Import(id);
      if (fates[id] != Fate::kKept) continue;
      const auto packing = packings_.find(id);
      places_[id] = packing == packings_.end() ? Keep(whole_.nodes[id])
                                               : KeepPacked(whole_.nodes[id], packing->second);
    }
    for (const NodeId output : whole_.outputs) rest_.outputs.push_back(places_[output]);
    const bool repeat_a_sum = RepeatsASum(fates);
    return {std::move(ahead_), std::move(rest_), repeat_a_sum};
  }

 private:
  enum class Fate : uint8_t { kUnused, kFolded, kKept };

  bool TrySpending(const TensorType& type) {
    if (type.num_bytes() > spare_bytes_) return false;
    spare_bytes_ -= type.num_bytes();
    return true;
  }

  // A view costs nothing in a call, so its operand is folded instead.
  bool TryFolding(NodeId id) {
    const Node& node = whole_.nodes[id];
    if (origins_.bytes[id] <= 0 || node.operands.empty() || node.As<View>() != nullptr)
      return false;
    return node.type.num_elements() <= kFewElements ||
           (node.type.num_bytes() <= origins_.bytes[id] && TrySpending(node.type));
  }

  bool IsWorthPacking(const Packing& packing, NodeId weights) const {
    const TensorType& panels = packing.panels.type;
    if (panels.num_elements() > origins_.elements[weights]) return false;
    if (panels.num_bytes() > origins_.bytes[weights]) return packing.rows >= kMinRowsToWiden;
    return packing.rows > 1 || panels.num_bytes() <= kMaxBytesForOneRow;
  }

  std::optional<Packing> TryPacking(const Node& node) {
    if (node.As<Contract>() == nullptr) return std::nullopt;
    for (const int factor : {1, 0}) {
      const NodeId weights = node.operands[factor];
      if (origins_.bytes[weights] <= 0) continue;
      std::optional<Packing> packing = PlanPacking(whole_, node, factor, panel_width_);
      if (!packing || !IsWorthPacking(*packing, weights)) continue;
      // The steps of a recurrence share one copy of their weights.
      const std::string key = StructuralKey(packing->panels);
      if (!panels_.contains(key) && !TrySpending(packing->panels.type)) continue;
      panels_.try_emplace(key, kUnplaced);
      return packing;
    }
    return std::nullopt;
  }

  std::vector<Fate> ChooseFates() {
    std::vector<Fate> fates(whole_.nodes.size(), Fate::kUnused);
    // A call writes its outputs in any case.
    for (const NodeId output : whole_.outputs) fates[output] = Fate::kKept;
    for (auto id = static_cast<NodeId>(whole_.nodes.size()) - 1; id >= 0; --id) {
      if (fates[id] != Fate::kKept) continue;
      std::vector<NodeId> read = whole_.nodes[id].operands;
      if (std::optional<Packing> packing = TryPacking(whole_.nodes[id])) {
        read = packing->other.operands;
        packings_.emplace(id, *std::move(packing));
      }
      for (const NodeId operand : read) {
        if (fates[operand] != Fate::kUnused) continue;
        fates[operand] = TryFolding(operand) ? Fate::kFolded : Fate::kKept;
      }
    }
    return fates;
  }

  bool RepeatsASum(const std::vector<Fate>& fates) const {
    const std::vector<bool> is_ahead = NeededNodes(ahead_);
    for (NodeId id = 0; id < whole_.nodes.size(); ++id) {
      const bool is_in_both = fates[id] == Fate::kKept && is_ahead[id];
      if (is_in_both && whole_.nodes[id].depends_on_order()) return true;
    }
    return false;
  }

  NodeId Keep(Node node) {
    for (NodeId& operand : node.operands) operand = places_[operand];
    return rest_.Append(std::move(node));
  }

  // Passes a node of the graph for compile time to the one for calls.
  NodeId Import(NodeId id) {
    const Node& node = ahead_.nodes[id];
    ahead_.outputs.push_back(id);
    rest_.inputs.push_back(node.type);
    return rest_.Append(
        {Input{static_cast<int>(rest_.inputs.size()) - 1}, node.type, {}, node.origin});
  }

  // A literal that is already laid out as the panels is read where it is.
  NodeId PlacePanels(Node panels) {
    const Node& source = whole_.nodes[panels.operands.front()];
    if (source.As<Literal>() != nullptr && IsReshape(whole_, panels)) {
      panels.operands = {rest_.Append(source)};
      return rest_.Append(std::move(panels));
    }
    return Import(ahead_.Append(std::move(panels)));
  }

  NodeId KeepPacked(const Node& original, Packing packing) {
    NodeId& panels = panels_.at(StructuralKey(packing.panels));
    if (panels == kUnplaced) panels = PlacePanels(std::move(packing.panels));
    packing.packed.operands = {panels};
    packing.contraction.operands = {Keep(std::move(packing.other)),
                                    rest_.Append(std::move(packing.packed))};
    const Shape split = packing.contraction.type.shape;
    const Shape& shape = original.type.shape;
    const NodeId sums = rest_.Append(std::move(packing.contraction));
    const View joined{Unflatten(Flatten(AxisVariables(shape), shape), split)};
    return rest_.Append({joined, original.type, {sums}, original.origin});
  }

  const Graph& whole_;
  const PanelWidth& panel_width_;
  Origins origins_;
  int64_t spare_bytes_;
  Graph ahead_;
  Graph rest_;
  std::vector<NodeId> places_;  // In rest_.
  std::map<NodeId, Packing> packings_;
  std::map<std::string, NodeId> panels_;  // In rest_, by their keys.
};

}  // namespace

Graph SplitOffConstants(Graph& graph, const PanelWidth& panel_width) {
  const auto is_literal = [](const Node& node) { return node.As<Literal>() != nullptr; };
  if (std::ranges::none_of(graph.nodes, is_literal)) return {};
  Parts parts = Splitter(graph, panel_width, Sums::kAnyTime).Split();
  if (parts.repeat_a_sum) parts = Splitter(graph, panel_width, Sums::kInCalls).Split();
  RemoveDead(parts.ahead);
  Simplify(parts.rest);
  graph = std::move(parts.rest);
  return std::move(parts.ahead);
}

void BindConstants(Graph& graph, const std::vector<Tensor>& values) {
  const size_t first = graph.inputs.size() - values.size();
  for (Node& node : graph.nodes) {
    const auto* input = node.As<Input>();
    if (input == nullptr || input->position < first) continue;
    node.kind = Literal{values[input->position - first]};
  }
  graph.inputs.resize(first);
}

}  // namespace cinn::prim
