#include "cinn/prim/position_masks.h"

#include <cmath>

namespace cinn::prim {
namespace {

using Position = std::vector<Index>;

// float32 holds every whole number up to this.
constexpr int64_t kMaxMagnitude = int64_t{1} << 24;
// Bounds the time and the depth of the search.
constexpr int kMaxVisits = 64;

// Whether arithmetic in `dtype` gives these numbers without wrapping or rounding.
bool IsExact(const Range& range, DType dtype) {
  if (dtype == kBool || IsHalf(dtype)) return false;
  return range.min >= -kMaxMagnitude && range.max <= kMaxMagnitude &&
         static_cast<double>(range.min) >= Scalar::Lowest(dtype).ToDouble() &&
         static_cast<double>(range.max) <= Scalar::Highest(dtype).ToDouble();
}

std::optional<Index> AsIndex(const Scalar& value) {
  const double number = value.ToDouble();
  if (std::abs(number) > kMaxMagnitude || number != std::trunc(number)) return std::nullopt;
  return static_cast<int64_t>(number);
}

class MaskReader {
 public:
  MaskReader(const Graph& graph, int axis) : nodes_(graph.nodes), axis_(axis) {}

  std::optional<Index> Cutoff(NodeId id, const Position& position, bool wanted) {
    const Node& node = nodes_[id];
    if (!MayVisit(position)) return std::nullopt;
    if (const auto* view = node.As<View>()) {
      return Cutoff(node.operands.front(), Apply(*view, position), wanted);
    }
    const auto* map = node.As<Map>();
    if (map == nullptr) return std::nullopt;
    if (map->op == ScalarOp::kNot) return Cutoff(node.operands.front(), position, !wanted);
    if (map->op == ScalarOp::kLess || map->op == ScalarOp::kLessEqual) {
      return CutoffOfComparison(node, position, wanted);
    }
    // Both operands then have the wanted value too.
    if (map->op != (wanted ? ScalarOp::kAnd : ScalarOp::kOr)) return std::nullopt;
    const std::optional<Index> first = Cutoff(node.operands.front(), position, wanted);
    return first ? first : Cutoff(node.operands.back(), position, wanted);
  }

 private:
  bool MayVisit(const Position& position) {
    return ++visits_ <= kMaxVisits && !IsTooIntricate(position);
  }

  std::optional<Index> CutoffOfComparison(const Node& node, const Position& position, bool wanted) {
    const std::optional<Index> left = Number(node.operands.front(), position);
    const std::optional<Index> right = Number(node.operands.back(), position);
    if (!left || !right) return std::nullopt;
    const Index if_true = *left - *right - (node.As<Map>()->op == ScalarOp::kLessEqual ? 1 : 0);
    Index cutoff = wanted ? if_true : if_true * -1 - 1;
    if (cutoff.IsLinearIn(axis_) && cutoff.Stride(axis_) == 1) return cutoff;
    return std::nullopt;
  }

  // The node's element, if the position alone decides it.
  std::optional<Index> Number(NodeId id, const Position& position) {
    if (!MayVisit(position)) return std::nullopt;
    const std::optional<Index> number = UnboundedNumber(nodes_[id], position);
    return number && IsExact(number->range(), nodes_[id].type.dtype) ? number : std::nullopt;
  }

  std::optional<Index> UnboundedNumber(const Node& node, const Position& position) {
    if (node.As<Iota>() != nullptr) return position.front();
    if (const auto* fill = node.As<Fill>()) return AsIndex(fill->value);
    if (const auto* view = node.As<View>()) {
      return Number(node.operands.front(), Apply(*view, position));
    }
    const auto* map = node.As<Map>();
    if (map == nullptr) return std::nullopt;
    std::optional<Index> x = Number(node.operands.front(), position);
    if (!x || map->op == ScalarOp::kCast) return x;
    if (map->op == ScalarOp::kNeg) return *x * -1;
    const std::optional<Index> y = Number(node.operands.back(), position);
    if (!y) return std::nullopt;
    if (map->op == ScalarOp::kAdd) return *x + *y;
    if (map->op == ScalarOp::kSub) return *x - *y;
    if (map->op == ScalarOp::kMul && y->is_constant()) return *x * y->constant();
    if (map->op == ScalarOp::kMul && x->is_constant()) return *y * x->constant();
    return std::nullopt;
  }

  const std::vector<Node>& nodes_;
  int axis_;
  int visits_ = 0;
};

}  // namespace

std::optional<Index> CutoffOfMask(const Graph& graph, NodeId mask, bool wanted, int axis) {
  return MaskReader(graph, axis).Cutoff(mask, AxisVariables(graph.nodes[mask].type.shape), wanted);
}

}  // namespace cinn::prim
