#include "cinn/prim/panels.h"

#include <algorithm>

#include "cinn/common/limits.h"

namespace cinn::prim {
namespace {

bool MovesAlong(const View& view, int axis) {
  return std::ranges::any_of(view.coordinates,
                             [&](const Index& index) { return index.DependsOn(axis); });
}

// The axes of a contraction along which one factor moves, and how many rows it serves.
struct Roles {
  Axes kept;
  Axes reduced;
  int column = -1;  // The last of `kept` along which the other factor stands still.
  int64_t rows = 1;
};

Roles RolesOf(const Shape& domain, const Axes& reduced, const View& own, const View& other) {
  Roles roles;
  for (int axis = 0; axis < domain.size(); ++axis) {
    const bool is_reduced = std::ranges::binary_search(reduced, axis);
    if (!MovesAlong(own, axis)) {
      if (!is_reduced) roles.rows *= domain[axis];
      continue;
    }
    (is_reduced ? roles.reduced : roles.kept).push_back(axis);
    if (!is_reduced && !MovesAlong(other, axis)) roles.column = axis;
  }
  return roles;
}

// Cuts `axis` into panels and their columns, which become the next axis.
class ColumnCut {
 public:
  ColumnCut(Shape domain, int axis, int64_t width)
      : domain_(std::move(domain)), axis_(axis), width_(width) {
    domain_[axis] /= width;
    domain_.insert(domain_.begin() + axis + 1, width);
  }

  const Shape& domain() const { return domain_; }

  Axes Renumber(Axes axes) const {
    for (int64_t& axis : axes) axis += axis > axis_ ? 1 : 0;
    return axes;
  }

  // The coordinates before the cut.
  std::vector<Index> Join(std::vector<Index> position) const {
    position[axis_] = position[axis_] * width_ + position[axis_ + 1];
    position.erase(position.begin() + axis_ + 1);
    return position;
  }

 private:
  Shape domain_;
  int axis_;
  int64_t width_;
};

template <typename Item>
std::vector<Item> Pick(const std::vector<Item>& items, const Axes& axes) {
  std::vector<Item> picked;
  picked.reserve(axes.size());
  for (const int64_t axis : axes) picked.push_back(items[axis]);
  return picked;
}

}  // namespace

std::optional<Packing> PlanPacking(const Graph& graph, const Node& contraction, int factor,
                                   const PanelWidth& panel_width) {
  const Node& own = graph.nodes[contraction.operands[factor]];
  const Node& other = graph.nodes[contraction.operands[1 - factor]];
  const auto* own_view = own.As<View>();
  const auto* other_view = other.As<View>();
  if (own_view == nullptr || other_view == nullptr || own.type.rank() >= kMaxRank) return {};
  const Axes& reduced = *contraction.reduced_axes();
  const Roles roles = RolesOf(own.type.shape, reduced, *own_view, *other_view);
  if (roles.column < 0) return {};
  const DType dtype = own.type.dtype;
  const int64_t width = panel_width(dtype, own.type.shape[roles.column], roles.reduced.size() > 1);
  if (width == 0) return {};

  const ColumnCut cut(own.type.shape, roles.column, width);
  const Shape& domain = cut.domain();
  const std::vector<Index> position = AxisVariables(domain);
  Axes order = cut.Renumber(roles.kept);
  std::ranges::copy(cut.Renumber(roles.reduced), std::back_inserter(order));
  order.push_back(roles.column + 1);

  const Shape layout = Pick(domain, order);
  std::vector<Index> source(domain.size());
  for (int axis = 0; axis < order.size(); ++axis) {
    source[order[axis]] = Index::Variable(axis, layout[axis]);
  }

  const Contract sums{cut.Renumber(reduced)};
  Shape kept;
  for (int axis = 0; axis < domain.size(); ++axis) {
    if (!std::ranges::binary_search(sums.axes, axis)) kept.push_back(domain[axis]);
  }
  const std::string_view origin = contraction.origin;
  return Packing{
      .panels = {View{Apply(*own_view, cut.Join(source))}, {dtype, layout}, own.operands, origin},
      .packed = {View{Pick(position, order)}, {dtype, domain}, {}, origin},
      .other = {View{Apply(*other_view, cut.Join(position))},
                {dtype, domain},
                other.operands,
                other.origin},
      .contraction = {sums, {contraction.type.dtype, kept}, {}, origin},
      .rows = roles.rows};
}

}  // namespace cinn::prim
