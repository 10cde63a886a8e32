#include "cinn/fusion/roots.h"

#include <algorithm>
#include <memory>

#include "cinn/fusion/kernel.h"
#include "cinn/prim/sources.h"

namespace cinn::fusion {
namespace {

using prim::Node;
using prim::NodeId;

// A value this cheap is computed again rather than stored: it is no dearer than loading it back.
constexpr int kMaxRepeatedCost = 4;

// Leaves room in a kernel for neighbouring stages.
constexpr int kMaxStageCost = kMaxKernelCost * 3 / 4;

// The work of computing one element from values that will be in memory.
struct Cone {
  int cost = 0;
  int full_loads = 0;  // Loads that a broadcast does not keep in cache.

  bool is_cheap() const { return cost <= kMaxRepeatedCost && full_loads <= 1; }
};

int64_t NumAtoms(const std::vector<Index>& coordinates) {
  int64_t sum = 0;
  for (const Index& index : coordinates) sum += index.size();
  return sum;
}

// What the consumers seen so far ask of a node.
struct Demand {
  NodeId stage = -1;                                      // The root of the first consumer.
  std::shared_ptr<const std::vector<Index>> coordinates;  // The most intricate of theirs.
  bool is_conflicting = false;  // Others ask in another stage, or at other coordinates.
  double evaluations = 0;       // If it were computed in place for all of them.
  bool is_partial = false;      // They may leave out some elements.

  void Add(const Demand& other) {
    if (stage < 0) {
      *this = other;
      return;
    }
    is_partial = is_partial && other.is_partial;
    const bool agrees = !is_conflicting && !other.is_conflicting && stage == other.stage &&
                        (coordinates == other.coordinates || *coordinates == *other.coordinates);
    if (agrees) return;
    is_conflicting = true;
    evaluations += other.evaluations;
    if (NumAtoms(*other.coordinates) > NumAtoms(*coordinates)) coordinates = other.coordinates;
  }
};

// Sure only of views that reorder and broadcast the elements.
bool ShowsAll(const prim::View& view, const Shape& operand) {
  const Index offset = Flatten(view.coordinates, operand);
  std::vector<Index::Term> digits = offset.terms();
  std::ranges::sort(digits, {}, [](const Index::Term& term) { return std::abs(term.coefficient); });
  int64_t shown = 1;
  for (const auto& [atom, stride] : digits) {
    if (!atom->is_variable() || std::abs(stride) != shown) return false;
    shown *= atom->bound;
  }
  return shown == NumElements(operand);
}

// Whether it is a view whose divisions, on top of those in `position`, would be too many. Their
// numbers multiply.
bool CompoundsIntricacy(const Node& node, const std::vector<Index>& position) {
  const auto* view = node.As<prim::View>();
  if (view == nullptr) return false;
  const bool is_linear = std::ranges::all_of(
      position, [](const Index& index) { return index.size() == std::ssize(index.terms()); });
  return !is_linear && prim::IsTooIntricate(prim::Apply(*view, position));
}

class RootChooser {
 public:
  explicit RootChooser(const prim::Graph& graph)
      : nodes_(graph.nodes),
        is_root_(nodes_.size()),
        cones_(nodes_.size()),
        demands_(nodes_.size()),
        stage_costs_(nodes_.size()),
        stage_conditions_(nodes_.size()) {
    for (const NodeId output : graph.outputs) is_root_[output] = true;
    for (NodeId id = 0; id < nodes_.size(); ++id) {
      const Node& node = nodes_[id];
      const auto* call = node.As<prim::Call>();
      if (node.is_stored || call != nullptr || node.reduced_axes() != nullptr ||
          IsWrittenInParts(node)) {
        is_root_[id] = true;
      }
      if (call == nullptr) continue;
      for (const NodeId operand : SeenOperands(node)) is_root_[operand] = true;
    }
  }

