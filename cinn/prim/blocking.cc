#include "cinn/prim/blocking.h"

#include <algorithm>
#include <numeric>

#include "cinn/common/limits.h"

namespace cinn::prim {
namespace {

// A block is a few whole vectors, as a panel is.
constexpr int64_t kMinWidth = 8;
constexpr int64_t kMaxWidth = 80;

// Of a view, in its operand.
Index OffsetOf(const Graph& graph, const Node& view) {
  return Flatten(view.As<View>()->coordinates, graph.nodes[view.operands.front()].type.shape);
}

bool MovesNothing(const Blocking& blocking, const Shape& shape) {
  return NumElements(Shape(shape.begin() + blocking.axis + 1, shape.end())) == 1;
}

// The same blocks in the result of a node that drops `reduced`.
std::optional<Blocking> After(const Blocking& blocking, const Axes& reduced) {
  const auto next = std::ranges::lower_bound(reduced, blocking.axis);
  if (next != reduced.end() && *next == blocking.axis) return std::nullopt;
  return Blocking{blocking.axis - static_cast<int>(next - reduced.begin()), blocking.width};
}

// The columns of a contraction's constant panels, as blocks of its result.
std::optional<Blocking> ColumnsOf(const Graph& graph, const Node& contraction) {
  for (const int factor : {1, 0}) {
    const Node& panels = graph.nodes[contraction.operands[factor]];
    const Node& other = graph.nodes[contraction.operands[1 - factor]];
    if (panels.As<View>() == nullptr || other.As<View>() == nullptr) continue;
    if (graph.nodes[panels.operands.front()].As<Literal>() == nullptr) continue;
    const Index offset = OffsetOf(graph, panels);
    for (int axis = 0; axis < panels.type.rank(); ++axis) {
      const int64_t width = panels.type.shape[axis];
      if (offset.Stride(axis) != 1 || width % kMinWidth != 0 || width > kMaxWidth) continue;
      if (OffsetOf(graph, other).DependsOn(axis)) continue;
      return After({axis, width}, *contraction.reduced_axes());
    }
  }
  return std::nullopt;
}

// The blocks of a view that shows whole blocks of its operand.
std::optional<Blocking> Through(const Node& view, const Blocking& operand) {
  const Shape& shape = view.type.shape;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] % operand.width != 0) continue;
    const Blocking blocking{axis, operand.width};
    const std::vector<Index> position = AxisVariables(blocking.Of(shape));
    std::vector<Index> source = operand.Split(Apply(*view.As<View>(), blocking.Join(position)));
    if (source.back() != position.back()) continue;
    source.pop_back();
    const auto moves = [&](const Index& index) { return index.DependsOn(view.type.rank()); };
    if (std::ranges::none_of(source, moves)) return blocking;
  }
  return std::nullopt;
}

// Other widths would leave divisions in the indices of `node`.
bool CanBeReadTogether(const Node& node, const Blocking& first, const Blocking& second) {
  const auto [narrow, wide] = std::minmax(first.width, second.width);
  return first.axis == second.axis &&
         (node.As<Map>() != nullptr ? wide % narrow == 0 : wide == narrow);
}

// Values that are computed from each other form a group, up to the next contractions. A kernel
// that mixed the two orders would have to transpose, so a group is in blocks whole or not at all.
class Chooser {
 public:
  explicit Chooser(const Graph& graph)
      : graph_(graph),
        blockings_(graph.nodes.size()),
        is_uniform_(graph.nodes.size()),
        leaders_(graph.nodes.size()),
        needs_plain_order_(graph.nodes.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
  }

