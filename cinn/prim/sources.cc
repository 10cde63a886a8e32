#include "cinn/prim/sources.h"

#include <algorithm>
#include <numeric>

namespace cinn::prim {
namespace {

// Shorter blocks would make loops of less than a vector.
constexpr int kMinBlockBytes = 64;

Index Clamp(const Index& coordinate, int64_t extent) { return Max(Min(coordinate, extent - 1), 0); }

// Pieces of the last axis that are whole blocks are chosen and clamped by the block. The axis then
// splits, and the lanes of a vector are plainly consecutive and aligned.
int64_t BlockLength(const Node& node, const Concat& concat, const Index& coordinate) {
  if (concat.axis != node.type.rank() - 1) return 1;
  int64_t length = coordinate.constant();
  for (const int64_t start : concat.starts) length = std::gcd(length, start);
  for (const auto& [atom, stride] : coordinate.terms()) {
    length = std::gcd(length, atom->is_variable() ? stride * (stride == 1 ? atom->bound : 1) : 1);
  }
  return length * SizeOf(node.type.dtype) >= kMinBlockBytes ? length : 1;
}

// Of the pieces `first` to `last`.
std::vector<Source> PiecesOf(const Node& node, const Concat& concat,
                             const std::vector<Index>& position, size_t first, size_t last) {
  const Index& coordinate = position[concat.axis];
  const int64_t length = BlockLength(node, concat, coordinate);
  const Index block = coordinate / length;
  std::vector<Source> sources;
  for (size_t piece = first; piece <= last; ++piece) {
    const int64_t begin = concat.starts[piece] / length;
    const int64_t end = concat.starts[piece + 1] / length;
    Source source{node.operands[piece], position};
    source.coordinates[concat.axis] =
        Clamp(block - begin, end - begin) * length + coordinate % length;
    if (piece < last) source.conditions = {block - end};
    sources.push_back(std::move(source));
  }
  return sources;
}

std::vector<Source> LayersOf(std::span<const Node> nodes, const Node& node, const Overlay& overlay,
                             const std::vector<Index>& position) {
  Source patch{node.operands[1]};
  const Shape& shape = nodes[patch.operand].type.shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t stride = overlay.strides[axis];
    const int64_t last = (shape[axis] - 1) * stride;
    const Index distance = position[axis] - overlay.first[axis];
    if (shape[axis] == node.type.shape[axis]) {
      patch.coordinates.push_back(distance);
      continue;
    }
    patch.coordinates.push_back(Clamp(distance / stride, shape[axis]));
    patch.conditions.push_back(distance * -1 - 1);
    patch.conditions.push_back(distance - last - 1);
    patch.conditions.push_back(distance % stride - 1);
  }
  return {std::move(patch), {node.operands[0], position}};
}

}  // namespace

bool HasSources(const Node& node) {
  return node.As<Concat>() != nullptr || node.As<Overlay>() != nullptr;
}

std::vector<Source> AllSources(std::span<const Node> nodes, const Node& node,
                               const std::vector<Index>& position) {
  const auto* concat = node.As<Concat>();
  return concat != nullptr ? PiecesOf(node, *concat, position, 0, node.operands.size() - 1)
                           : LayersOf(nodes, node, std::get<Overlay>(node.kind), position);
}

std::vector<Source> PossibleSources(std::span<const Node> nodes, const Node& node,
                                    const std::vector<Index>& position) {
  if (const auto* concat = node.As<Concat>()) {
    const auto seams = std::span(concat->starts).subspan(1, node.operands.size() - 1);
    const auto piece_at = [&](int64_t at) {
      return std::ranges::upper_bound(seams, at) - seams.begin();
    };
    const Range range = position[concat->axis].range();
    return PiecesOf(node, *concat, position, piece_at(range.min), piece_at(range.max));
  }
  std::vector<Source> layers = AllSources(nodes, node, position);
  std::vector<Index>& conditions = layers.front().conditions;
  std::erase_if(conditions, [](const Index& one) { return one.range().max < 0; });
  if (conditions.empty()) {
    layers.pop_back();
  } else if (std::ranges::any_of(conditions,
                                 [](const Index& one) { return one.range().min >= 0; })) {
    layers.erase(layers.begin());
  }
  return layers;
}

}  // namespace cinn::prim