  std::vector<bool> Choose() && {
    MeasureCones();
    // Consumers come first, so a node's demand is complete by the time it is decided.
    for (NodeId id = static_cast<NodeId>(nodes_.size()) - 1; id >= 0; --id) {
      if (IsGiven(nodes_[id])) is_root_[id] = false;
      if (nodes_[id].operands.empty()) continue;
      is_root_[id] = is_root_[id] || ShouldStore(id);
      PassDemandOn(id);
    }
    return std::move(is_root_);
  }

 private:
  bool Enlarges(const Node& node) const {
    return node.As<prim::View>() != nullptr &&
           node.type.num_elements() > nodes_[node.operands.front()].type.num_elements();
  }

  static int OwnCost(const Node& node) {
    // Neither is cheap: repeated under a window or a broadcast, its loads would be scattered.
    if (node.As<prim::Gather>() != nullptr || prim::HasSources(node)) return kMaxRepeatedCost + 1;
    const auto* map = node.As<prim::Map>();
    return map != nullptr ? Cost(map->op) : 1;
  }

  // At most so many.
  int NumConditions(const Node& node) const {
    if (node.As<prim::Concat>() != nullptr) return static_cast<int>(node.operands.size()) - 1;
    const auto* overlay = node.As<prim::Overlay>();
    if (overlay == nullptr) return 0;
    int count = 0;
    for (int axis = 0; axis < node.type.rank(); ++axis) {
      if (nodes_[node.operands.back()].type.shape[axis] == node.type.shape[axis]) continue;
      count += overlay->strides[axis] == 1 ? 2 : 3;
    }
    return count;
  }

  void MeasureCones() {
    std::vector<int> users(nodes_.size());
    for (const Node& node : nodes_) {
      for (const NodeId operand : DistinctOperands(node)) ++users[operand];
    }
    for (NodeId id = 0; id < nodes_.size(); ++id) {
      const Node& node = nodes_[id];
      if (node.operands.empty()) continue;
      Cone& cone = cones_[id];
      if (Enlarges(node)) {
        // What lies under a broadcast is either stored or cheap.
        const Cone& under = cones_[node.operands.front()];
        cone.cost = under.is_cheap() ? under.cost : 0;
        continue;
      }
      cone.cost = OwnCost(node);
      for (const NodeId operand : DistinctOperands(node)) {
        // A costly value with several users is stored as soon as one of them is repeated.
        const bool is_stored = is_root_[operand] || IsGiven(nodes_[operand]) ||
                               (users[operand] > 1 && !cones_[operand].is_cheap());
        const Cone part = is_stored ? Cone{.full_loads = 1} : cones_[operand];
        cone.cost = std::min(cone.cost + part.cost, kMaxKernelCost);
        cone.full_loads = std::min(cone.full_loads + part.full_loads, kMaxKernelCost);
      }
    }
  }

  static std::vector<NodeId> DistinctOperands(const Node& node) {
    std::vector<NodeId> operands = node.operands;
    std::ranges::sort(operands);
    operands.erase(std::unique(operands.begin(), operands.end()), operands.end());
    return operands;
  }

  bool ShouldStore(NodeId id) const {
    const Node& node = nodes_[id];
    const Demand& demand = demands_[id];
    if (prim::IsTooIntricate(*demand.coordinates)) return true;
    // A bad index must raise whether or not the consumers come to look at it.
    if (demand.is_partial && node.As<prim::CheckIndex>() != nullptr) return true;
    // Storing a broadcast would take more memory than storing its operand.
    if (Enlarges(node)) return false;
    if (CompoundsIntricacy(node, *demand.coordinates)) return true;
    if (stage_costs_[demand.stage] >= kMaxStageCost) return true;
    const int conditions = NumConditions(node);
    if (conditions > 0 && stage_conditions_[demand.stage] + conditions > kMaxConditions)
      return true;
    if (cones_[id].is_cheap()) return false;
    // A single element is computed once, ahead of the loops.
    const auto elements = static_cast<double>(node.type.num_elements());
    return demand.is_conflicting || (elements > 1 && demand.evaluations >= 2 * elements);
  }

  static Demand WholeOf(NodeId stage, const Shape& domain) {
    return {.stage = stage,
            .coordinates = Share(prim::AxisVariables(domain)),
            .evaluations = static_cast<double>(NumElements(domain))};
  }