  std::vector<std::optional<Blocking>> Choose() && {
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
      if (graph_.nodes[id].As<Contract>() != nullptr) {
        VisitContraction(id);
      } else {
        Visit(id);
      }
    }
    for (const NodeId output : graph_.outputs) AskForPlainOrder(output);
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
      if (needs_plain_order_[LeaderOf(id)]) blockings_[id].reset();
    }
    return std::move(blockings_);
  }

 private:
  bool IsReordered(NodeId id) const {
    return blockings_[id] && !MovesNothing(*blockings_[id], graph_.nodes[id].type.shape);
  }

  NodeId LeaderOf(NodeId id) {
    while (leaders_[id] != id) id = leaders_[id] = leaders_[leaders_[id]];
    return id;
  }

  void AskForPlainOrder(NodeId id) {
    if (IsReordered(id)) needs_plain_order_[LeaderOf(id)] = true;
  }

  void JoinGroups(NodeId first, NodeId second) {
    const NodeId kept = LeaderOf(first);
    const NodeId joined = LeaderOf(second);
    leaders_[joined] = kept;
    if (needs_plain_order_[joined]) needs_plain_order_[kept] = true;
  }

  // Beside constant panels, the other factor is read one scalar at a time, in any order.
  void VisitContraction(NodeId id) {
    const Node& node = graph_.nodes[id];
    const std::optional<Blocking> columns = ColumnsOf(graph_, node);
    for (const NodeId operand : node.operands) {
      if (!IsReordered(operand)) continue;
      const bool sums_channels = !After(*blockings_[operand], *node.reduced_axes());
      if (!columns || !sums_channels) AskForPlainOrder(operand);
    }
    if (!columns || MovesNothing(*columns, node.type.shape)) return;
    if (graph_.nodes[node.operands.front()].type.rank() < kMaxRank) blockings_[id] = columns;
  }

  void Visit(NodeId id) {
    const Node& node = graph_.nodes[id];
    const bool maps_uniform_values =
        node.As<Map>() != nullptr &&
        std::ranges::all_of(node.operands, [&](NodeId operand) { return is_uniform_[operand]; });
    is_uniform_[id] = node.As<Fill>() != nullptr || maps_uniform_values;
    if (const std::optional<Blocking> shared = SharedByOperands(node)) {
      if (node.type.rank() < kMaxRank) blockings_[id] = ResultOf(node, *shared);
    }
    for (const NodeId operand : node.operands) {
      if (!blockings_[id]) {
        AskForPlainOrder(operand);
      } else if (IsReordered(operand)) {
        JoinGroups(operand, id);
      }
    }
  }

  // Blocks in which every operand can be read as whole vectors, if some operand is reordered.
  std::optional<Blocking> SharedByOperands(const Node& node) const {
    std::optional<Blocking> shared;
    for (const NodeId operand : node.operands) {
      if (!IsReordered(operand)) continue;
      const Blocking& own = *blockings_[operand];
      if (shared && !CanBeReadTogether(node, *shared, own)) return std::nullopt;
      if (!shared || own.width < shared->width) shared = own;
    }
    const auto suits = [&](NodeId operand) {
      return IsReordered(operand) || IsDenseAlong(operand, *shared);
    };
    return shared && std::ranges::all_of(node.operands, suits) ? shared : std::nullopt;
  }

  // As a bias is.
  bool IsDenseAlong(NodeId id, const Blocking& blocking) const {
    const Node& node = graph_.nodes[id];
    const int axis = blocking.axis;
    if (axis >= node.type.rank() || node.type.shape[axis] % blocking.width != 0) return false;
    if (node.As<View>() == nullptr) return is_uniform_[id];
    const Index offset = OffsetOf(graph_, node);
    return offset.IsLinearIn(axis) && (offset.Stride(axis) == 0 || offset.Stride(axis) == 1);
  }

  std::optional<Blocking> ResultOf(const Node& node, const Blocking& operands) const {
    if (node.As<Map>() != nullptr || node.As<Concat>() != nullptr) return operands;
    if (node.As<View>() != nullptr) return Through(node, operands);
    if (const auto* reduce = node.As<Reduce>()) return After(operands, reduce->axes);
    if (node.As<Overlay>() == nullptr) return std::nullopt;
    const Shape& patch = graph_.nodes[node.operands.back()].type.shape;
    if (patch[operands.axis] != node.type.shape[operands.axis]) return std::nullopt;
    return operands;
  }

  const Graph& graph_;
  std::vector<std::optional<Blocking>> blockings_;
  std::vector<bool> is_uniform_;
  std::vector<NodeId> leaders_;          // Each leads towards the one that stands for its group.
  std::vector<bool> needs_plain_order_;  // By leader.
};

}  // namespace

Shape Blocking::Of(Shape plain) const {
  plain[axis] /= width;
  plain.push_back(width);
  return plain;
}

std::vector<Index> Blocking::Split(std::vector<Index> position) const {
  position.push_back(position[axis] % width);
  position[axis] = position[axis] / width;
  return position;
}

std::vector<Index> Blocking::Join(std::vector<Index> position) const {
  position[axis] = position[axis] * width + position.back();
  position.pop_back();
  return position;
}

Blocking Blocking::Before(const Axes& reduced) const {
  Blocking before = *this;
  for (const int64_t dropped : reduced) before.axis += dropped <= before.axis ? 1 : 0;
  return before;
}

std::vector<std::optional<Blocking>> ChooseBlockings(const Graph& graph) {
  return Chooser(graph).Choose();
}

}  // namespace cinn::prim