  void PassDemandOn(NodeId id) {
    const Node& node = nodes_[id];
    if (IsWrittenInParts(node)) {
      for (const NodeId part : node.operands) Ask(part, WholeOf(part, nodes_[part].type.shape));
      return;
    }
    Demand demand = std::move(demands_[id]);
    if (is_root_[id]) {
      const bool reduces = node.reduced_axes() != nullptr;
      demand = WholeOf(id, (reduces ? nodes_[node.operands.front()] : node).type.shape);
    }
    stage_costs_[demand.stage] += OwnCost(node);
    stage_conditions_[demand.stage] += NumConditions(node);
    if (prim::HasSources(node)) {
      AskSources(node, demand);
      return;
    }
    std::span<const NodeId> operands = node.operands;
    if (node.As<prim::Call>() != nullptr) {
      operands = operands.first(operands.size() - SeenOperands(node).size());
    } else if (const auto* view = node.As<prim::View>()) {
      demand.coordinates = Share(prim::Apply(*view, *demand.coordinates));
      demand.is_partial =
          demand.is_partial || !ShowsAll(*view, nodes_[operands.front()].type.shape);
    } else if (const auto* gather = node.As<prim::Gather>()) {
      AskTable(operands.front(), *gather, demand);
      operands = operands.subspan(1);
    }
    for (const NodeId operand : operands) Ask(operand, demand);
  }

  // Each source is computed for its share of the elements.
  void AskSources(const Node& node, const Demand& demand) {
    const bool is_overlay = node.As<prim::Overlay>() != nullptr;
    for (prim::Source& source : prim::AllSources(nodes_, node, *demand.coordinates)) {
      Demand part = demand;
      part.coordinates = Share(std::move(source.coordinates));
      part.evaluations *= static_cast<double>(nodes_[source.operand].type.num_elements()) /
                          static_cast<double>(node.type.num_elements());
      part.is_partial = part.is_partial || (is_overlay && source.operand == node.operands.front());
      Ask(source.operand, part);
    }
  }

  void AskTable(NodeId table, const prim::Gather& gather, Demand demand) {
    std::vector<Index> coordinates = prim::Apply({gather.coordinates}, *demand.coordinates);
    for (const int64_t axis : gather.axes) {
      coordinates[axis] = Index::Variable(next_data_variable_--, nodes_[table].type.shape[axis]);
    }
    demand.coordinates = Share(std::move(coordinates));
    demand.is_partial = true;
    Ask(table, demand);
  }

  void Ask(NodeId operand, const Demand& demand) {
    const bool is_new_load = IsGiven(nodes_[operand]) && demands_[operand].stage != demand.stage;
    if (is_new_load) stage_costs_[demand.stage] += kAccessCost;
    demands_[operand].Add(demand);
  }

  static std::shared_ptr<const std::vector<Index>> Share(std::vector<Index> coordinates) {
    return std::make_shared<const std::vector<Index>>(std::move(coordinates));
  }

  const std::vector<Node>& nodes_;
  std::vector<bool> is_root_;
  std::vector<Cone> cones_;
  std::vector<Demand> demands_;
  std::vector<int> stage_costs_;       // By root.
  std::vector<int> stage_conditions_;  // By root.
  int next_data_variable_ = -1;
};

}  // namespace

std::vector<bool> ChooseRoots(const prim::Graph& graph) { return RootChooser(graph).Choose(); }

bool IsGiven(const Node& node) {
  return node.As<prim::Input>() != nullptr || node.As<prim::Literal>() != nullptr ||
         node.As<prim::RandomKey>() != nullptr;
}

bool IsWrittenInParts(const Node& node) {
  const auto* concat = node.As<prim::Concat>();
  return concat != nullptr && concat->is_written_in_parts;
}

std::span<const NodeId> SeenOperands(const Node& call) {
  return std::span(call.operands)
      .subspan(std::get<prim::Call>(call.kind).updates_in_place() ? 1 : 0);
}

}  // namespace cinn::fusion
